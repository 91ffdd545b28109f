"""The Changes page, and the links of a digest that lead to it."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import settle, visit
from tests.dashboard.support import Part
from tests.digest.test_digests import made, message, tick
from tests.digest.test_skips import collect, skip
from tests.fakes.issues import day
from tests.released import database
from tracker.filters import Filter
from tracker.times import iso

PUBLIC_URL = "https://flaky.example.org"


@pytest.fixture
def site(dashboard, tracker, github):
    """A dashboard whose first digest, of day 98 to day 105, is a month old."""
    for number in range(11):
        github.disable(f"test_new_{number:02}", "mac", at=day(99, hours=9 * number))
    for number in range(10):
        back = github.disable(f"test_back_{number}", "mac", at=day(10 + number))
        back.close(day(99, hours=9 * number + 1))
        if number < 2:
            back.reopen(day(104, hours=-number))
    for number in range(25):
        github.disable(f"test_wave_{number:02}", "mac", at=day(104, hours=5, minutes=number))
    github.disable("test_elsewhere", "windows", at=day(100))
    github.disable("test_later", "mac", at=day(120))
    github.add("UNSTABLE pull / linux / test", at=day(100))
    github.add("DISABLED test_ignored(__main__.TestA)", "Platforms: mac", at=day(50))

    tracker.configure(
        public_url=PUBLIC_URL, digests=[{"name": "mac", "platforms": ["mac"], "folder": "out"}]
    )
    for at in (day(98, hours=1), day(105), day(135)):
        tick(tracker, at)
    return dashboard


def counted_links(links):
    """The address of each link whose text has a number, with that number."""
    counts = {}
    for link in links:
        number = re.search(r"(?:^|: )(\d+)(?: |$)", link.text)
        if number:
            counts[link.address] = int(number[1])
    return counts


def count_rows(view):
    return len(view.parts(".ft li"))


def links_of_digest(html):
    return counted_links(Part(html).links("a[href*='/changes']"))


def test_each_link_of_a_digest_leads_to_its_rows(site, tracker, cli):
    sent = links_of_digest(made(tracker)[0].html)
    assert sorted(sent.values()) == [2, 8, 36, 38]
    assert all("digest=1&" in address for address in sent)

    period = ["--from", day(99, hours=1).isoformat(), "--to", day(105).isoformat()]
    with Path("tracker.toml").open("w") as settings:
        settings.write(f'public_url = "{PUBLIC_URL}"\n')
    preview = cli("digest", "preview", *period, "--format", "html").out
    previewed = links_of_digest(preview)
    assert sorted(previewed.values()) == [1, 1, 2, 8, 36, 39]

    for address, count in (sent | previewed).items():
        assert count_rows(site.open(address)) == count, address


def test_the_page_has_every_change_or_the_net_difference_that_compare_gives(site, cli):
    start, end = f"{day(98):%Y-%m-%d}", f"{day(105):%Y-%m-%d}"
    view = site.open(f"changes?from={start}&to={end}")
    assert "Tests not running: 10 at the start, and 39 at the end." in view.text
    assert view.texts(".chips") == [
        "Tests: 37 disabled 2 disabled again 10 re-enabled",
        "Jobs: 1 disabled or marked unstable",
    ]
    assert len(view.download().rows) == 50

    view.click("Net difference")
    assert view.texts(".chips")[0] == "Tests: 37 disabled 8 re-enabled"
    assert view.download().name == f"differences-{start}-to-{end}.csv"
    assert view.download().text == cli("compare", start, end, "--format", "csv").out

    listed = view.download("disabled-tests-condensed.json")
    assert listed.name == f"disabled-tests-condensed-{end}.json"
    assert len(json.loads(listed.text)) == 39
    assert "To is 2030-01-01, but the data ends at" in site.open("changes?to=2030-01-01").text


def test_a_change_of_platforms_has_its_own_date(dashboard, tracker, github):
    github.disable("test_a", "rocm", at=day(1)).edit(day(95), body="Platforms: rocm, mac")
    tracker.sync(day(100))
    for address in ("changes", "changes?show=net", "changes?section=platform_changes"):
        (row,) = dashboard.open(address).download().rows
        assert row["at"] == iso(day(95))


def test_a_sent_digests_totals_keep_their_rows_when_the_past_changes(dashboard, tracker, github):
    nn = {"labels": ["module: nn"]}
    github.disable("test_skipped", at=day(1), **nn).close(day(5))
    github.disable("test_stays", at=day(10), **nn)
    github.disable("test_this_morning", at=day(105, hours=-2), **nn)
    handed_over = github.disable("test_handed_over", at=day(20), **nn)
    handed_over.then("labeled", day(120), labels=["module: fx"])
    github.add("UNSTABLE pull / linux / test", at=day(100), **nn)
    tracker.configure(
        public_url=PUBLIC_URL, digests=[{"name": "nn", "owners": ["nn"], "folder": "out"}]
    )
    tick(tracker, day(98, hours=1))
    collect(tracker, skip(day(5)))
    tick(tracker, day(105))
    tick(tracker, day(135))
    by_issue = ["test_stays", "test_handed_over", "test_this_morning"]
    names_by_section = {
        "not_running": [*by_issue, "test_skipped"],
        "by_issue": by_issue,
        "in_source": ["test_skipped"],
        "jobs_off": ["pull / linux / test"],
    }

    links = links_of_digest(made(tracker)[0].html)
    for section, names in names_by_section.items():
        address = f"{PUBLIC_URL}/changes?digest=1&section={section}"
        view = dashboard.open(address)
        assert count_rows(view) == links[address]
        assert [row["name"] for row in view.download().rows] == names

    # Today's data no longer has the test that was handed over, even for that instant.
    end = f"to={day(105):%Y-%m-%d}&end={iso(day(105))}"
    assert count_rows(dashboard.open(f"changes?owner=module:+nn&{end}&section=by_issue")) == 2


@pytest.mark.slow
def test_dates_reach_the_url_when_the_page_is_opened_from_the_menu(page, site):
    visit(page, site.url)
    page.get_by_role("link", name="Changes", exact=True).click()
    expect(page.get_by_role("heading", name="Changes", exact=True)).to_be_visible()
    settle(page)
    page.get_by_role("spinbutton", name="year, From").click()
    page.keyboard.type("20260405")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{site.url}/changes?from=2026-04-05")
    page.reload()
    expect(page.get_by_text("From 2026-04-05 00:00 UTC")).to_be_visible()


@pytest.mark.slow
def test_the_menu_leads_from_a_digests_rows_to_all_changes(page, site):
    visit(page, f"{site.url}/changes?digest=1&section=new")
    page.get_by_role("link", name="Changes", exact=True).click()
    expect(page).to_have_url(f"{site.url}/changes")


def test_what_a_view_cannot_show_is_said(site):
    view = site.open("changes?digest=1&section=new&platform=windows")
    assert "Not applied here: Platform." in view.text
    rows = view.download().rows
    assert len(rows) == 36
    assert rows[0]["name"] == "test_new_00"

    for unknown in ("99", "9" * 30):
        assert "No stored digest has this id." in site.open(f"changes?digest={unknown}").text

    view = site.open("?status=reenabled")
    assert "narrows just the list" in view.text
    assert view.link("40 tests disabled")


def test_the_digests_that_the_release_stored_open(dashboard):
    database.install()
    stored = database.read_tables()["digests"]
    with_news = [row for row in stored if row["facts"]["new"]]
    assert with_news

    for row in with_news:
        view = dashboard.open(f"changes?digest={row['id']}&section=new")
        assert count_rows(view) == len(row["facts"]["new"])

    view = dashboard.open(f"changes?digest={stored[0]['id']}&section=not_running")
    assert "stored without the rows of its totals" in view.text


@pytest.mark.parametrize(("owners", "has_link"), [(["nn"], True), (["nn", "fx"], False)])
def test_a_digest_of_one_owner_links_to_that_owners_view(tracker, github, owners, has_link):
    github.disable("test_a", "mac", at=day(100), labels=["module: nn"])
    tracker.sync(day(105))

    digest = message(tracker, day(98), Filter(owners=tuple(owners), platforms=("mac",)))

    for form in (digest.text, digest.markdown, digest.html, str(digest.slack)):
        address = f"{PUBLIC_URL}/owner?platform=mac&owner=nn"
        assert (address in form.replace("&amp;", "&")) is has_link
