"""Every number, tile, point, wave, bar and cell leads to exactly the rows that it counts."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import go_back, names, settle, visit
from tests.dashboard.support import shared_dashboard
from tests.fakes.issues import day
from tests.reports.worlds import add_skips
from tracker.dashboard.pages import rows
from tracker.filters import Filter
from tracker.reports.query import Query, What

# Each view that has numbers which count tests, jobs or changes.
WITH_NUMBERS = [
    "?",
    "jobs?",
    "owner?",
    "owner?owner=nn",
    "reenables?",
    "reenables?curves=platform&relapses=suite",
    "changes?",
    "changes?show=net",
]

WAVE = "12 tests disabled in TestW over 11 minutes on 21 April 2026"

# Where on the screen a point of a chart's trace lies.
PLACE_OF_POINT = """(chart, [number, date]) => {
    const trace = chart._fullData[number];
    const index = trace.x.findIndex(x => x.startsWith(date));
    const share = (value, [low, high]) => (value - low) / (high - low);
    const instant = text => Date.parse(text.replace(" ", "T") + "Z");
    const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
    const across = share(instant(trace.x[index]), chart.layout.xaxis.range.map(instant));
    const up = share(trace.y[index], chart.layout.yaxis.range);
    return [area.left + across * area.width, area.bottom - up * area.height];
}"""


def fill(tracker, github):
    """Data from 2026-03-02 to 2026-06-10. The source skips two tests."""
    github.disable("test_moved", number=1).close(day(10)).reopen(day(20)).close(day(30))
    github.disable("test_moved_later", number=2).close(day(80))
    github.disable("test_relapsed", number=3).close(day(5)).reopen(day(15)).close(day(95))
    github.disable("test_back", number=4).close(day(94))
    github.disable("test_rocm", "rocm", suite="TestB", number=5, at=day(2))
    github.disable("test_both", "rocm, mac", suite="TestB", number=6, at=day(92))
    github.add("UNSTABLE pull / linux-oak / test (a)", number=7, at=day(10)).close(day(60))
    github.add("UNSTABLE trunk / linux-elm / test (b)", number=8, at=day(30))
    github.disable("test_moves", "mac", number=9, labels=["module: nn", "module: fx"]).edit(
        day(96), body="Platforms: mac, rocm"
    )
    for index in range(12):
        platform = "mac" if index < 4 else "windows"
        at = day(50, minutes=index)
        github.disable(f"test_wave_{index:02}", platform, "TestW", number=10 + index, at=at)
    tracker.sync(day(100))
    add_skips(tracker, [(1, [day(29)], False), (2, [day(79)], True)])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with shared_dashboard(tmp_path_factory.mktemp("links"), fill) as dashboard:
        yield dashboard


def click_point(page, *, trace, date, key="history"):
    chart = page.locator(f".st-key-{key} .js-plotly-plot")
    expect(chart.locator(".js-line").first).to_be_attached()
    chart.scroll_into_view_if_needed()
    page.mouse.click(*chart.evaluate(PLACE_OF_POINT, [trace, date]), delay=100)


def count_in(text):
    return int(re.match(r"[\d,]+", text)[0].replace(",", ""))


def assert_has_rows(view, count):
    """The heading, the table and the CSV of the page of rows all have that many."""
    assert view.path == "rows"
    assert count_in(view.heading) == count, view.address
    assert len(view.names) == min(count, 50), view.address
    if count:
        assert len(view.download().rows) == count, view.address


def follow_every_number(dashboard, filters):
    links = set()
    for address in WITH_NUMBERS:
        view = dashboard.open(f"{address}&{filters}")
        own = view.links('a[href^="rows"]')
        assert own, address
        links.update(own)
    for link in links:
        assert_has_rows(dashboard.open(link.address), count_in(link.text))


def test_every_number_leads_to_as_many_rows(site):
    follow_every_number(site, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    "filters",
    [
        "platform=linux&platform=mac&from=2026-03-11&to=2026-06-05",
        "platform=linux&platform=mac&platform=rocm&match=only+there",
        "status=unstable&status=disabled&status=skipped_in_source&assignee=none",
    ],
)
def test_every_number_leads_to_as_many_rows_under_a_filter(site, filters):
    follow_every_number(site, filters)


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("", "history"),
        ("?by_platform=true&platform=mac&platform=rocm", "history"),
        ("?from=2026-03-11", "flow"),
        ("owner?owner=nn", "owner history"),
        ("owner?owner=nn&to=2026-06-05", "owner flow"),
        ("jobs", "job history"),
        ("reenables", "reasons"),
    ],
)
def test_a_mark_of_a_chart_leads_to_as_many_rows_as_it_is_high(site, address, key):
    view = site.open(address)
    for number, trace in enumerate(view.figures[key].data):
        if trace.name == "Wave":
            continue
        heights = [abs(int(height)) for height in trace.y]
        for point in {heights.index(max(heights)), len(heights) - 1}:
            assert_has_rows(view.click_chart(key, trace=number, point=point), heights[point])


def test_a_wave_leads_to_its_tests_that_match_the_filter(site):
    whole = site.open().click_chart("history", trace=2, point=0)
    assert_has_rows(whole, 12)
    assert whole.heading == WAVE
    assert_has_rows(whole.choose("platform", "mac"), 4)
    assert whole.heading.endswith("in a wave of 12")

    assert_has_rows(site.open("tests?test=test_wave_00").follow(WAVE), 12)
    assert "no such wave" in site.open("rows?wave=gone").text


def test_the_rows_say_what_they_are_and_under_which_filter(site):
    owners = site.open("owner?owner=nn&platform=mac&match=listed+in+the+issue")
    view = site.open(owners.part(".records tr", "module: fx").link("1"))
    assert view.heading == "1 test not running with the owner module: fx"
    assert view.part(".ft h1 + small").text == "As of 2026-06-10 09:00 UTC."
    assert view.texts(".chip") == [
        "Platform: mac",
        "Platform match: listed in the issue",
        "Owner: module: nn",
    ]
    assert view.names == ["test_moves"]


@pytest.mark.parametrize("what", What)
def test_every_kind_of_query_has_a_title(what):
    for filters in (Filter(), Filter().jobs):
        assert re.fullmatch(r"2 [\w' -]+", rows.title(Query(filters, what, days=7), 2))


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ("what=all", "what must be one of"),
        ("days=-1", "days must be a whole number"),
        ("group=colour:red", "A group is written as"),
        ("end=soon", "is not a date"),
    ],
)
def test_a_wrong_query_is_explained(site, parameter, message):
    assert message in site.open(f"rows?{parameter}").text


def test_reenables_knows_a_test_that_is_skipped_in_source(site):
    view = site.open("reenables")
    assert view.tiles["Closed, but not running"] == ("2", "2 skipped in source")
    assert "not running" in view.part(".ft li", "test_moved").text
    assert "not running" not in view.part(".ft li", "test_relapsed").text
    assert view.names == ["test_moved_later", "test_moved"]


@pytest.mark.slow
def test_a_point_opens_its_rows_and_back_returns_from_the_menu_too(page, site):
    visit(page, f"{site.url}/")
    click_point(page, trace=1, date="2026-04-11")
    expect(page.get_by_role("heading", name="6 tests not running")).to_be_visible()
    expect(names(page)).to_have_count(6)
    settle(page)
    rows_of_day = page.url
    page.get_by_role("link", name="Tests", exact=True).click()
    expect(page.get_by_role("heading", name="with an open issue")).to_be_visible()
    go_back(page, rows_of_day)
    expect(names(page)).to_have_count(6)
    go_back(page, f"{site.url}/")


@pytest.mark.slow
def test_a_tile_opens_its_rows_in_the_same_tab(page, site):
    visit(page, f"{site.url}/")
    page.locator(".tile", has_text="Not running").click(position={"x": 10, "y": 10})
    expect(page.get_by_role("heading", name="17 tests not running")).to_be_visible()
    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(names(page)).to_have_count(1)
    assert page.context.pages == [page]


@pytest.mark.slow
def test_a_wave_and_a_week_open_by_mouse_and_by_keyboard(page, site):
    visit(page, f"{site.url}/")
    click_point(page, trace=2, date="2026-04-21")
    expect(page.get_by_role("heading", name="12 tests disabled")).to_be_visible()

    start = f"{site.url}/?platform=mac"
    visit(page, start)
    page.get_by_text("The marked waves").press("Enter")
    page.get_by_role("link", name="in a wave of 12").press("Enter")
    expect(page.get_by_role("heading", name="4 tests disabled")).to_be_visible()
    go_back(page, start)

    page.get_by_text("The weeks in numbers").press("Enter")
    page.get_by_role("row", name="2026-04-20").get_by_role("link").press("Enter")
    expect(page.get_by_role("heading", name="(disabled for the first time)")).to_be_visible()
    expect(names(page)).to_have_count(4)


@pytest.mark.slow
def test_a_bar_and_a_curve_open_their_rows(page, site):
    visit(page, f"{site.url}/reenables?from=2026-06-01")
    bars = page.locator(".st-key-reasons .barlayer .point")
    expect(bars.first).to_be_attached()
    max(bars.all(), key=lambda bar: bar.bounding_box()["height"]).click(force=True)
    expect(names(page)).to_have_text(["test_relapsed", "test_back"])

    visit(page, f"{site.url}/reenables")
    page.get_by_role("button", name="Platform", exact=True).first.click()
    expect(page).to_have_url(f"{site.url}/reenables?curves=platform")
    settle(page)
    page.get_by_text("The curves in numbers").press("Enter")
    page.get_by_role("row", name="asan").first.get_by_role("link").press("Enter")
    expect(page.get_by_role("heading", name="that a test was disabled on asan")).to_be_visible()


@pytest.mark.slow
def test_a_bar_of_the_job_timeline_opens_its_job(page, site):
    visit(page, f"{site.url}/jobs")
    page.locator(".st-key-job-timeline .barlayer .point").last.click(force=True)
    expect(page.get_by_role("heading", name="trunk / linux-elm / test (b)")).to_be_visible()
    go_back(page, f"{site.url}/jobs")


@pytest.mark.slow
def test_back_from_a_corrected_link_returns_to_where_the_link_was(page, site):
    visit(page, f"{site.url}/status")
    page.goto(f"{site.url}/tests?platform=win&owner=nobody")
    expect(page.get_by_text("matches nothing here")).to_be_visible()
    expect(names(page)).to_have_count(8)
    go_back(page, f"{site.url}/status")
