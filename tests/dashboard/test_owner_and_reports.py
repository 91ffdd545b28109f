"""The owner's view, Re-enables, Compare and Audit, from made-up issues."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser import serving, settle
from tests.dashboard.support import visit
from tests.fakes.issues import day

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=40_000)

PHONE = {"width": 390, "height": 844}
REPEATER = "test_that_is_disabled_again_and_again"
JOB = "nightly-on-many-machines / linux-jammy-rocm-{}-py3.12-gfx942 / test (distributed_checkpoint)"


@pytest.fixture
def site(tracker, github):
    """A server whose data ends on 2026-06-10."""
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
    with serving("serve", "--no-jobs") as url:
        yield url


def names_behind(site, link):
    """The tests that a link to the Tests page asks for."""
    address = urlsplit(link.get_attribute("href"))
    assert address.path == "tests"
    rows = httpx.get(f"{site}/api/targets?kind=test&{address.query}").json()
    return sorted(row["name"] for row in rows)


def part(page, heading):
    return page.locator(".ft", has=page.get_by_role("heading", name=heading))


def download(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value


def test_an_owners_counts_lead_to_their_rows(page, site, cli):
    visit(page, f"{site}/owner?status=disabled")
    expect(page.get_by_text("Status and Verdict do not apply")).to_be_visible()
    page.get_by_role("link", name="module: nn").click()
    expect(page.get_by_text("Better: 1 fewer than on 2026-03-16")).to_be_visible()
    expect(page.get_by_text("flaky-tracker import-results")).to_be_visible()
    total = page.get_by_role("link", name="2 tests not running")
    assert names_behind(site, total) == ["test_old", "test_ready"]
    unassigned = part(page, "Nobody is assigned").get_by_role("link", name="1 test")
    assert names_behind(site, unassigned) == ["test_ready"]

    week = page.get_by_role("row").filter(has_text="2026-06-01")
    expect(week.get_by_role("cell")).to_have_text(["2026-06-01", "1", "2", "-1"])
    week.get_by_role("link", name="2").click()
    expect(page.locator(".ft li a")).to_have_text(["test_back_too", "test_back"])

    cases = '<testcase classname="TestA" name="test_ready"/>' * 50
    Path("report.xml").write_text(f"<testsuite>{cases}</testsuite>")
    for run in (97, 98, 99):
        options = ["--platform", "mac", "--run", run, "--at", day(run).isoformat()]
        assert cli("import-results", "report.xml", *options).code == 0
    visit(page, f"{site}/owner?owner=nn")
    ready = part(page, "Could come back").get_by_role("link", name="1 test")
    assert names_behind(site, ready) == ["test_ready"]


def test_reenables_says_what_it_counts_and_follows_the_dates(page, site):
    page.set_viewport_size(PHONE)
    visit(page, f"{site}/reenables")
    tile = page.get_by_test_id("stMetric").filter(has_text="Tests re-enabled")
    expect(tile.get_by_test_id("stMetricValue")).to_have_text("3")
    expect(tile).to_contain_text("some may only have moved")
    expect(page.get_by_text("3 tests came back, in 5 re-enables")).to_be_visible()
    name = page.get_by_role("link", name=REPEATER)
    tops = name.evaluate("link => [...link.getClientRects()].map(box => box.top)")
    assert len(set(tops)) == 1

    visit(page, f"{site}/reenables?from=2026-03-10&to=2026-03-20")
    expect(page.get_by_text("From 2026-03-10 to 2026-03-20")).to_be_visible()
    expect(page.get_by_text("0 of those re-enables had ended in another disable")).to_be_visible()


def test_a_typed_date_gives_that_days_files_and_audit_names_it(page, site):
    visit(page, f"{site}/compare?from=2026-03-20")
    page.get_by_role("spinbutton", name="year, To").click()
    page.keyboard.type("20260405")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2026-03-20 00:00 to 2026-04-05")).to_be_visible()
    settle(page)
    expect(page.locator(".ft li")).to_contain_text([REPEATER])
    changes = download(page, page.get_by_role("button", name="Download CSV"))
    assert changes.suggested_filename == "changes-2026-03-20-to-2026-04-05.csv"
    listed = download(page, page.get_by_role("button", name="disabled-tests-condensed").last)
    assert listed.suggested_filename == "disabled-tests-condensed-2026-04-05.json"
    assert f"{REPEATER} (__main__.TestA)" in json.loads(Path(listed.path()).read_bytes())

    page.get_by_role("link", name="Audit").click()
    expect(page.get_by_text("These are the findings of 2026-04-05")).to_be_visible()
    expect(page.get_by_text("From does not apply here")).to_be_visible()
    page.get_by_role("link", name="Show today's findings").click()
    expect(page.get_by_text("as of 2026-06-10").last).to_be_visible()
    expect(page.get_by_text("These are the findings of")).to_have_count(0)

    visit(page, f"{site}/compare?to=2030-01-01")
    expect(page.get_by_text("To is 2030-01-01, but the data ends at 2026-06-10")).to_be_visible()


def test_audit_keeps_what_disables_nothing_in_sight(page, site):
    page.context.grant_permissions(["clipboard-read"])
    visit(page, f"{site}/audit?platform=rocm&finding=disables_nothing")
    expect(page.locator(".ft li")).to_contain_text(["#13"])
    expect(page.get_by_text("The filters keep 1.")).to_be_visible()
    page.get_by_role("link", name="2 open issues disable nothing").click()
    expect(page.locator(".ft li")).to_have_count(2)
    page.locator(".copyable", has_text="TestQ").get_by_role("button").click()
    assert "DISABLED test_q (__main__.TestQ)" in page.evaluate("navigator.clipboard.readText()")

    page.get_by_text("Check a title and body").click()
    page.get_by_label("Body", exact=True).fill("Platforms: rocm")
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_text("Give a title too")).to_be_visible()


def test_the_jobs_timeline_fills_a_phone_and_shows_whole_names(page, site):
    page.set_viewport_size(PHONE)
    visit(page, f"{site}/jobs")
    chart = page.get_by_test_id("stPlotlyChart").first
    expect(chart.locator(".ytick")).to_contain_text(["rocm-a-py3.12", "rocm-b-py3.12"])
    expect(chart.locator(".ytick").first).to_contain_text("(distributed_checkpoint)")
    assert chart.locator(".nsewdrag").bounding_box()["width"] > 300
