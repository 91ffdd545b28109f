import re
import sys
import threading
import tomllib
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser import (
    PHONE,
    SlowLine,
    choose,
    click_first_row,
    names,
    serving,
    settle,
    sort_by,
    tile,
    visit,
)
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.support import ROOT
from tracker.dashboard.server import OPTIONS
from tracker.presentation import wording
from tracker.store import collections, repos
from tracker.subscription import Subscription
from tracker.times import DAY, wall_clock

PAGES = {
    "": "Tests not running over time",
    "triage": "What to do next",
    "tests": "Click a row for its history",
    "owner": "Suites by platform",
    "jobs": "Jobs by workflow",
    "reenables": "Repeat offenders",
    "audit": "CI ignores the title",
    "changes": "Set From and To",
    "rows": "tests and jobs with an open issue",
    "digests": "Regular summaries",
    "status": "Recent errors",
}

JARGON = re.compile(r"\b(?:episodes?|spans?|targets?|censored|off)\b", re.IGNORECASE)

EVIL = '<img src=x onerror="window.hit=1"> **b** `c` :smile: $x$ <a href="//e.test">l</a>'

LABELS_OUTSIDE_THE_CHART = """chart => {
    const frame = chart.getBoundingClientRect();
    const labels = chart.querySelectorAll(
        ".xtick text, .ytick text, .xtitle, .ytitle, .legendtext, .textpoint text"
    );
    const sticksOut = label => {
        const box = label.getBoundingClientRect();
        return box.width > 0 && (box.left < frame.left - 1 || box.right > frame.right + 1);
    };
    return [...labels].filter(sticksOut).map(label => label.textContent);
}"""


def count_not_running(dashboard, **query):
    params = {"kind": "test", "status": "not_running", **query}
    return str(len(dashboard.api.get("/api/targets", params=params).json()))


@pytest.mark.parametrize("path", PAGES)
def test_every_page_of_the_demo_says_that_it_is_made_up(demo, path):
    view = demo.open(path)
    assert PAGES[path] in view.text
    assert "Made-up sample data" in view.text
    assert not JARGON.findall(" ".join(view.texts(".ft, p")))


@pytest.mark.slow
def test_every_page_is_drawn_with_the_style_sheet(page, demo):
    for path, words in PAGES.items():
        visit(page, f"{demo.url}/{path}")
        expect(page.get_by_text(words).first).to_be_visible()
        expect(page.get_by_text("Made-up sample data")).to_be_visible()
        expect(page.locator(".ft small").first).to_have_css("display", "block")
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_a_filter_holds_across_pages_and_in_a_shared_link(page, demo):
    visit(page, demo.url)
    expect(tile(page, "Not running")).to_have_text(count_not_running(demo))
    choose(page, "platform", "mac")
    on_mac = count_not_running(demo, platform="mac")
    assert on_mac != count_not_running(demo)
    expect(tile(page, "Not running")).to_have_text(on_mac)
    page.get_by_role("link", name="Owners").click()
    expect(page).to_have_url(f"{demo.url}/owner?platform=mac")
    visit(page, f"{demo.url}/?platform=mac")
    expect(tile(page, "Not running")).to_have_text(on_mac)
    page.get_by_role("link", name="Clear filters").click()
    expect(tile(page, "Not running")).to_have_text(count_not_running(demo))


@pytest.mark.slow
def test_a_chart_is_redrawn_for_a_filter_and_for_a_new_width(page, demo):
    visit(page, demo.url)
    line = page.get_by_test_id("stPlotlyChart").first.locator(".js-line").first
    unfiltered = line.get_attribute("d")
    choose(page, "platform", "mac")
    expect(line).not_to_have_attribute("d", unfiltered)

    wide = line.get_attribute("d")
    page.set_viewport_size({"width": 1000, "height": 900})
    expect(line).not_to_have_attribute("d", wide)


@pytest.mark.slow
def test_charts_are_in_utc_wherever_the_viewer_is(page, demo):
    visit(page, demo.url)
    page.locator(".js-line").first.wait_for(state="attached")
    plot = page.locator(".nsewdrag").first
    # A label needs a point near the mouse, and the line starts in the bottom left corner.
    plot.hover(position={"x": 5, "y": plot.bounding_box()["height"] - 5})
    expect(page.locator(".hoverlayer").first).to_contain_text(" 00:00 UTC")


