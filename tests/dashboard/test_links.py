"""Tiles, points, waves, bars and cells lead to exactly their rows, by mouse and by keyboard."""

import os
from contextlib import closing

import pytest
from playwright.sync_api import expect

from jobs.runtime import Runtime
from tests.browser import serving, settle
from tests.dashboard.support import visit
from tests.fakes.github import TOKEN, FakeGitHub
from tests.fakes.issues import day
from tests.reports.worlds import add_skips
from tests.support import FakeClock, Tracker
from tracker.settings import Settings
from tracker.store.opening import open_database

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=40_000)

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


def add_issues(github):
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


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server whose data runs from 2026-03-02 to 2026-06-10. The source skips two tests."""
    folder = tmp_path_factory.mktemp("links")
    database_url = f"sqlite:///{folder}/tracker.db"
    with FakeGitHub() as github, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRACKER_DATABASE_URL", database_url)
        patch.setenv("GITHUB_API_URL", github.url)
        patch.setenv("GITHUB_TOKEN", TOKEN)
        patch.chdir(folder)
        add_issues(github)
        with closing(open_database(Settings())) as db:
            tracker = Tracker(Runtime(Settings(), db, FakeClock(github)))
            tracker.sync(day(100))
            add_skips(tracker, [(1, [day(29)]), (2, [day(79)])])

    environment = os.environ | {"TRACKER_DATABASE_URL": database_url}
    with serving("serve", "--no-jobs", cwd=folder, env=environment) as url:
        yield url


def names(page):
    return page.locator(".records td:first-child a")


def tile(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label)


def click_point(page, *, trace, date, key="history"):
    if key == "history":
        # The Overview's tiles can arrive after the chart, and push it down.
        expect(page.get_by_test_id("stMetricValue")).to_have_count(4)
    chart = page.locator(f".st-key-{key} .js-plotly-plot")
    expect(chart.locator(".js-line").first).to_be_attached()
    chart.scroll_into_view_if_needed()
    page.mouse.click(*chart.evaluate(PLACE_OF_POINT, [trace, date]), delay=100)


def go_back(page, url):
    page.go_back()
    expect(page).to_have_url(url)
    settle(page)


def test_a_point_of_the_history_leads_to_that_days_tests(page, site):
    visit(page, f"{site}/")
    click_point(page, trace=1, date="2026-04-11")
    expect(
        page.get_by_text("At 2026-04-11 00:00 UTC: 4 off by an issue, 1 skipped")
    ).to_be_visible()
    expect(names(page)).to_have_count(5)
    go_back(page, f"{site}/")

    page.get_by_role("link", name="choose a day").press("Enter")
    expect(names(page)).to_have_count(16)
    page.get_by_role("spinbutton", name="year, Day").focus()
    page.keyboard.type("20260411")
    page.keyboard.press("Enter")
    expect(names(page)).to_have_count(5)

    visit(page, f"{site}/?by_platform=true&platform=mac&platform=windows")
    click_point(page, trace=1, date="2026-05-01")
    expect(page.get_by_role("heading", name="8 tests not running on windows")).to_be_visible()
    expect(names(page)).to_have_count(8)


def test_a_wave_and_a_weeks_number_lead_to_their_episodes(page, site):
    visit(page, f"{site}/")
    click_point(page, trace=2, date="2026-04-21")
    expect(page.get_by_role("heading", name="12 tests disabled in TestW")).to_be_visible()
    expect(names(page)).to_have_count(12)

    visit(page, f"{site}/?platform=mac")
    page.get_by_text("The marked waves").press("Enter")
    page.get_by_role("link", name="4 of 12 tests disabled in TestW").press("Enter")
    expect(names(page)).to_have_count(4)
    go_back(page, f"{site}/?platform=mac")

    page.get_by_text("The weeks in numbers").press("Enter")
    page.get_by_role("link", name="4", exact=True).press("Enter")
    expect(page.get_by_role("heading", name="Newly disabled: 4 episodes")).to_be_visible()
    expect(page.locator(".ft li")).to_have_count(4)


def test_the_overview_leads_to_the_part_skipped_in_source(page, site):
    visit(page, f"{site}/")
    page.get_by_role("link", name="2 skipped in source").click()
    expect(names(page)).to_have_text(["test_moved_later", "test_moved"])


def test_an_owners_bar_leads_to_its_tests(page, site):
    visit(page, f"{site}/owner?owner=nn")
    went_out = page.locator(".st-key-owner-flow .barlayer .trace").last.locator(".point")
    expect(went_out.first).to_be_attached()
    tallest = max(went_out.all(), key=lambda bar: bar.bounding_box()["height"])
    tallest.click(force=True)
    expect(page.get_by_role("heading", name="A test went out 2 times")).to_be_visible()
    expect(page.locator(".ft li a")).to_have_text(["test_relapsed", "test_back"])


def test_a_point_of_an_owners_history_leads_to_that_days_tests(page, site):
    owners_view = f"{site}/owner?owner=module%3A+nn"
    visit(page, owners_view)
    click_point(page, trace=1, date="2026-04-11", key="owner-history")
    expect(names(page)).to_have_count(5)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.suggested_filename == "tests-2026-04-11.csv"
    assert len(download.value.path().read_text().splitlines()) == 1 + 5
    go_back(page, owners_view)


def test_the_charts_of_jobs_lead_to_their_jobs(page, site):
    visit(page, f"{site}/jobs?status=unstable")
    expect(page.get_by_text("Not applied here: Status.")).to_be_visible()
    click_point(page, trace=0, date="2026-04-11", key="job-history")
    expect(page.get_by_role("heading", name="2 jobs off")).to_be_visible()
    expect(names(page)).to_have_count(2)

    visit(page, f"{site}/jobs")
    page.locator(".st-key-job-timeline .barlayer .point").last.click(force=True)
    expect(page.get_by_role("heading", name="trunk / linux-elm / test (b)")).to_be_visible()
    go_back(page, f"{site}/jobs")


def test_a_survival_curve_leads_to_its_episodes(page, site):
    visit(page, f"{site}/reenables?curves=platform")
    page.get_by_text("The curves in numbers").press("Enter")
    page.get_by_role("row", name="windows 8").get_by_role("link").press("Enter")
    expect(page.get_by_role("heading", name="(platform windows): 8 episodes")).to_be_visible()
    expect(names(page)).to_have_count(8)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 1 + 8


def test_the_numbers_of_reenables_lead_to_their_rows(page, site):
    visit(page, f"{site}/reenables")
    values = page.get_by_test_id("stMetricValue")
    expect(values).to_contain_text(["3", "2", "", "100%"])
    expect(tile(page, "Median time off")).to_contain_text("of 20 episodes")
    counts = {
        "Tests re-enabled": 3,
        "4 episodes": 4,
        "Closed, not back": 2,
        "Median time off": 20,
        "Relapse in 30 days": 2,
        "2 episodes": 2,
    }
    addresses = {}
    for name in counts:
        link = page.get_by_role("link", name=name, exact=True)
        addresses[name] = link.evaluate("link => link.href")

    for name, address in addresses.items():
        visit(page, address)
        expect(names(page)).to_have_count(counts[name])

    page.get_by_role("link", name="Re-enables", exact=True).click()
    expect(page).to_have_url(f"{site}/reenables")


def test_a_reasons_bar_and_a_relapse_rate_lead_to_their_episodes(page, site):
    visit(page, f"{site}/reenables")
    rate = page.get_by_role("row").filter(has_text="100% of 2").get_by_role("cell").last
    visit(page, rate.get_by_role("link", name="100%").evaluate("link => link.href"))
    expect(names(page)).to_have_text(["test_moved", "test_relapsed"])

    visit(page, f"{site}/reenables?from=2026-06-01")
    bars = page.locator(".st-key-reasons .barlayer .point")
    expect(bars.first).to_be_attached()
    max(bars.all(), key=lambda bar: bar.bounding_box()["height"]).click(force=True)
    expect(names(page)).to_have_text(["test_relapsed", "test_back"])


def test_back_from_a_corrected_link_returns_to_where_the_link_was(page, site):
    visit(page, f"{site}/status")
    page.goto(f"{site}/tests?platform=win&owner=nobody")
    expect(page.get_by_text("matches nothing here")).to_be_visible()
    expect(names(page)).to_have_count(8)
    go_back(page, f"{site}/status")


def test_reenables_knows_a_test_that_is_skipped_in_source(page, site):
    visit(page, f"{site}/reenables")
    offenders = page.locator(".ft li")
    expect(offenders.filter(has_text="test_moved")).to_contain_text("· not running")
    expect(offenders.filter(has_text="test_relapsed")).to_contain_text("· running")
    expect(names(page)).to_have_text(["test_moved_later", "test_moved"])

    visit(page, f"{site}/reenables?from=2026-05-01")
    expect(names(page)).to_have_text(["test_moved_later"])


def test_a_tile_of_compare_leads_to_its_differences(page, site):
    visit(page, f"{site}/compare?from=2026-06-01")
    reenabled = tile(page, "Re-enabled")
    expect(reenabled.get_by_test_id("stMetricValue")).to_have_text("2")
    expect(page.locator(".ft li")).to_have_count(1)
    visit(page, reenabled.get_by_role("link").evaluate("link => link.href"))
    expect(page.locator(".ft li > a")).to_have_text(["test_back", "test_relapsed"])


def test_a_cell_under_only_counts_what_its_link_lists(page, site):
    visit(page, f"{site}/suites?platform=rocm&platform=mac&only=true")
    expect(page.get_by_text("are only in the total")).to_be_visible()
    page.get_by_title("TestB on rocm: 1 not running").click()
    expect(names(page)).to_have_text(["test_rocm"])
