"""Verdicts on the pages, from made-up issues and results."""

import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from xml.sax.saxutils import quoteattr

import pytest
from playwright.sync_api import expect

from tests.browser import PHONE, choose, visit
from tests.fakes.issues import day
from tracker.dashboard import sidebar
from tracker.store.result_tables import batches

EVIL = '<img src=x onerror="window.hit=1"> **b** $x$ <a href="//e.test">l</a>'
RUN_URL = "https://ci.example/runs/1"
HOW_TO_GET_RESULTS = "flaky-tracker import-results"

# The contrast of an element's text with the nearest background, as WCAG defines it.
CONTRAST = """element => {
    const luminance = colour => {
        const shares = colour.match(/[0-9.]+/g).map(value => value / 255);
        const [r, g, b] = shares.map(x => x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    let behind = element;
    while (!getComputedStyle(behind).backgroundColor.startsWith("rgb(")) {
        behind = behind.parentElement;
    }
    const colours = [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
    return Math.max(...colours.map(luminance)) / Math.min(...colours.map(luminance));
}"""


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
def site(dashboard, tracker, github, cli):
    """A dashboard with entries in each list that repeats can fill."""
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
        connection.execute(batches.update().values(url=RUN_URL))
        oldest = batches.update().where(batches.c.at == day(97))
        connection.execute(oldest.values(url="javascript:window.hit=1"))
    return dashboard


def open_list(view, heading):
    view.click(heading)
    assert view.parts("h2", heading)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def copy_button(page):
    return page.get_by_role("button", name="Copy", exact=True)


def test_the_page_and_the_api_have_the_lists_of_the_command(site, cli):
    report = cli("triage", "--format", "json").json
    assert site.api.get("/api/triage").json() == report
    on_windows = site.api.get("/api/triage?platform=windows").json()
    assert on_windows == cli("triage", "--platform", "windows", "--format", "json").json
    assert [row["name"] for row in on_windows["ready"]] == ["test_ready_too"]
    assert site.api.get("/api/triage?verdict=good").status_code == 400

    view = site.open("triage").click("Ready to come back")
    assert view.texts(".copyable div")[0] == "flaky-tracker act --apply --do close"
    first, _second = view.texts(".entry")
    assert "passed 150 of 150 times" in first
    assert "Close #7." in first

    open_list(view, "Ready on some platforms")
    update = "flaky-tracker act --apply --do update"
    assert view.texts(".copyable div") == [update, "Platforms: windows"]

    open_list(view, "Not run by CI")
    assert "1 to 10 of 12" in view.text
    assert view.parts(".copyable") == []
    view.click("Next")
    assert view.texts(".entry > a:first-child") == ["test_idle_10", "test_idle_11"]
    assert view.address == "triage?list=not_run&page_not_run=2"

    open_list(view, "One error behind several tests")
    assert view.address == "triage?list=causes"
    assert view.texts(".entry a") == ["test_broken", "#10", "test_narrow", "#9"]

    open_list(view, "Flaky, with no open issue")
    (candidate,) = report["candidates"]
    assert view.link("#11").endswith("/pytorch/pytorch/issues/11")
    assert "Reopen #11. Comment:" in view.text
    assert candidate["evidence"] in view.part(".copyable div").text

    view = site.open("triage?list=narrow&search=test_idle")
    assert "Under these filters, no issue can be narrowed" in view.text
    view = site.open("triage?list=candidates&verdict=ready&assignee=none")
    assert "clear Verdict." in view.part("p", "A test that has never had an issue").text


@pytest.mark.parametrize("query", ["", "platform=windows"])
def test_today_opens_both_pages_and_each_action_leads_to_exactly_its_rows(demo, query):
    todos = demo.api.get(f"/api/triage?{query}").json()["today"]
    links = [(todo["title"], todo["page"]) for todo in todos]
    commands = [todo["command"] for todo in todos if todo["command"]]
    for path in ("", "triage"):
        view = demo.open(f"{path}?{query}&to=2020-01-01")
        assert view.links(".today a") == links
        assert view.texts(".today .copyable div") == commands

    for todo in todos:
        view = demo.open(todo["page"])
        count = int(re.search(r"\d+", todo["title"])[0])
        assert view.heading == todo["title"]
        assert len(view.parts(".entry")) == min(count, 10), todo["title"]
        assert count <= 10 or f"1 to 10 of {count}" in view.text
    assert "Nothing of that kind is left" in demo.open("triage?todo=outage").text


@pytest.mark.parametrize("path", ["", "triage", "audit"])
def test_a_link_stays_in_the_tab_and_sets_no_filter_that_would_follow_the_viewer(demo, path):
    links = demo.open(path).parts('.ft a:not([href^="http"])')
    assert links
    for link in links:
        assert link.html["target"] == "_self"
        assert parse_qs(urlsplit(link.html["href"]).query).keys().isdisjoint(sidebar.LABELS)


def test_a_search_on_the_overview_is_answered_before_anything_else(demo):
    view = demo.open("?search=test_barrier")
    order = [part.html["class"] for part in view.parts(".answer, .records, .tiles, .today")]
    assert order == [["answer"], ["records"], ["tiles"], ["today"]]
    assert view.names == ["test_barrier"]


def test_high_priority_is_marked_in_every_table(dashboard, tracker, github, cli):
    github.disable("test_a", labels=["high priority"], at=day(99))
    github.disable("test_b", at=day(99))
    tracker.sync(day(100))

    for address in ("tests", "changes"):
        (marked,) = dashboard.open(address).parts(".records tr:has(.priority)")
        assert marked.text.startswith("test_a high priority")
    header, first, second = (line.split() for line in cli("list").out.splitlines())
    assert (header[1], first[1], first[-1]) == ("PRIORITY", "high", "test_a")
    assert "high" not in second