@pytest.mark.slow
@pytest.mark.parametrize("path", ["", "jobs", "reenables?curves=owner"])
def test_no_label_of_a_chart_is_cut_off_on_a_phone(page, demo, path):
    page.set_viewport_size(PHONE)
    visit(page, f"{demo.url}/{path}")
    charts = page.get_by_test_id("stPlotlyChart")
    expect(charts.locator(".xtitle")).to_have_count(2 if path else 3)
    for chart in charts.all():
        assert chart.evaluate(LABELS_OUTSIDE_THE_CHART) == []


@pytest.mark.slow
def test_a_search_that_is_left_for_another_page_holds_there(page, demo):
    visit(page, demo.url)
    page.locator(".st-key-search input").fill("nothing_like_this")
    page.get_by_test_id("stTopNav").get_by_role("link", name="Tests").click()
    expect(page.get_by_text("No test matches")).to_be_visible()
    expect(page.get_by_text("Tests not running over time")).to_have_count(0)


def test_a_sort_covers_all_rows_and_the_csv_follows_it(demo):
    every_test = demo.api.get("/api/targets?kind=test&status=all").json()
    relapses = sorted((row["relapses"] for row in every_test), reverse=True)

    view = demo.open("tests?status=all&sort_tests=Relapses")
    downloaded = view.download().rows
    assert [int(row["relapses"]) for row in downloaded] == relapses
    assert view.names + view.click("Next").names == [row["name"] for row in downloaded[:50]]

    view.click("Descending")
    assert view.address == "tests?status=all&sort_tests=-Relapses"
    assert [int(row["relapses"]) for row in view.download().rows] == relapses[::-1]


@pytest.mark.slow
@pytest.mark.parametrize("what", ["not_running", "changes"])
def test_every_column_of_the_rows_can_be_sorted_by(demo, what):
    fields = {"Owner": "owners", "When": "at", "Times disabled": "episode"}
    address = f"rows?what={what}&platform=xpu&from={wall_clock() - 30 * DAY:%Y-%m-%d}"
    for title in demo.open(address).texts(".records th"):
        rows = demo.open(f"{address}&sort_rows={title}").download().rows
        values = [row[fields.get(title, title.lower().replace(" ", "_"))] for row in rows]
        if title in ("Relapses", "Times disabled"):
            values = [-int(value) for value in values]
        elif title == "Failure rate":
            values = [-float(value or -1) for value in values]
        elif title in ("Issue", "Issues"):
            values = [int(value.split(",")[0]) for value in values]
        assert values == sorted(values), title


def test_a_bad_link_gets_a_notice_and_other_spellings_are_understood(demo):
    view = demo.open("?platform=win&owner=nobody&from=soon&status=gone")
    assert view.text.count("matches nothing here") == 3
    assert view.address.startswith("?platform=windows&left_out=owner%3Dnobody&")
    assert view.tiles["Not running"].value == count_not_running(demo, platform="windows")


@pytest.mark.slow
def test_a_row_opens_the_tests_own_url_and_back_returns(page, demo):
    visit(page, f"{demo.url}/tests?status=partly_reenabled")
    click_first_row(page)
    expect(page).to_have_url(re.compile(r"test=test_\w+&in=Test"))
    visit(page, page.url)
    expect(page.locator(".ytick")).to_have_text(["mac", "rocm", "windows"])
    expect(page.get_by_text("now disabled on rocm")).to_be_visible()
    expect(page.get_by_text("Tensor-likes are not close")).to_be_visible()
    page.get_by_role("link", name="All tests").click()
    expect(page).to_have_url(f"{demo.url}/tests?status=partly_reenabled")


def test_a_cell_of_the_heat_map_agrees_with_the_api(demo):
    a_month_ago = f"{wall_clock() - 30 * DAY:%Y-%m-%d}"
    cell = demo.open(f"owner?to={a_month_ago}").parts(".heat td[title]")[0]
    suite, platform = re.match(r"(\w+) on (\w+)", cell.html["title"]).groups()
    assert cell.text == count_not_running(demo, suite=suite, platform=platform, to=a_month_ago)


