"""The sidebar, Back, the tables and the empty views, from made-up issues."""

import pytest
from playwright.sync_api import expect

from tests.browser import choose, go_back, names, sort_by, swipe_down, tile, visit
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
    github.add("DISABLED test_anywhere (__main__.TestD)")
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


def test_a_platform_can_match_in_three_ways(site):
    view = site.open("tests?match=only+there")
    assert "does nothing until you choose a platform" in view.text
    assert len(view.names) == 5
    assert view.choose("platform", "rocm").names == ["test_rocm"]
    for match, count in (("listed in the issue", 4), ("disabled on it", 5)):
        view.app.selectbox("match").select(match)
        assert len(view.run().names) == count


def test_the_parameters_of_the_api_open_the_same_view(site):
    view = site.open("tests?platform=rocm&only=true&named_only=no&at=2026-05-20T07:00Z")
    assert view.address == "tests?platform=rocm&match=only+there&to=2026-05-20"
    assert view.names == ["test_rocm"]


def test_everywhere_and_assignee_are_in_the_sidebar(site):
    view = site.open("tests")
    view.app.checkbox("everywhere").check()
    assert view.run().names == ["test_anywhere"]
    assert site.open("tests").choose("assignee", "sample-dev").names == ["test_rocm"]


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("?", "1 test disabled"),
        ("tests?", "1 test with an open issue"),
        ("rows?what=not_running", "1 test not running"),
        ("owner?owner=nn", "and 1 now"),
        ("changes?from=2026-03-01", "0 at the start, and 1 at the end"),
        ("reenables?", "No test was re-enabled"),
        ("jobs?", "Not applied here: Disabled everywhere"),
    ],
)
def test_everywhere_applies_on_each_page(site, address, expected):
    assert expected in site.open(f"{address}&everywhere=true").text
    assert expected not in site.open(address).text


def test_each_active_filter_is_named_above_the_page_and_can_be_cleared_there(site):
    assert site.open("tests").parts(".filters") == []
    view = site.open("tests?platform=mac&platform=rocm&match=only+there&triaged=no&page_tests=2")

    view = view.follow("Platform: mac")
    assert view.texts(".chip") == ["Platform: rocm", "Platform match: only there", "Triaged: no"]
    assert view.names == ["test_rocm"]
    assert view.follow("Platform: rocm").address == "tests?triaged=no"
    assert (
        site.open("rows?what=reenabled&suite=TestC").link("Suite: TestC") == "rows?what=reenabled"
    )


def test_a_repository_with_no_rules_has_its_own_platforms_and_notices_are_not_repeated(
    dashboard, tracker, github
):
    github.disable("test_a", "rocm")
    github.disable("test_b", "arm64", repo="made/up")
    github.disable("test_c", "", repo="made/up")
    tracker.configure(repos=["pytorch/pytorch", "made/up"])
    tracker.sync()

    view = dashboard.open("owner")
    assert view.text.count("Skips in the source code were not checked") == 1
    assert {"arm64", "rocm"} < set(view.app.multiselect("platform").options)
    assert view.choose("repo", "made/up").app.multiselect("platform").options == ["arm64"]
    assert view.texts(".heat thead th") == ["", "arm64"]
    assert dashboard.open("tests?repo=made/up&platform=mac").names == ["test_c"]


def test_an_unstable_test_runs_so_no_page_counts_it_as_not_running(dashboard, tracker, github):
    github.add("UNSTABLE tests/test_a.py::test_one", repo="made/up", at=day(95))
    github.add("DISABLED tests/test_a.py::test_two", repo="made/up", at=day(95))
    tracker.configure(repos=["made/up"])
    tracker.sync(day(100))

    overview = dashboard.open()
    assert overview.tiles["Not running"].value == "1"
    assert overview.figures["history"].data[0].y[-1] == 1
    assert dashboard.open("tests?status=not_running").names == ["test_two"]
    assert dashboard.open("owner").texts('[data-label="Not running"]') == ["1"]
    assert dashboard.open("changes").texts(".chips") == ["Tests: 1 disabled 1 marked unstable"]
    tests = dashboard.open("tests")
    assert "2 tests with an open issue1 disabled, 1 marked unstable." in tests.text
    assert tests.follow("1 marked unstable").names == ["test_one"]


def test_a_page_that_no_issue_has_filled_says_so_once(dashboard, tracker):
    tracker.sync()
    for path in ("tests", "jobs", "owner", "reenables"):
        view = dashboard.open(path)
        assert view.text.count("No issue has disabled a") == 1
        assert "matches the filters" not in view.text