def test_a_failure_is_shown_only_under_the_platform_that_it_was_on(dashboard, tracker, github, cli):
    github.disable("test_a", "rocm, asan")
    tracker.sync(day(100))
    for platform in ("linux,rocm", "linux,asan"):
        import_run(cli, [case("test_a", "OSError")], platform=platform, on_day=99)

    assert dashboard.open("tests?test=test_a&in=TestA").texts(".ft summary") == [
        f"{platform} · broken · 0 passed, 1 failed, in 1 run" for platform in ("asan", "rocm")
    ]


@pytest.mark.slow
def test_an_action_is_copied_by_one_click_or_by_keyboard_even_on_a_phone(page, site):
    report = site.api.get("/api/triage").json()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.set_viewport_size(PHONE)

    visit(page, f"{site.url}/triage?platform=mac")
    expect(page.locator(".today li").first).to_be_in_viewport(ratio=1)
    # A finger cannot hover, so the button must show without that.
    first = copy_button(page).first
    assert first.evaluate("button => button.checkVisibility({opacityProperty: true})")
    first.click()
    assert clipboard(page) == "flaky-tracker act --apply --do close --platform mac"

    visit(page, f"{site.url}/triage?list=narrow")
    page.get_by_role("link", name="#9").focus()
    page.keyboard.press("Tab")
    expect(copy_button(page).last).to_be_focused()
    page.keyboard.press("Enter")
    assert clipboard(page) == "Platforms: windows"

    visit(page, f"{site.url}/triage?list=causes")
    copy_button(page).click()
    assert clipboard(page) == report["causes"][0]["action"]


@pytest.mark.slow
def test_the_verdict_filter_is_in_the_url_and_holds_after_back(page, site):
    visit(page, f"{site.url}/triage")
    choose(page, "verdict", "broken")
    expect(page).to_have_url(f"{site.url}/triage?verdict=broken")
    expect(page.get_by_role("button", name="Ready to come back 0")).to_be_visible()

    page.get_by_role("link", name="Fix the error that 2 disabled tests share").click()
    expect(page.locator(".entry > a:first-child")).to_have_text(["test_broken", "test_narrow"])
    page.go_back()
    expect(page).to_have_url(f"{site.url}/triage?verdict=broken")
    expect(page.get_by_role("button", name="Ready to come back 0")).to_be_visible()

    page.get_by_role("link", name="Clear filters").click()
    expect(page.get_by_role("button", name="Ready to come back 2")).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_chosen_list_a_chosen_filter_and_a_link_have_enough_contrast(page, demo, theme):
    page.emulate_media(color_scheme=theme)
    visit(page, f"{demo.url}/triage?list=ready&platform=rocm")
    chosen = page.get_by_role("button", name="Ready to come back")
    chosen.hover()
    for element in (chosen, page.locator(".st-key-platform [data-tag]"), page.locator(".entry a")):
        assert element.first.evaluate(CONTRAST) >= 4.5


def test_the_overview_counts_the_rows_that_its_link_shows(site):
    for query, words, expected in (
        ("", "2 tests", ["test_ready", "test_ready_too"]),
        ("platform=mac", "1 test", ["test_ready"]),
    ):
        view = site.open(f"?{query}").follow(f"{words} could come back today")
        assert view.heading == f"{words} not running with the verdict “ready”"
        assert len(view.rows) == len(expected)
        assert sorted(view.names) == expected
        assert "Verdict" in view.texts(".records th")

    assert "No test could come back today" in site.open("?verdict=broken").text


def test_a_tests_page_has_its_evidence_and_links_only_to_web_addresses(site):
    view = site.open("tests?test=test_ready&in=TestA")
    assert "ready" in view.part("tr", "Verdict").text
    assert "passed 150 of 150 times" in view.text
    assert view.part("tr", "Next step").texts("td") == ["Next step", "Close #7."]
    assert [link.address for link in view.links(".runs a")] == [RUN_URL, RUN_URL]
    assert len(view.parts("details tbody tr")) == 3
    assert [link.address for link in view.links("details a")] == [RUN_URL, RUN_URL]

    assert "There are no results of jobs yet" in site.open("jobs?job=pull / linux / test").text
    assert "all newer than the To date" in site.open(f"?to={day(50):%Y-%m-%d}").text


@pytest.mark.slow
def test_an_error_from_a_report_stays_text(page, site):
    page.set_viewport_size(PHONE)
    for name in ("causes", "candidates"):
        visit(page, f"{site.url}/triage?list={name}")
        expect(page.locator(".copyable div").last).to_contain_text("<img src=x onerror=")
        assert page.locator('img[src="x"], a[href^="//e.test"], .katex').count() == 0
        assert page.evaluate("window.hit") is None
        main = page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth")


def test_with_no_results_pages_say_how_to_get_some(dashboard, tracker, github, cli):
    github.disable("test_a", "mac")
    tracker.sync(day(100))
    for address in ("", "tests?test=test_a&in=TestA", "tests?verdict=ready", "triage"):
        assert HOW_TO_GET_RESULTS in dashboard.open(address).text

    pass_enough(cli, ["test_a"], "mac")
    assert "1 test could come back today" in dashboard.open().text


@pytest.mark.slow
def test_an_open_page_fills_in_when_results_come(page, dashboard, tracker, github, cli):
    github.disable("test_a", "mac")
    tracker.sync(day(100))
    visit(page, f"{dashboard.url}/triage")
    expect(page.get_by_text(HOW_TO_GET_RESULTS)).to_be_visible()

    pass_enough(cli, ["test_a"], "mac")
    expect(page.get_by_role("button", name="Ready to come back 1")).to_be_visible()
    expect(page.get_by_text(HOW_TO_GET_RESULTS)).to_have_count(0)