@pytest.mark.slow
def test_back_undoes_a_sort_or_a_page_and_returns_to_both(page, demo):
    start = f"{demo.url}/tests?status=all"
    by_name = f"{start}&sort_tests=Name"
    visit(page, start)
    newest = names(page).first.inner_text()
    sort_by(page, "Name")
    expect(page).to_have_url(by_name)
    settle(page)
    page.get_by_role("button", name="Next").press("Enter")
    expect(page).to_have_url(f"{by_name}&page_tests=2")
    expect(page.get_by_text("26 to ")).to_be_visible()
    settle(page)
    second_page = names(page).all_inner_texts()
    assert second_page == sorted(second_page)

    click_first_row(page)
    expect(page.get_by_text("Each links to its evidence")).to_be_visible()
    page.go_back()
    expect(names(page)).to_have_text(second_page)
    page.go_back()
    expect(page).to_have_url(by_name)
    expect(page.get_by_text("1 to 25 of")).to_be_visible()
    page.go_back()
    expect(page).to_have_url(start)
    expect(names(page).first).to_have_text(newest)


@pytest.mark.slow
def test_a_second_back_before_the_first_is_drawn_is_not_taken_for_a_click(page, demo):
    line = SlowLine(page)
    start = f"{demo.url}/tests?status=all"
    visit(page, start)
    newest = names(page).all_inner_texts()
    sort_by(page, "Name")
    expect(names(page).first).not_to_have_text(newest[0])
    settle(page)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("26 to ")).to_be_visible()
    settle(page)

    line.hold()
    page.go_back()
    line.wait_until_holding("1 to 25 of")
    page.go_back()
    line.release()
    expect(names(page)).to_have_text(newest)
    expect(page).to_have_url(start)


@pytest.mark.slow
def test_the_first_page_and_the_default_order_leave_the_url(page, demo):
    start = f"{demo.url}/tests?status=all"
    visit(page, f"{start}&sort_tests=Name&page_tests=2")
    expect(page.get_by_role("button", name="Sort by: Name")).to_be_visible()
    page.get_by_role("button", name="Previous").click()
    expect(page).to_have_url(f"{start}&sort_tests=Name")
    expect(page.get_by_role("button", name="Previous")).to_be_disabled()
    settle(page)
    sort_by(page, "Default order")
    expect(page).to_have_url(start)


@pytest.mark.slow
def test_a_long_menu_of_pages_fits_the_window_and_gives_the_focus_back(page, demo):
    page.set_viewport_size({"width": 1280, "height": 500})
    visit(page, f"{demo.url}/tests?status=all")
    page.get_by_role("button", name="Page 1").press("Enter")
    expect(page.get_by_test_id("stMenuButtonBody")).to_be_in_viewport(ratio=1)
    page.get_by_role("menuitem", name="Page 12").press("Enter")
    expect(page.get_by_role("button", name="Page 12")).to_be_focused()


@pytest.mark.slow
def test_a_page_is_dropped_where_it_no_longer_applies(page, demo):
    start = f"{demo.url}/tests?status=all&sort_tests=Name&page_tests=2"
    visit(page, start)
    clear = page.get_by_role("link", name="Clear filters")
    expect(clear).to_have_attribute("href", "tests?sort_tests=Name")
    choose(page, "platform", "linux")
    expect(page).to_have_url(f"{demo.url}/tests?platform=linux&sort_tests=Name&status=all")
    expect(page.get_by_text("1 to 25 of")).to_be_visible()
    settle(page)
    page.go_back()
    expect(page).to_have_url(start)
    expect(page.get_by_text("26 to ")).to_be_visible()
    settle(page)
    sort_by(page, "Since")
    expect(page).to_have_url(f"{demo.url}/tests?status=all&sort_tests=Since")
    expect(page.get_by_text("1 to 25 of")).to_be_visible()
    settle(page)
    page.get_by_role("link", name="Jobs", exact=True).click()
    expect(page).to_have_url(f"{demo.url}/jobs?status=all")


def test_an_order_or_a_page_that_does_not_exist_gives_the_nearest(demo):
    assert "1 to 25 of" in demo.open("tests?status=all&sort_tests=nonsense&page_tests=-1").text
    last_page = demo.open("tests?status=all&page_tests=999")
    assert last_page.app.button("Next page_tests").disabled


