"""Tiles, points, waves, bars and cells lead to exactly their rows, by mouse and by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.browser import go_back, names, visit
from tests.dashboard.support import shared_dashboard
from tests.fakes.issues import day
from tests.reports.worlds import add_skips

# Where on the screen a point of a chart's trace lies.
PLACE_OF_POINT = """(chart, [number, date]) => {
    const trace = chart.data[number];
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
    for index in range(12):
        platform = "mac" if index < 4 else "windows"
        at = day(50, minutes=index)
        github.disable(f"test_wave_{index:02}", platform, "TestW", number=10 + index, at=at)
    tracker.sync(day(100))
    add_skips(tracker, [(1, [day(29)]), (2, [day(79)])])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with shared_dashboard(tmp_path_factory.mktemp("links"), fill) as dashboard:
        yield dashboard


def click_point(page, *, trace, date, key="history"):
    if key == "history":
        # The Overview's tiles can arrive after the chart, and push it down.
        expect(page.get_by_test_id("stMetricValue")).to_have_count(4)
    chart = page.locator(f".st-key-{key} .js-plotly-plot")
    expect(chart.locator(".js-line").first).to_be_attached()
    chart.scroll_into_view_if_needed()
    page.mouse.click(*chart.evaluate(PLACE_OF_POINT, [trace, date]), delay=100)


@pytest.mark.slow
def test_a_point_of_the_history_leads_to_that_days_tests(page, site):
    visit(page, f"{site.url}/")
    click_point(page, trace=1, date="2026-04-11")
    expect(
        page.get_by_text("At 2026-04-11 00:00 UTC: 4 off by an issue, 1 skipped")
    ).to_be_visible()
    expect(names(page)).to_have_count(5)
    go_back(page, f"{site.url}/")

    page.get_by_role("link", name="choose a day").press("Enter")
    expect(names(page)).to_have_count(16)
    page.get_by_role("spinbutton", name="year, Day").focus()
    page.keyboard.type("20260411")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_count(5)

    visit(page, f"{site.url}/?by_platform=true&platform=mac&platform=windows")
    click_point(page, trace=1, date="2026-05-01")
    expect(page.get_by_role("heading", name="8 tests not running on windows")).to_be_visible()
    expect(names(page)).to_have_count(8)


@pytest.mark.slow
def test_a_wave_and_a_weeks_number_lead_to_their_episodes(page, site):
    visit(page, f"{site.url}/")
    click_point(page, trace=2, date="2026-04-21")
    expect(page.get_by_role("heading", name="12 tests disabled in TestW")).to_be_visible()
    expect(names(page)).to_have_count(12)

    visit(page, f"{site.url}/?platform=mac")
    page.get_by_text("The marked waves").press("Enter")
    page.get_by_role("link", name="4 of 12 tests disabled in TestW").press("Enter")
    expect(names(page)).to_have_count(4)
    go_back(page, f"{site.url}/?platform=mac")

    page.get_by_text("The weeks in numbers").press("Enter")
    page.get_by_role("link", name="4", exact=True).press("Enter")
    expect(page.get_by_role("heading", name="Newly disabled: 4 episodes")).to_be_visible()
    expect(page.locator(".ft li")).to_have_count(4)


def test_the_overview_leads_to_the_part_skipped_in_source(site):
    assert site.open().follow("2 skipped in source").names == ["test_moved_later", "test_moved"]


@pytest.mark.slow
def test_an_owners_bar_leads_to_its_tests(page, site):
    visit(page, f"{site.url}/owner?owner=nn")
    went_out = page.locator(".st-key-owner-flow .barlayer .trace").last.locator(".point")
    expect(went_out.first).to_be_attached()
    tallest = max(went_out.all(), key=lambda bar: bar.bounding_box()["height"])
    tallest.click(force=True)
    expect(page.get_by_role("heading", name="A test went out 2 times")).to_be_visible()
    expect(page.locator(".ft li a")).to_have_text(["test_relapsed", "test_back"])


@pytest.mark.slow
def test_a_point_of_an_owners_history_leads_to_that_days_tests(page, site):
    owners_view = f"{site.url}/owner?owner=module%3A+nn"
    visit(page, owners_view)
    click_point(page, trace=1, date="2026-04-11", key="owner-history")
    expect(names(page)).to_have_count(5)
    download = site.open(page.url).download()
    assert download.name == "tests-2026-04-11.csv"
    assert len(download.rows) == 5
    go_back(page, owners_view)


@pytest.mark.slow
def test_the_charts_of_jobs_lead_to_their_jobs(page, site):
    visit(page, f"{site.url}/jobs?status=unstable")
    expect(page.get_by_text("Not applied here: Status.")).to_be_visible()
    click_point(page, trace=0, date="2026-04-11", key="job-history")
    expect(page.get_by_role("heading", name="2 jobs off")).to_be_visible()
    expect(names(page)).to_have_count(2)

    visit(page, f"{site.url}/jobs")
    page.locator(".st-key-job-timeline .barlayer .point").last.click(force=True)
    expect(page.get_by_role("heading", name="trunk / linux-elm / test (b)")).to_be_visible()
    go_back(page, f"{site.url}/jobs")


@pytest.mark.slow
def test_a_survival_curve_leads_to_its_episodes(page, site):
    visit(page, f"{site.url}/reenables?curves=platform")
    page.get_by_text("The curves in numbers").press("Enter")
    page.get_by_role("row", name="windows 8").get_by_role("link").press("Enter")
    expect(page.get_by_role("heading", name="(platform windows): 8 episodes")).to_be_visible()
    expect(names(page)).to_have_count(8)
    assert len(site.open(page.url).download().rows) == 8


def test_the_numbers_of_reenables_lead_to_their_rows(site):
    view = site.open("reenables")
    assert view.tiles["Tests re-enabled"].value == "3"
    assert view.tiles["Closed, not back"].value == "2"
    assert view.tiles["Relapse in 30 days"].value == "100%"
    assert "of 20 episodes" in view.tiles["Median time off"].note
    counts = {
        "Tests re-enabled": 3,
        "4 episodes": 4,
        "Closed, not back": 2,
        "Median time off": 20,
        "Relapse in 30 days": 2,
        "2 episodes": 2,
    }
    for text, count in counts.items():
        assert len(view.follow(text).names) == count, text

    rate = view.part("tr", "100% of 2").parts("td")[-1]
    assert site.open(rate.link("100%")).names == ["test_moved", "test_relapsed"]


@pytest.mark.slow
def test_a_reasons_bar_leads_to_its_episodes_and_the_menu_leads_back(page, site):
    visit(page, f"{site.url}/reenables?from=2026-06-01")
    bars = page.locator(".st-key-reasons .barlayer .point")
    expect(bars.first).to_be_attached()
    max(bars.all(), key=lambda bar: bar.bounding_box()["height"]).click(force=True)
    expect(names(page)).to_have_text(["test_relapsed", "test_back"])

    visit(page, f"{site.url}/{site.open('reenables').link('2 episodes')}")
    page.get_by_role("link", name="Re-enables", exact=True).click()
    expect(page).to_have_url(f"{site.url}/reenables")


@pytest.mark.slow
def test_back_from_a_corrected_link_returns_to_where_the_link_was(page, site):
    visit(page, f"{site.url}/status")
    page.goto(f"{site.url}/tests?platform=win&owner=nobody")
    expect(page.get_by_text("matches nothing here")).to_be_visible()
    expect(names(page)).to_have_count(8)
    go_back(page, f"{site.url}/status")


def test_reenables_knows_a_test_that_is_skipped_in_source(site):
    view = site.open("reenables")
    assert "· not running" in view.part(".ft li", "test_moved").text
    assert "· running" in view.part(".ft li", "test_relapsed").text
    assert view.names == ["test_moved_later", "test_moved"]
    assert site.open("reenables?from=2026-05-01").names == ["test_moved_later"]


def test_a_tile_of_compare_leads_to_its_differences(site):
    view = site.open("compare?from=2026-06-01")
    assert view.tiles["Re-enabled"].value == "2"
    assert len(view.parts(".ft li")) == 1
    differences = site.open(view.tiles["Re-enabled"].address)
    assert differences.texts(".ft li > a") == ["test_back", "test_relapsed"]


def test_a_cell_under_only_counts_what_its_link_lists(site):
    view = site.open("suites?platform=rocm&platform=mac&only=true")
    assert "are only in the total" in view.text
    title = '[title="TestB on rocm: 1 not running"]'
    (cell,) = view.links(f"a{title}, {title} a")
    assert site.open(cell.address).names == ["test_rocm"]
