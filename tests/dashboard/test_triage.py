"""Verdicts on the pages, from made-up issues and results."""

import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from xml.sax.saxutils import quoteattr

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser import choose, serving
from tests.dashboard.support import visit
from tests.fakes.issues import day
from tracker.store.result_tables import results

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=40_000)

EVIL = '<img src=x onerror="window.hit=1"> **b** $x$ <a href="//e.test">l</a>'
RUN_URL = "https://ci.example/runs/1"
HOW_TO_GET_RESULTS = "flaky-tracker import-results"


def case(name, error=""):
    failure = f"<failure message={quoteattr(error)}/>" if error else ""
    return f'<testcase classname="TestA" name={quoteattr(name)}>{failure}</testcase>'


def import_run(cli, cases, *, platform, on_day):
    Path("report.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
    options = ["--platform", platform, "--run", f"day {on_day}", "--at", day(on_day).isoformat()]
    imported = cli("import-results", "report.xml", *options)
    assert imported.code == 0, imported.err


def pass_enough(cli, names, platform):
    for on_day in (97, 98, 99):
        import_run(cli, [case(name) for name in names] * 50, platform=platform, on_day=on_day)


@pytest.fixture
def site(tracker, github, cli):
    """A server with entries in each of the five lists."""
    Path("tracker.toml").write_text('[repo."pytorch/pytorch"]\npublish_errors = true')
    github.disable("test_ready", "mac", number=7)
    github.disable("test_ready_too", "windows", number=8)
    github.disable("test_narrow", "mac, windows", number=9)
    github.disable("test_broken", "windows", number=10)
    github.disable("test_flaky", "mac", number=11).close(day(1))
    for number in range(12):
        github.disable(f"test_idle_{number:02}", "mac", number=20 + number)
    github.add("UNSTABLE pull / linux / test", number=40)
    tracker.sync(day(100))

    pass_enough(cli, ["test_ready", "test_narrow"], "mac")
    pass_enough(cli, ["test_ready_too"], "windows")
    error = f"RuntimeError: {EVIL}"
    failures = [case("test_narrow", error), case("test_broken", error)]
    import_run(cli, failures, platform="windows", on_day=99)
    import_run(cli, [case("test_flaky"), case("test_flaky", error)], platform="mac", on_day=99)
    with tracker.db.write() as connection:
        connection.execute(results.update().values(url=RUN_URL))
        oldest = results.update().where(results.c.at == day(97))
        connection.execute(oldest.values(url="javascript:window.hit=1"))
    with serving("serve", "--no-jobs") as url:
        yield url


def open_list(page, heading):
    page.get_by_role("button", name=heading).click()
    expect(page.get_by_role("heading", name=heading)).to_be_visible()


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def copy_button(page):
    return page.get_by_role("button", name="Copy", exact=True).first


def test_the_page_and_the_api_have_the_lists_of_the_command(page, site, cli):
    report = cli("triage", "--format", "json").json
    assert httpx.get(f"{site}/api/triage").json() == report
    on_windows = httpx.get(f"{site}/api/triage?platform=windows").json()
    assert on_windows == cli("triage", "--platform", "windows", "--format", "json").json
    assert [row["name"] for row in on_windows["ready"]] == ["test_ready_too"]
    assert httpx.get(f"{site}/api/triage?verdict=good").status_code == 400

    entries = page.locator(".entry")
    actions = page.locator(".copyable div")
    visit(page, f"{site}/triage")
    expect(entries).to_have_count(2)
    expect(entries.first).to_contain_text("150 passes in 3 runs on mac")
    expect(entries.first).to_contain_text("Close #7.")

    open_list(page, "Ready on some platforms")
    expect(actions).to_have_text(["Platforms: windows"])

    open_list(page, "Nothing runs it")
    expect(page.get_by_text("1 to 10 of 12")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(entries).to_contain_text(["test_idle_10", "test_idle_11"])
    expect(page).to_have_url(f"{site}/triage?list=not_run&page_not_run=2")

    open_list(page, "One error behind several tests")
    expect(page).to_have_url(f"{site}/triage?list=causes")
    expect(entries.get_by_role("link")).to_have_text(["test_broken", "#10", "test_narrow", "#9"])

    open_list(page, "Flaky, with no issue")
    (candidate,) = report["candidates"]
    address = page.get_by_role("link", name="Open a prefilled issue").get_attribute("href")
    assert urlsplit(address).path == "/pytorch/pytorch/issues/new"
    assert parse_qs(urlsplit(address).query) == {
        "title": ["DISABLED test_flaky (__main__.TestA)"],
        "body": [candidate["body"]],
    }

    visit(page, f"{site}/triage?list=narrow&search=test_idle")
    expect(page.get_by_text("Under these filters, no issue can be narrowed")).to_be_visible()
    visit(page, f"{site}/triage?list=candidates&verdict=ready&assignee=none")
    reason = page.get_by_text("A candidate has no issue yet")
    expect(reason).to_contain_text("To see any, clear Verdict.")


def test_an_action_is_copied_by_one_click_or_by_keyboard_even_on_a_phone(page, site):
    report = httpx.get(f"{site}/api/triage").json()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size({"width": 390, "height": 844})

    visit(page, f"{site}/triage")
    # A finger cannot hover, so the button must show without that.
    assert copy_button(page).evaluate("button => button.checkVisibility({opacityProperty: true})")
    copy_button(page).click()
    assert clipboard(page) == report["ready"][0]["paste"]

    visit(page, f"{site}/triage?list=narrow")
    page.get_by_role("link", name="#9").focus()
    page.keyboard.press("Tab")
    expect(copy_button(page)).to_be_focused()
    page.keyboard.press("Enter")
    assert clipboard(page) == "Platforms: windows"

    visit(page, f"{site}/triage?list=causes")
    copy_button(page).click()
    assert clipboard(page) == report["causes"][0]["action"]


def test_the_verdict_filter_is_in_the_url_and_holds_after_back(page, site):
    visit(page, f"{site}/triage")
    choose(page, "verdict", "broken")
    expect(page).to_have_url(f"{site}/triage?verdict=broken")
    expect(page.get_by_role("button", name="Ready to come back 0")).to_be_visible()

    page.get_by_role("link", name="test_narrow").click()
    expect(page.get_by_role("heading", name="test_narrow")).to_be_visible()
    page.go_back()
    expect(page).to_have_url(f"{site}/triage?verdict=broken")
    expect(page.get_by_role("button", name="Ready to come back 0")).to_be_visible()

    page.get_by_role("link", name="Clear filters").click()
    expect(page.get_by_role("button", name="Ready to come back 2")).to_be_visible()


def test_the_overview_counts_the_rows_that_its_link_shows(page, site):
    names_by_query = {"": {"test_ready", "test_ready_too"}, "platform=mac": {"test_ready"}}
    for query, names in names_by_query.items():
        visit(page, f"{site}/?{query}")
        page.get_by_role("link", name=re.compile(f"^{len(names)} tests? could come back")).click()
        expect(page.get_by_text(f"{len(names)} disabled. Click a row")).to_be_visible()
        table = page.locator(".records")
        expect(table.locator("tbody tr")).to_have_count(len(names))
        assert set(table.locator("tbody td:first-child a").all_text_contents()) == names
        assert "Verdict" in table.locator("th").all_text_contents()

    visit(page, f"{site}/?verdict=broken")
    expect(page.get_by_text("No test could come back today")).to_be_visible()


def test_a_tests_page_has_its_evidence_and_links_only_to_web_addresses(page, site):
    visit(page, f"{site}/tests?test=test_ready&in=TestA")
    expect(page.get_by_role("row", name="Verdict")).to_contain_text("ready")
    expect(page.get_by_text("150 passes in 3 runs on mac")).to_be_visible()
    expect(page.get_by_text("At 95% confidence, it fails in under")).to_be_visible()
    expect(page.locator("details tbody tr")).to_have_count(3)
    links = page.locator("details a")
    assert [link.get_attribute("href") for link in links.all()] == [RUN_URL, RUN_URL]

    visit(page, f"{site}/jobs?job=pull / linux / test")
    expect(page.get_by_text("There are no results of jobs yet")).to_be_visible()
    visit(page, f"{site}/triage?to={day(50):%Y-%m-%d}")
    expect(page.get_by_text("all newer than the To date")).to_be_visible()


def test_an_error_from_a_report_stays_text(page, site):
    page.set_viewport_size({"width": 390, "height": 844})
    for name in ("causes", "candidates"):
        visit(page, f"{site}/triage?list={name}")
        expect(page.locator(".copyable div").last).to_contain_text("<img src=x onerror=")
        assert page.locator('img[src="x"], a[href^="//e.test"], .katex').count() == 0
        assert page.evaluate("window.hit") is None
        main = page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth")


def test_with_no_results_pages_say_how_to_get_some_and_then_fill_in(page, tracker, github, cli):
    github.disable("test_a", "mac")
    tracker.sync(day(100))
    with serving("serve", "--no-jobs") as url:
        for path in ("", "tests?test=test_a&in=TestA", "tests?verdict=ready", "triage"):
            visit(page, f"{url}/{path}")
            expect(page.get_by_text(HOW_TO_GET_RESULTS)).to_be_visible()

        pass_enough(cli, ["test_a"], "mac")
        expect(page.get_by_role("button", name="Ready to come back 1")).to_be_visible()
        expect(page.get_by_text(HOW_TO_GET_RESULTS)).to_have_count(0)
        visit(page, url)
        expect(page.get_by_text("1 test could come back today")).to_be_visible()