def test_the_demos_rows_have_their_relapse_risk_and_a_job_has_its_results(demo):
    rows = demo.api.get("/api/targets").json()
    test = next(row for row in rows if row["verdict"] and row["relapse_risk"] is not None)
    row = demo.open(f"tests?search={test['issues'][0]}").parts("tr", test["name"])[0]
    assert f"{test['relapse_risk']:.0%} relapse risk" in row.text

    job = next(row for row in rows if row["kind"] == "job" and row["verdict"] == "flaky")
    view = demo.open(f"jobs?{urlencode({'job': job['name']})}")
    assert "flaky" in view.part("tr", "Verdict").text
    assert job["verdict_evidence"] in view.text
    assert re.search(r"passed, [1-9]\d* failed", view.texts(".ft summary")[0])


def test_triage_counts_tests_and_jobs_apart(demo):
    kinds = [row["kind"] for row in demo.api.get("/api/triage").json()["ready"]]
    by_kind = f"{kinds.count('test')} tests and {kinds.count('job')} job"
    assert by_kind in demo.open("triage?list=ready").text


def test_an_owner_and_a_job_lead_to_their_details(demo):
    owner = demo.open("owner").links(".records td a")[0]
    assert demo.open(owner.address).heading == owner.text
    job = demo.open("jobs").links(".records td a")[0]
    assert "Each links to its evidence" in demo.open(job.address).text


@pytest.mark.usefixtures("imported")
def test_changes_offers_the_lists_after_an_import(dashboard):
    listed = dashboard.open("changes").download("disabled-tests-condensed.json")
    assert "test_a (__main__.TestA)" in listed.text


def test_changes_asks_for_one_repository_before_it_offers_the_lists(dashboard, tracker, github):
    github.disable("test_a")
    github.disable("test_b", repo="made/up")
    tracker.configure(repos=["pytorch/pytorch", "made/up"])
    tracker.sync()
    view = dashboard.open("changes")
    assert "needs a single repository" in view.text
    view.choose("repo", "made/up")
    assert "test_b (__main__.TestA)" in view.download("disabled-tests-condensed.json").text


def test_downloads(demo):
    rows = demo.open("tests?platform=xpu&status=not_running").download().rows
    assert str(len(rows)) == count_not_running(demo, platform="xpu")
    served = demo.api.get("/api/lists/unstable-jobs.json").text
    assert demo.open("changes").download("unstable-jobs.json").text == served != "{}"


@pytest.mark.slow
def test_a_download_reaches_the_browser(page, demo):
    buttons = {"tests?platform=xpu": "Download CSV", "changes": "unstable-jobs.json"}
    for address, label in buttons.items():
        visit(page, f"{demo.url}/{address}")
        if address == "changes":
            page.get_by_text("CI's lists at both dates").click()
        with page.expect_download() as started:
            page.get_by_role("button", name=label).last.click()
        expected = demo.open(address).download(label)
        assert started.value.suggested_filename == expected.name
        assert started.value.path().read_bytes().decode() == expected.text


@pytest.mark.slow
def test_a_download_has_the_rows_of_a_search_that_was_typed_without_enter(page, demo):
    visit(page, f"{demo.url}/tests")
    page.locator(".st-key-search input").fill("test_barrier")
    for _ in range(2):
        with page.expect_download() as started:
            page.get_by_role("button", name="Download CSV").click()
        expect(names(page)).to_have_text(["test_barrier"])
        assert started.value.path().read_text().count("\n") == 2
        assert ",test_barrier," in started.value.path().read_text()


def test_a_title_can_be_checked_before_filing(demo):
    view = demo.open("audit").fill("Title", "DISABLED TestQ.test_q").click("Check")
    assert "DISABLED test_q (__main__.TestQ)" in view.text


@pytest.mark.slow
def test_the_digest_preview_comes_with_the_toml_that_subscribes_to_it(page, demo):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(page, f"{demo.url}/digests?platform=rocm&owner=inductor")
    page.get_by_role("tab", name="Preview and subscribe").click()
    preview = page.get_by_role("tabpanel", name="Preview and subscribe").frame_locator("iframe")
    expect(preview.get_by_role("heading", name="preview:")).to_be_visible()

    visit(page, f"{page.url}&only=true&assignee=none")
    page.get_by_role("button", name="Copy", exact=True).click()
    (entry,) = tomllib.loads(page.evaluate("navigator.clipboard.readText()"))["digests"]
    subscription = Subscription(**entry)
    assert subscription.owners == ("module: inductor",)
    assert subscription.assignees == ("none",)
    assert subscription.only is True