@pytest.mark.slow
def test_on_a_phone_the_menu_closes_and_the_page_names_its_filters(phone, site):
    visit(phone, f"{site.url}/tests?platform=linux&assignee=none")
    phone.get_by_test_id("stExpandSidebarButton").tap()
    phone.get_by_role("link", name="Jobs", exact=True).tap()

    expect(phone.get_by_role("heading", name="1 of 2 jobs disabled or")).to_be_in_viewport()
    expect(names(phone).first).to_be_in_viewport()
    expect(phone.locator(".st-key-platform")).not_to_be_in_viewport()
    expect(phone.locator(".chip")).to_have_text(["Platform: linux", "Assignee: none"])
    phone.get_by_role("link", name="Clear Assignee: none").tap()
    expect(phone).to_have_url(f"{site.url}/jobs?platform=linux")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "key"),
    [("jobs", "job-timeline"), ("", "history"), ("tests?test=test_rocm&in=TestA", "timeline")],
)
def test_a_swipe_over_a_chart_scrolls_the_page(phone, site, address, key):
    visit(phone, f"{site.url}/{address}")
    plot = phone.locator(f'[class*="st-key-{key}"] .nsewdrag')
    plot.evaluate("plot => plot.scrollIntoView({block: 'center'})")
    before = plot.bounding_box()

    swipe_down(phone, x=before["x"] + 100, y=before["y"] + before["height"] / 2)

    assert plot.bounding_box()["y"] > before["y"] + 50


@pytest.mark.slow
def test_one_back_undoes_one_step(page, site):
    start = f"{site.url}/owner?platform=rocm&suite=TestA"
    visit(page, start)
    for link in (".heat td a", ".records td:nth-child(2) a"):
        page.locator(link).first.click()
        expect(page.get_by_role("heading", name="not running")).to_be_visible()
        go_back(page, start)
    page.get_by_role("link", name="Clear filters").click()
    expect(page).to_have_url(f"{site.url}/owner")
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
    expect(names(page)).to_have_count(5)
    go_back(page, f"{site.url}/tests")
    expect(page.locator(".st-key-platform")).not_to_contain_text("rocm")


@pytest.mark.slow
def test_one_back_returns_to_the_chart_by_platform(page, site):
    start = f"{site.url}/?by_platform=true"
    visit(page, start)
    page.get_by_role("link", name="Owners", exact=True).click()
    expect(page.get_by_text("Suites by platform")).to_be_visible()
    go_back(page, start)


@pytest.mark.slow
def test_search_and_the_menu_lead_away_from_a_tests_page(page, site):
    start = f"{site.url}/tests?test=test_rocm&in=TestA"
    visit(page, start)
    page.get_by_role("link", name="Tests", exact=True).click()
    expect(names(page)).to_have_count(5)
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
        visit(page, f"{site.url}/tests?platform=xpu&suite=TestA")
        expect(names(page)).to_have_text(LONG_NAMES)
        expect(page.locator('[data-label="Platforms"]').first).to_have_text(MANY_PLATFORMS)
        assert not page.evaluate(ANYTHING_OVERFLOWS)

        *full_lines, _ = names(page).first.evaluate(LINES_OF)
        assert {line[-1] for line in full_lines} == {"_"}
        assert page.evaluate("name => window.find(name)", LONG_NAMES[0])
        assert page.evaluate("getSelection().toString()") == LONG_NAMES[0]

    visit(page, f"{site.url}/tests")
    sort_by(page, "Name")
    expect(names(page)).to_have_text(["test_anywhere", *LONG_NAMES, "test_rocm", "test_twice"])
    names(page).nth(1).press("Enter")
    expect(page.get_by_role("heading", name=LONG_NAMES[0])).to_be_visible()


def test_jobs_counts_those_that_are_overdue(site):
    assert site.open("jobs").follow("1").names == ["pull / linux / overdue"]


def test_the_tests_with_no_suite_have_a_row_in_the_heat_map(dashboard, tracker, github):
    github.add("DISABLED tests/test_a.py::test_lone", repo="made/up")
    github.add("DISABLED tests/test_a.py::TestA::test_other", repo="made/up")
    tracker.configure(repos=["made/up"])
    tracker.sync()
    view = dashboard.open(dashboard.open("owner").part(".heat th", "(no suite)").link("1"))
    assert view.heading == "1 test not running with no suite"
    assert view.names == ["test_lone"]


@pytest.mark.slow
def test_the_platform_match_holds_across_pages_and_back_undoes_it(page, site):
    start = f"{site.url}/tests?platform=rocm"
    visit(page, start)
    choose(page, "match", "only there")
    expect(names(page)).to_have_text(["test_rocm"])
    chosen = page.url
    page.get_by_role("link", name="Overview").click()
    expect(tile(page, "Not running")).to_have_text("1")
    go_back(page, chosen)
    go_back(page, start)
    expect(names(page)).to_have_count(5)


def test_jobs_rank_by_time_disabled_and_a_search_finds_a_fixed_one(site):
    view = site.open("jobs?status=all")
    assert view.names[0] == "pull / linux / lengthy"
    assert view.texts('[data-label="Days in all"]') == ["80", "50", "1", "1"]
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
