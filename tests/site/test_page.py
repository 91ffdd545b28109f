"""The published page in Chromium, served from a sub-path."""

import io
import json
from pathlib import Path

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.digest.test_digests import tick
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved

SITE = Path("www/some/project")
HOSTILE = "</pre></script><img src=/lure onerror=alert()>\"'{{lure}}"
ROWS = "tbody tr:visible"


@pytest.fixture
def small_site(tracker, github, cli):
    github.disable("test_a", "linux")
    github.disable("test_b", "rocm", suite="TestB")
    github.add("UNSTABLE pull / linux-test / test (default)")
    tracker.sync()
    assert cli("publish", SITE).code == 0


@pytest.mark.slow
@pytest.mark.usefixtures("filled_demo")
def test_each_number_is_the_commands_and_leads_to_its_rows(cli, page, url):
    cli("--demo", "publish", SITE)
    options = ["--repo", "made-up/demo", "--format", "json"]
    triage = cli("--demo", "triage", *options).json
    today = cli("--demo", "trend", *options).json[-1]
    jobs = cli("--demo", "list", "--status", "unstable", "--kind", "job", *options).json

    page.goto(url)

    expect(page.get_by_text("Made-up sample data")).to_be_visible()
    expect(page.locator(".tile strong").first).to_have_text(str(today["not_running"]))
    assert json.loads((SITE / "badge.json").read_text())["message"] == str(today["not_running"])
    counts = {
        "by-issue": today["count"],
        "in-source": today["in_source"],
        "unstable-jobs": len(jobs),
        "ready": len(triage["ready"]),
    }
    for anchor, count in counts.items():
        tile = page.locator(f".tile[href='#{anchor}']")
        expect(tile.locator("strong")).to_have_text(str(count))
        tile.click()
        rows = page.locator(f"#{anchor}").locator("tbody tr, li")
        expect(rows).to_have_count(count)
        expect(rows.first).to_be_in_viewport()
    for name in ("narrow", "not_run", "causes", "candidates"):
        expect(page.locator(f"#{name} li")).to_have_count(len(triage[name]))
    expect(page.locator("#narrow pre").first).to_have_text(triage["narrow"][0]["action"])
    expect(page.locator("#todos b")).to_have_text([todo["title"] for todo in triage["today"]])
    latest = f"({today['count']} by issue, {today['in_source']} in source)"
    expect(page.get_by_role("img", name=latest)).to_be_visible()
    assert page.asked == [url]

    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    links = page.locator("a:not([href^='https:'])").evaluate_all("all => all.map(a => a.href)")
    for link in links:
        assert link.startswith(url)
        assert httpx.get(link).is_success

    important = page.get_by_role("link", name="high-priority")
    count = int(important.inner_text().split()[2])
    important.click()
    expect(page.locator(ROWS)).to_have_count(count)


@pytest.mark.usefixtures("small_site")
def test_what_is_not_known_is_not_shown_as_zero(page, url):
    page.goto(url)

    expect(page.locator(".tile strong")).to_have_text(["2", "1", "unknown"])
    expect(page.get_by_text("Skips in the source code were not checked")).to_have_count(1)
    expect(page.get_by_text("The data is as of 2026-06-10 09:00 UTC")).to_be_visible()


@pytest.mark.usefixtures("small_site")
def test_searching_by_keyboard_from_a_file(page):
    page.goto((SITE / "index.html").resolve().as_uri())
    box = page.get_by_role("searchbox")

    box.press_sequentially("ROCM _b")
    expect(page.locator(ROWS)).to_contain_text(["test_b"])
    expect(page.get_by_role("status")).to_have_text("1 match on rocm")
    box.press("Enter")
    page.reload()
    expect(page.locator(ROWS)).to_have_count(1)

    box.fill("DISABLED test_a (__main__.TestA)")
    expect(page.get_by_role("status")).to_have_text("1 match")
    box.fill("test/test_nn.py::TestA::test_a[1]")
    expect(page.get_by_role("status")).to_have_text("1 match")
    box.fill("nothing-like-it")
    expect(page.get_by_role("status")).to_have_text("0 matches")

    page.get_by_role("link", name="2 tests disabled").press("Enter")
    expect(page.locator(ROWS)).to_have_count(3)
    page.go_back()
    expect(box).to_have_value("nothing-like-it")
    expect(page.locator(ROWS)).to_have_count(0)