@pytest.fixture
def hostile(cli, github):
    """The addresses that show made-up issues whose text is markup, a formula or very long."""
    long = "test_" + "x" * 200
    error = f"Platforms: linux\nSample error message\n```\nError: {EVIL}\n```"
    github.add(
        f"DISABLED {long} (pkg.<locals>.TestA)", error, at=day(99), labels=[f"module: {EVIL}"]
    )
    github.add(f"DISABLED {long} (__main__.TestA)", error, at=day(99), labels=[f"module: {EVIL}"])
    github.add(f"UNSTABLE =1+1 {EVIL} / b", at=day(99))
    github.add("DISABLED =cmd.x (__main__.TestA)", at=day(99))
    cli("sync")
    return [
        *PAGES,
        "reenables?curves=owner",
        "rows?" + urlencode({"group": f"owner:module: {EVIL}"}),
        f"tests?test={long}&in=TestA",
    ]


def test_hostile_text_stays_text(dashboard, hostile):
    for address in hostile:
        view = dashboard.open(address)
        assert view.parts('img[src="x"], a[href^="//e.test"]') == [], address
    assert f"module: {EVIL}" in view.text
    assert ",'=cmd.x," in dashboard.open("tests").download().text


@pytest.mark.slow
def test_hostile_text_runs_no_script_and_breaks_no_layout(page, dashboard, hostile):
    page.set_viewport_size({"width": 820, "height": 1100})
    for address in hostile:
        visit(page, f"{dashboard.url}/{address}")
        expect(page.locator(".stPlotlyChart:not(:has(svg))")).to_have_count(0)
        assert page.locator('img[src="x"], a[href^="//e.test"], .katex').count() == 0
        assert page.evaluate("window.hit") is None
        # A chart is briefly too wide, until it has measured its place.
        main = page.get_by_test_id("stMain").element_handle()
        page.wait_for_function("main => main.scrollWidth <= main.clientWidth", arg=main)
    expect(page.get_by_text(f"module: {EVIL}", exact=True).last).to_be_visible()
    visit(page, f"{dashboard.url}/jobs")
    expect(page.locator(".ytick").first).to_contain_text('=1+1 <img src=x onerror="')


@pytest.mark.slow
def test_an_empty_database_says_why_and_fills_in_by_itself(page, cli, github):
    github.disable("test_a")
    streamlit = [sys.executable, "-m", "streamlit", "run", "app.py"]
    with serving(command=streamlit, port_flag="--server.port", cwd=ROOT) as url:
        visit(page, url)
        expect(page.get_by_text("flaky-tracker demo")).to_be_visible()
        cli("sync")
        expect(tile(page, "Not running")).to_have_text("1")


def test_streamlit_run_has_the_same_safe_options_as_serve():
    sections = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())
    written = {f"{name}.{key}": value for name in sections for key, value in sections[name].items()}
    assert written.pop("server.address") == "127.0.0.1"
    assert written["browser.gatherUsageStats"] is False
    assert str(ROOT / written.pop("theme.base")) == OPTIONS["theme.base"]
    assert written.items() <= OPTIONS.items()


def test_with_no_network_it_says_why(dashboard, cli):
    assert cli("sync").code == 1
    view = dashboard.open()
    assert "Cannot reach GitHub" in view.text
    assert "flaky-tracker demo" in view.text


@pytest.mark.slow
def test_the_first_sync_shows_progress_and_the_lists_wait_for_it(page, github):
    for n in range(150):
        github.disable(f"test_{n}")
    go_on = threading.Event()

    def hold_the_second_page(body):
        if "query Scan" in body["query"] and body["variables"]["after"]:
            go_on.wait(25)

    github.on_request = hold_the_second_page
    with serving("serve") as url:
        visit(page, url)
        expect(page.get_by_text("looked through 100 of 150 issues")).to_be_visible()
        page.get_by_test_id("stTopNav").get_by_role("link", name="Changes").click()
        page.get_by_text("CI's lists at both dates").click()
        expect(page.get_by_text("the lists could be incomplete")).to_be_visible()
        expect(page.get_by_role("button", name="disabled-jobs.json")).to_have_count(0)

        go_on.set()
        expect(page.get_by_text("has not finished")).to_have_count(0)
        expect(page.get_by_role("button", name="disabled-jobs.json")).to_have_count(2)
        page.get_by_role("link", name="Overview").click()
        expect(tile(page, "Not running")).to_have_text("150")


