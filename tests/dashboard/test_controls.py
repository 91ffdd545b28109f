"""The sidebar, Back, the tables and the empty views, from made-up issues."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import choose, serving, settle
from tests.dashboard.support import sort_by, visit
from tests.fakes.issues import day

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=40_000)

LONG_NAMES = [f"test_{'long_' * 12}{middle}{'_tail' * 12}" for middle in ("a", "b")]
MANY_PLATFORMS = "asan, dynamo, inductor, mac, rocm, slow, windows, xpu"
ANYTHING_OVERFLOWS = """() => [...document.querySelectorAll(
    '[data-testid="stMain"], .ft:has(.records), .records, .records td'
)].some(box => box.scrollWidth > box.clientWidth + 1)"""

LINES_OF = """element => {
    const lines = new Map();
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const range = new Range();
    while (texts.nextNode()) {
        [...texts.currentNode.data].forEach((letter, index) => {
            range.setStart(texts.currentNode, index);
            range.setEnd(texts.currentNode, index + 1);
            const top = range.getBoundingClientRect().top;
            lines.set(top, (lines.get(top) ?? "") + letter);
        });
    }
    return [...lines.values()];
}"""


@pytest.fixture
def site(tracker, github):
    github.disable("test_rocm", "rocm", labels=["module: nn"], assignees=["sample-dev"])
    github.disable("test_twice", "mac", suite="TestB", labels=["module: nn"])
    github.disable("test_twice", "rocm", suite="TestB", at=day(9))
    github.disable("test_twice", "mac", suite="TestC").close(day(3))
    for name in LONG_NAMES:
        github.disable(name, MANY_PLATFORMS)
    github.add("UNSTABLE pull / linux / brief", at=day(0)).close(day(1))
    github.add("UNSTABLE pull / linux / lengthy", at=day(10)).close(day(90))
    github.add("UNSTABLE pull / linux / overdue", at=day(50))
    github.add("UNSTABLE pull / linux / fresh", at=day(99))
    tracker.sync(day(100))
    with serving("serve", "--no-jobs") as url:
        yield url


def names(page):
    return page.locator(".records td:first-child a")


def back_leads_to(page, url):
    settle(page)
    page.go_back()
    expect(page).to_have_url(url)
    settle(page)


def test_only_and_assignee_are_in_the_sidebar_and_the_url(page, site):
    visit(page, f"{site}/tests?only=true")
    expect(page.get_by_text("does nothing until you choose a platform")).to_be_visible()
    expect(names(page)).to_have_count(4)
    choose(page, "platform", "rocm")
    expect(names(page)).to_have_text(["test_rocm"])

    visit(page, f"{site}/tests?platform=rocm")
    choose(page, "assignee", "none")
    expect(page).to_have_url(re.compile("assignee=none"))
    expect(names(page)).to_have_count(3)
    visit(page, f"{site}/tests")
    choose(page, "assignee", "sample-dev")
    expect(names(page)).to_have_text(["test_rocm"])


def test_one_back_undoes_one_step(page, site):
    start = f"{site}/suites?platform=rocm&suite=TestA"
    visit(page, start)
    for link in (".heat td a", ".records td a"):
        page.locator(link).first.click()
        expect(page.get_by_role("heading", name="Tests", exact=True)).to_be_visible()
        back_leads_to(page, start)
    page.get_by_role("link", name="Clear filters").click()
    expect(page).to_have_url(f"{site}/suites")
    back_leads_to(page, start)

    visit(page, f"{site}/tests")
    choose(page, "platform", "rocm")
    expect(page).to_have_url(f"{site}/tests?platform=rocm")
    choose(page, "suite", "TestB")
    expect(names(page)).to_have_text(["test_twice"])
    back_leads_to(page, f"{site}/tests?platform=rocm")
    expect(names(page)).to_have_count(4)
    back_leads_to(page, f"{site}/tests")
    expect(page.locator(".st-key-platform")).not_to_contain_text("rocm")


def test_one_back_returns_to_the_chart_by_platform(page, site):
    start = f"{site}/?by_platform=true"
    visit(page, start)
    page.get_by_role("link", name="Suites", exact=True).click()
    expect(page.get_by_text("Suites by platform")).to_be_visible()
    back_leads_to(page, start)


def test_search_and_the_menu_lead_away_from_a_tests_page(page, site):
    start = f"{site}/tests?test=test_rocm&in=TestA"
    visit(page, start)
    page.get_by_role("link", name="Tests", exact=True).click()
    expect(names(page)).to_have_count(4)
    back_leads_to(page, start)
    page.locator(".st-key-search input").fill("twice")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site}/tests?search=twice")
    expect(names(page)).to_have_text(["test_twice"])
    back_leads_to(page, start)


def test_a_table_cuts_nothing_sorts_and_opens_by_keyboard(page, site):
    for width, theme in ((390, "dark"), (1280, "light")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=theme)
        visit(page, f"{site}/tests?platform=xpu")
        expect(names(page)).to_have_text(LONG_NAMES)
        expect(page.locator('[data-label="Platforms"]').first).to_have_text(MANY_PLATFORMS)
        assert not page.evaluate(ANYTHING_OVERFLOWS)

        *full_lines, _ = names(page).first.evaluate(LINES_OF)
        assert {line[-1] for line in full_lines} == {"_"}
        assert page.evaluate("name => window.find(name)", LONG_NAMES[0])
        assert page.evaluate("getSelection().toString()") == LONG_NAMES[0]

    visit(page, f"{site}/tests")
    sort_by(page, "Name")
    expect(names(page)).to_have_text([*LONG_NAMES, "test_rocm", "test_twice"])
    names(page).first.press("Enter")
    expect(page.get_by_role("heading", name=LONG_NAMES[0])).to_be_visible()


def test_counts_on_suites_and_jobs_lead_to_their_rows(page, site):
    visit(page, f"{site}/suites?platform=mac")
    counts = page.locator(".heat a, .records td:not(:first-child) a")
    count_by_address = {link.get_attribute("href"): link.inner_text() for link in counts.all()}
    assert len(count_by_address) >= 4
    for address, count in count_by_address.items():
        visit(page, f"{site}/{address}")
        expect(names(page)).to_have_count(int(count))

    visit(page, f"{site}/jobs")
    page.get_by_role("link", name="1", exact=True).click()
    expect(names(page)).to_have_text(["pull / linux / overdue"])


def test_the_tests_with_no_suite_have_a_list_of_their_own(page, site, tracker, github):
    github.add("DISABLED test_lone", at=day(101))
    tracker.sync(day(102))
    visit(page, f"{site}/tests?no_suite=true")
    expect(page.get_by_role("heading", name="Tests with no suite")).to_be_visible()
    expect(names(page)).to_have_text(["test_lone"])
    page.get_by_role("link", name="Tests", exact=True).click()
    expect(names(page)).to_have_count(5)


def test_jobs_rank_by_time_off_and_a_search_finds_a_mended_one(page, site):
    visit(page, f"{site}/jobs?status=all")
    expect(names(page).first).to_have_text("pull / linux / lengthy")
    expect(page.locator('[data-label="Days off in all"]')).to_have_text(["80", "50", "1", "1"])
    visit(page, f"{site}/jobs?search=brief&suite=TestA")
    expect(page.get_by_text("These jobs had one earlier")).to_be_visible()
    expect(page.get_by_text("Not applied here: Suite")).to_be_visible()
    expect(names(page)).to_have_text(["pull / linux / brief"])


def test_an_empty_view_and_a_late_start_say_why(page, site):
    visit(page, f"{site}/tests?status=all&suite=TestC&platform=xpu")
    expect(page.get_by_text("whatever its status")).to_be_visible()
    visit(page, f"{site}/tests?suite=TestC")
    page.get_by_role("link", name="Show those of any status").click()
    expect(names(page)).to_have_text(["test_twice"])
    visit(page, f"{site}/jobs?from=2099-01-01")
    expect(page.get_by_text(f"the data ends on {day(100):%Y-%m-%d}")).to_be_visible()


def test_a_name_alone_offers_its_suites_and_two_dates_are_explained(page, site):
    visit(page, f"{site}/tests?test=test_twice&platform=rocm")
    expect(page.locator(".ft li a")).to_have_text(["TestB", "TestC"])
    page.get_by_role("link", name="TestB").click()
    on_rocm = page.get_by_role("row", name="On rocm")
    expect(on_rocm.first).to_contain_text(f"since {day(9):%Y-%m-%d}")
    expect(page.get_by_text("Not applied here: Platform")).to_be_visible()

    visit(page, f"{site}/tests?test=test_rocm")
    expect(page.locator(".ft h1 + small")).to_have_text("TestA")
    expect(page.get_by_text("Each links to its evidence")).to_be_visible()