@pytest.mark.usefixtures("small_site")
def test_the_rows_and_the_dark_theme_need_no_javascript(browser, url):
    with browser.new_context(java_script_enabled=False, color_scheme="dark") as context:
        page = context.new_page()
        page.goto(url)

        expect(page.locator(ROWS)).to_have_count(3)
        expect(page.get_by_role("searchbox")).to_be_hidden()
        expect(page.locator("body")).to_have_css("background-color", "rgb(17, 21, 28)")
        chart = Image.open(io.BytesIO(page.locator(".chart").screenshot()))
        assert chart.convert("RGB").getpixel((2, 2)) == pytest.approx((17, 21, 28), abs=2)


@pytest.mark.usefixtures("small_site")
def test_the_chart_is_shown_near_the_size_that_it_was_drawn_for(page, url):
    for width in (360, 800, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(url)

        pixels, shown = page.locator(".chart").evaluate("img => [img.naturalWidth, img.width]")
        assert 0.9 < shown / (pixels / 2) < 1.4, width


@pytest.mark.usefixtures("small_site")
def test_the_policy_stops_a_request_even_to_its_own_host(browser, url):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(url)

        assert page.evaluate("fetch('badge.json').then(() => 'sent', () => 'stopped')") == "stopped"


def test_an_untrusted_users_text_stays_text(tracker, github, cli, page, url, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", "acme/kiln")
    Path("tracker.toml").write_text('[repo."acme/kiln"]\npublish_errors = true')
    tracker.configure()
    details = {"repo": "acme/kiln", "at": day(99), "labels": [f"module: {HOSTILE}"]}
    names = [f"test_{letter}[{HOSTILE}]" for letter in "abc"]
    github.add(f"DISABLED tests/test_x.py::{names[0]}", **details)
    github.add(f"DISABLED tests/test_x.py::{names[1]}", **details)
    github.add(f"UNSTABLE ci / {HOSTILE}", **details)
    tick(tracker, day(98, hours=1))
    tick(tracker, day(105))
    error = f"ValueError: {HOSTILE}"
    cases = [attempts(name, 1, 1, classname="tests.test_x", error=error) for name in names]
    cli("import-results", saved(*cases, at=day(104)))
    cli("publish", SITE)

    page.goto(url)
    expect(page.locator("#by-issue td b")).to_have_text(names[:2])
    expect(page.locator("#by-issue td:nth-child(4)").first).to_contain_text(HOSTILE)
    expect(page.locator("#unstable-jobs td b")).to_contain_text("onerror=alert()")
    expect(page.locator("#causes b")).to_contain_text(error)
    expect(page.locator("#candidates pre").last).to_contain_text(error)
    expect(page.locator("img")).to_have_count(1)  # the chart

    page.get_by_role("link", name="All digests").click()
    page.get_by_role("link", name="2026-06-15").click()
    expect(page.get_by_role("link", name=names[0]).first).to_be_visible()
    expect(page.locator("img")).to_have_count(1)  # its chart
    page.get_by_role("link", name="Overview").click()

    expect(page.locator("h1")).to_have_text("acme/kiln")
    pages = ["", "digests/index.html", "digests/2026-06-15-1.html", "index.html"]
    assert page.asked == [url + name for name in pages]


def test_an_issue_that_the_plugin_ignores_is_marked(tracker, github, cli, page, url, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", "acme/kiln")
    tracker.configure()
    details = {"repo": "acme/kiln", "at": day(97)}
    github.add("DISABLED tests/test_x.py::test_ours", author="member", **details)
    github.add(
        "DISABLED tests/test_x.py::test_theirs", author="outsider", association="NONE", **details
    )
    tracker.sync()
    cli("publish", SITE)

    page.goto(url)
    expect(page.locator(ROWS)).to_have_count(2)
    page.get_by_role("link", name="1 open issue").click()

    expect(page.locator(ROWS)).to_have_count(1)
    expect(page.locator(ROWS)).to_contain_text("test_theirs")
    expect(page.locator(ROWS)).to_contain_text("The plugin ignores #2")
    assert "test_theirs" not in (SITE / "quarantine.json").read_text()