def test_stale_data_warns_on_every_page(dashboard, tracker, github):
    github.disable("test_a")
    tracker.sync()
    for path in ("", "audit", "status"):
        assert "The data is stale" in dashboard.open(path).text


def test_each_pasted_form_gets_a_sentence_that_names_its_issue(dashboard, tracker, github):
    github.disable("test_view", "rocm", suite="TestView", number=7)
    github.disable("test_view", "mac", suite="TestViewCUDA", number=8).close(day(1))
    github.add("DISABLED pull / linux / test", number=9)
    tracker.sync()
    forms = {
        "test/test_ops.py::TestViewCUDA::test_view_cuda_float32": "Skipped on rocm by #7",
        "test_view_cuda_float32": "Skipped on rocm by #7",
        "TestViewCUDA.test_view": "Skipped on rocm by #7",
        "test_view (__main__.TestViewCPU)": "Skipped on rocm by #7",
        "DISABLED test_view (__main__.TestView)": "Skipped on rocm by #7",
        "pull / linux / test (default, 1, 3, big)": "Disabled by #9",
        "https://github.com/pytorch/pytorch/issues/7": "Skipped on rocm by #7",
    }
    view = dashboard.open("tests")
    for text, sentence in forms.items():
        assert view.fill("Search", "").texts(".answer") == []
        assert sentence in view.fill("Search", text).texts(".answer")[0]
    rows = dashboard.api.get("/api/targets?search=TestViewCPU.test_view").json()
    assert [row["issues"] for row in rows] == [[7]]

    view = dashboard.open("tests?test=test_view&in=TestViewCUDA")
    assert "Skipped on rocm by #7" in view.part(".answer").text
    assert "re-enabled" not in view.text.lower()


def test_the_headline_has_both_its_parts(demo):
    total = int(count_not_running(demo))
    in_source = int(count_not_running(demo, status="skipped_in_source"))
    overview = demo.open()
    assert wording.total(by_issue=total - in_source, in_source=in_source) in overview.text
    assert (
        overview.follow(f"{in_source} in source").heading == f"{in_source} tests skipped in source"
    )
    assert demo.open("tests?status=not_running").heading == f"{total} tests"


def test_a_search_under_a_platform_filter_has_one_answer(demo):
    view = demo.open("tests?platform=mac&search=test_resume_svd_int64")
    is_skipped = "Not skipped on mac" not in view.part(".answer").text
    assert view.names == (["test_resume_svd_int64"] if is_skipped else [])


def test_a_search_for_a_skipped_test_warns_and_its_page_links_the_commit(demo):
    row = demo.api.get("/api/targets?status=skipped_in_source").json()[0]
    assert "still not running" in demo.open(f"tests?search={row['issues'][0]}").text
    view = demo.open(f"tests?test={row['name']}&in={row['suite']}")
    assert re.search("/commit/[0-9a-f]{40}$", view.link(row["skip"]))


def test_the_demo_has_a_missing_test_and_says_who_stayed(demo):
    assert "The test is not in its file" in demo.open("audit").text
    assert "ended in another disable" in demo.open("reenables").text


def test_a_page_says_once_that_the_source_was_not_read(dashboard, tracker, github):
    github.disable("test_a").close(day(99))
    tracker.sync(day(100))
    for address in ("", "owner", "reenables", "changes", "tests?status=reenabled"):
        text = " ".join(dashboard.open(address).texts("p, .ft"))
        assert re.findall(r"\w+ source", text) == ["the source"], address


@pytest.mark.slow
def test_the_status_page_follows_collect(page, dashboard, tracker, github):
    github.disable("test_a").close(day(99))
    tracker.sync(day(100))
    visit(page, f"{dashboard.url}/status")
    with tracker.db.write() as connection:
        failure = {"state": "failed", "message": "No git here.", "attempted_at": day(100)}
        collections.update(connection, repos.find(connection, REPO), "source", **failure)
    expect(page.get_by_text("No git here.")).to_be_visible()
