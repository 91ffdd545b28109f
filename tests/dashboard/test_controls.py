"""The sidebar, Back, the tables and the empty views, from made-up issues."""

import pytest
from playwright.sync_api import expect

from tests.browser import choose, go_back, names, sort_by, visit
from tests.dashboard.support import shared_dashboard
from tests.fakes.issues import day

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


def fill(tracker, github):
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


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with shared_dashboard(tmp_path_factory.mktemp("controls"), fill) as dashboard:
        yield dashboard


def test_only_and_assignee_are_in_the_sidebar(site):
    view = site.open("tests?only=true")
    assert "does nothing until you choose a platform" in view.text
    assert len(view.names) == 4
    assert view.choose("platform", "rocm").names == ["test_rocm"]

    assert len(site.open("tests?platform=rocm").choose("assignee", "none").names) == 3
    assert site.open("tests").choose("assignee", "sample-dev").names == ["test_rocm"]


@pytest.mark.slow
def test_one_back_undoes_one_step(page, site):
    start = f"{site.url}/suites?platform=rocm&suite=TestA"
    visit(page, start)
    for link in (".heat td a", ".records td a"):
        page.locator(link).first.click()
        expect(page.get_by_role("heading", name="Tests", exact=True)).to_be_visible()
        go_back(page, start)
    page.get_by_role("link", name="Clear filters").click()
    expect(page).to_have_url(f"{site.url}/suites")
    go_back(page, start)

    visit(page, f"{site.url}/tests")
    choose(page, "assignee", "none")
    expect(page).to_have_url(f"{site.url}/tests?assignee=none")
    go_back(page, f"{site.url}/tests")
    choose(page, "platform", "rocm")
    expect(page).to_have_url(f"{site.url}/tests?platform=rocm")
    choose(page, "suite", "TestB")
    expect(names(page)).to_have_text(["test_twice"])
    go_back(page, f"{site.url}/tests?platform=rocm")
    expect(names(page)).to_have_count(4)
    go_back(page, f"{site.url}/tests")
    expect(page.locator(".st-key-platform")).not_to_contain_text("rocm")


@pytest.mark.slow
def test_one_back_returns_to_the_chart_by_platform(page, site):
    start = f"{site.url}/?by_platform=true"
    visit(page, start)
    page.get_by_role("link", name="Suites", exact=True).click()
    expect(page.get_by_text("Suites by platform")).to_be_visible()
    go_back(page, start)


@pytest.mark.slow
def test_search_and_the_menu_lead_away_from_a_tests_page(page, site):
    start = f"{site.url}/tests?test=test_rocm&in=TestA"
    visit(page, start)
    page.get_by_role("link", name="Tests", exact=True).click()
    expect(names(page)).to_have_count(4)
    go_back(page, start)
    page.locator(".st-key-search input").fill("twice")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.url}/tests?search=twice")
    expect(names(page)).to_have_text(["test_twice"])
    go_back(page, start)


@pytest.mark.slow
def test_a_table_cuts_nothing_sorts_and_opens_by_keyboard(page, site):
    for width, theme in ((390, "dark"), (1280, "light")):
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=theme)
        visit(page, f"{site.url}/tests?platform=xpu")
        expect(names(page)).to_have_text(LONG_NAMES)
        expect(page.locator('[data-label="Platforms"]').first).to_have_text(MANY_PLATFORMS)
        assert not page.evaluate(ANYTHING_OVERFLOWS)

        *full_lines, _ = names(page).first.evaluate(LINES_OF)
        assert {line[-1] for line in full_lines} == {"_"}
        assert page.evaluate("name => window.find(name)", LONG_NAMES[0])
        assert page.evaluate("getSelection().toString()") == LONG_NAMES[0]

    visit(page, f"{site.url}/tests")
    sort_by(page, "Name")
    expect(names(page)).to_have_text([*LONG_NAMES, "test_rocm", "test_twice"])
    names(page).first.press("Enter")
    expect(page.get_by_role("heading", name=LONG_NAMES[0])).to_be_visible()


def test_counts_on_suites_and_jobs_lead_to_their_rows(site):
    counts = site.open("suites?platform=mac").links(".heat a, .records td:not(:first-child) a")
    assert len({link.address for link in counts}) >= 4
    for link in set(counts):
        assert len(site.open(link.address).names) == int(link.text)

    assert site.open("jobs").follow("1").names == ["pull / linux / overdue"]


def test_the_tests_with_no_suite_have_a_list_of_their_own(dashboard, tracker, github):
    github.disable("test_a")
    github.add("DISABLED test_lone")
    tracker.sync()
    view = dashboard.open("tests?no_suite=true")
    assert "Tests with no suite" in view.texts("h2")
    assert view.names == ["test_lone"]
    assert len(dashboard.open("tests").names) == 2


@pytest.mark.slow
def test_the_menu_leads_from_the_tests_with_no_suite_to_all(page, site):
    visit(page, f"{site.url}/tests?no_suite=true")
    expect(names(page)).to_have_count(0)
    page.get_by_role("link", name="Tests", exact=True).click()
    expect(names(page)).to_have_count(4)


def test_jobs_rank_by_time_off_and_a_search_finds_a_fixed_one(site):
    view = site.open("jobs?status=all")
    assert view.names[0] == "pull / linux / lengthy"
    assert view.texts('[data-label="Days off in all"]') == ["80", "50", "1", "1"]
    view = site.open("jobs?search=brief&suite=TestA")
    assert "These jobs had one earlier" in view.text
    assert "Not applied here: Suite" in view.text
    assert view.names == ["pull / linux / brief"]


def test_an_empty_view_and_a_late_start_say_why(site):
    assert "whatever its status" in site.open("tests?status=all&suite=TestC&platform=xpu").text
    assert site.open("tests?suite=TestC").follow("Show those of any status").names == ["test_twice"]
    assert f"the data ends on {day(100):%Y-%m-%d}" in site.open("jobs?from=2099-01-01").text


def test_a_name_alone_offers_its_suites_and_two_dates_are_explained(site):
    suites = site.open("tests?test=test_twice&platform=rocm")
    assert suites.texts(".ft li a") == ["TestB", "TestC"]
    view = suites.follow("TestB")
    assert f"since {day(9):%Y-%m-%d}" in view.parts("tr", "On rocm")[0].text
    assert "Not applied here: Platform" in view.text

    view = site.open("tests?test=test_rocm")
    assert view.texts(".ft h1 + small") == ["TestA"]
    assert "Each links to its evidence" in view.text
