"""The owner's view, Re-enables and Audit, from made-up issues."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, settle, visit
from tests.fakes.issues import day
from tests.reports.worlds import add_skips

REPEATER = "test_that_is_disabled_again_and_again"
JOB = "nightly-on-many-machines / linux-jammy-rocm-{}-py3.12-gfx942 / test (distributed_checkpoint)"


@pytest.fixture
def site(dashboard, tracker, github):
    """A dashboard whose data ends on 2026-06-10."""
    github.disable("test_old", "mac", number=7, assignees=["someone"])
    github.disable("test_ready", "mac", number=8, at=day(93))
    github.disable("test_back", number=9).close(day(94))
    github.disable("test_back_too", number=10).close(day(94))
    repeater = github.disable(REPEATER, number=11)
    repeater.close(day(10)).reopen(day(30)).close(day(40)).reopen(day(50)).close(day(60))
    github.disable("test_theirs", number=12, labels=["module: optim"])
    github.add("DISABLED some model fails on ROCm", number=13, labels=["module: optim"])
    github.add("DISABLED TestQ.test_q", "Platforms: mac", number=14, labels=["module: optim"])
    github.add(f"UNSTABLE {JOB.format('a')}", number=15)
    github.add(f"UNSTABLE {JOB.format('b')}", number=16)
    tracker.sync(day(100))
    return dashboard


def names_behind(site, link):
    return sorted(site.open(link).names)


def test_an_owners_counts_lead_to_their_rows(site, cli):
    view = site.open("owner?status=disabled").follow("module: nn")
    assert "Not applied here: Status." in view.text
    assert "Better: 3 tests not running on 2026-03-16, and 2 now." in view.text
    assert "flaky-tracker import-results" in view.text
    assert names_behind(site, view.part(".ft", "Better").link("2")) == ["test_old", "test_ready"]
    unassigned = view.part(".ft", "Nobody is assigned").link("1 test")
    assert names_behind(site, unassigned) == ["test_ready"]

    week = view.part("tr", "2026-06-01")
    assert week.texts("td") == ["2026-06-01", "1", "2"]
    assert site.open(week.link("2")).names == ["test_back", "test_back_too"]

    cases = '<testcase classname="TestA" name="test_ready"/>' * 50
    Path("report.xml").write_text(f"<testsuite>{cases}</testsuite>")
    for run in (97, 98, 99):
        options = ["--platform", "mac", "--run", run, "--at", day(run).isoformat()]
        assert cli("import-results", "report.xml", *options).code == 0
    ready = site.open("owner?owner=nn").part(".ft", "Could come back").link("1 test")
    assert names_behind(site, ready) == ["test_ready"]


def test_reenables_agrees_with_stats_and_follows_a_relapse_past_the_period(site, cli):
    assert site.open("reenables").tiles["Tests re-enabled"] == ("3", "in 5 re-enables")

    view = site.open("reenables?from=2026-03-10&to=2026-03-20")
    stats = cli("stats", "--since", "2026-03-10", "--at", "2026-03-20", "--format", "json").json
    assert stats["ends"]["disabled_again"] == 1
    assert "1 ended in another disable and 0 did not" in view.text
    assert view.tiles["Disabled again within 30 days"] == ("100%", "1 of 1")


@pytest.mark.parametrize("path", ["audit", "triage", "triage?todo=disables_nothing"])
def test_advice_is_for_today_whatever_dates_are_set(site, path):
    today = site.open(path)
    dated = site.open(f"{path}{'&' if '?' in path else '?'}from=2026-02-01&to=2026-03-01")
    assert "Not applied here: From, To." in dated.text
    assert today.texts(".entry, .today li")
    assert dated.texts(".entry, .today li, h1 + small") == today.texts(
        ".entry, .today li, h1 + small"
    )


@pytest.mark.slow
def test_a_typed_date_holds_on_the_next_page_where_a_fix_can_be_copied(page, site):
    page.context.grant_permissions(["clipboard-read"])
    visit(page, f"{site.url}/changes?from=2026-03-20")
    page.get_by_role("spinbutton", name="year, To").click()
    page.keyboard.type("20260405")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2026-03-20 00:00 UTC to 2026-04-05")).to_be_visible()
    settle(page)
    page.get_by_text("More", exact=True).locator("visible=true").click()
    page.get_by_role("menuitem", name="Audit").click()
    expect(page.get_by_text("Not applied here: From, To")).to_be_visible()
    expect(page).to_have_url(f"{site.url}/audit?from=2026-03-20&to=2026-04-05")

    visit(page, f"{site.url}/audit?finding=disables_nothing")
    page.locator(".copyable", has_text="TestQ").get_by_role("button").click()
    assert "DISABLED test_q (__main__.TestQ)" in page.evaluate("navigator.clipboard.readText()")


def test_audit_keeps_what_disables_nothing_in_sight(site):
    view = site.open("audit?platform=rocm&finding=disables_nothing")
    assert view.parts(".entry", "#13")
    assert "The filters keep 1." in view.text
    view = view.follow("2 open issues disable nothing")
    assert len(view.parts(".entry")) == 2
    assert "DISABLED test_q (__main__.TestQ)" in view.part(".copyable div", "TestQ").text

    assert "Give a title too" in view.fill("Body", "Platforms: rocm").click("Check").text


@pytest.mark.slow
def test_a_phone_shows_whole_names_and_a_wide_timeline(page, site):
    page.set_viewport_size(PHONE)
    visit(page, f"{site.url}/reenables")
    name = page.get_by_role("link", name=REPEATER)
    tops = name.evaluate("link => [...link.getClientRects()].map(box => box.top)")
    assert len(set(tops)) == 1

    visit(page, f"{site.url}/jobs")
    chart = page.get_by_test_id("stPlotlyChart").first
    expect(chart.locator(".ytick")).to_contain_text(["rocm-a-py3.12", "rocm-b-py3.12"])
    expect(chart.locator(".ytick").first).to_contain_text("(distributed_checkpoint)")
    assert chart.locator(".nsewdrag").bounding_box()["width"] > 300


def test_an_owners_oldest_agrees_with_its_row_just_short_of_a_whole_day(dashboard, tracker, github):
    github.disable("test_a", at=day(10, minutes=30))
    tracker.sync(day(100))

    owner = dashboard.open("owner?owner=nn")

    assert "disabled for 90 days in all" in owner.parts(".ft li")[0].text
    for column in ("Median days", "Oldest, in days", "Total days"):
        assert owner.texts(f'[data-label="{column}"]') == ["90"]


def test_the_oldest_test_is_the_one_with_the_most_days_in_all(dashboard, cli, tracker, github):
    github.disable("test_reopened", number=1).close(day(90)).reopen(day(90, minutes=91))
    github.disable("test_moved", number=2, at=day(5)).close(day(95))
    github.disable("test_unbroken", number=3, at=day(50))
    tracker.sync(day(100))
    add_skips(tracker, [(2, [day(94)], False)])
    oldest_first = ["test_reopened", "test_moved", "test_unbroken"]

    owner = dashboard.open("owner?owner=nn")
    assert owner.texts(".ft li > a")[:3] == oldest_first
    assert "disabled for 99 days in all" in owner.parts(".ft li")[0].text
    assert owner.texts('[data-label="Oldest, in days"]') == ["99"]

    tests = dashboard.open("tests?status=not_running&sort_tests=Oldest")
    assert tests.names == oldest_first
    assert tests.texts('[data-label="Since"] small') == [
        "99 days in all",
        "95 days in all",
        "50 days",
    ]
    assert cli("list", "--search", "reopened").out.splitlines()[1].split()[1:3] == [
        "2026-05-31",
        "99",
    ]
    assert "Oldest:         disabled for 99.9 days in all" in cli("stats").out
