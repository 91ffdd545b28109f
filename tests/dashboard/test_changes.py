"""Each number of a digest and of the Overview leads to exactly its rows."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import serving, settle
from tests.dashboard.support import visit
from tests.digest.test_digests import made, message, tick
from tests.digest.test_skips import collect, skip
from tests.fakes.issues import day
from tests.released import database
from tracker.reports.query.filter import Filter
from tracker.times import iso

pytestmark = pytest.mark.xdist_group("browser")
expect.set_options(timeout=40_000)

PUBLIC_URL = "https://flaky.example.org"


@pytest.fixture
def site(tracker, github):
    """A server whose first digest, of day 98 to day 105, is a month old."""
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
    with serving("serve", "--no-jobs") as url:
        yield url


def counted_links(links):
    """The address of each link whose text has a number, with that number."""
    counts = {}
    for link in links.all():
        number = re.search(r"(?:^|and |: )(\d+) ", link.inner_text())
        if number:
            counts[link.evaluate("link => link.href")] = int(number[1])
    return counts


def expect_rows(page, count):
    if "/changes" in page.url or "/audit" in page.url:
        expect(page.locator(".ft li")).to_have_count(count)
    elif "/tests" in page.url and count:
        # The table has pages, and its CSV has them all.
        assert len(downloaded_rows(page)) == count
    else:
        expect(page.locator("tbody tr")).to_have_count(count)


def downloaded_rows(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download CSV").click()
    return list(csv.DictReader(Path(started.value.path()).read_text().splitlines()))


def links_of_digest(page, html, site):
    page.set_content(html.replace(PUBLIC_URL, site).replace("cid:", "data:"))
    return counted_links(page.locator("a[href*='/changes']"))


def test_each_link_of_a_digest_and_of_the_overview_leads_to_its_rows(page, site, tracker, cli):
    sent = links_of_digest(page, made(tracker)[0].html, site)
    assert sorted(sent.values()) == [2, 4, 25, 38, 38]
    assert all("digest=1&" in address for address in sent)

    period = ["--from", day(99, hours=1).isoformat(), "--to", day(105).isoformat()]
    with Path("tracker.toml").open("w") as settings:
        settings.write(f'public_url = "{PUBLIC_URL}"\n')
    preview = cli("digest", "preview", *period, "--format", "html").out
    previewed = links_of_digest(page, preview, site)
    assert sorted(previewed.values()) == [1, 1, 4, 25, 39, 39]

    to = f"to={day(105):%Y-%m-%d}"
    visit(page, f"{site}/?{to}")
    expect(page.get_by_role("link", name="Compare two dates")).to_be_visible()
    overview = counted_links(page.locator(".ft a:not([href^=http])"))
    assert len(overview) >= 7
    assert all(to in address for address in overview)
    for tile in page.get_by_test_id("stMetric").all():
        address = tile.locator("a").evaluate("link => link.href")
        assert overview[address] == int(tile.get_by_test_id("stMetricValue").inner_text())

    for address, count in (sent | previewed | overview).items():
        visit(page, address)
        expect_rows(page, min(count, 10) if "/audit" in address else count)


def test_a_sent_digests_totals_keep_their_rows_when_the_past_changes(page, tracker, github):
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

    with serving("serve", "--no-jobs") as url:
        links = links_of_digest(page, made(tracker)[0].html, url)
        assert len(links) == len(names_by_section)
        for address, count in links.items():
            visit(page, address)
            expect_rows(page, count)
            names = [row["name"] for row in downloaded_rows(page)]
            assert names == names_by_section[address.rpartition("section=")[2]]

        # Today's data no longer has the test that was handed over, even for that instant.
        end = f"to={day(105):%Y-%m-%d}&end={iso(day(105))}"
        visit(page, f"{url}/changes?owner=module:+nn&{end}&section=by_issue")
        expect_rows(page, 2)


def test_a_bar_leads_to_its_rows_and_one_back_undoes_each_step(page, site):
    visit(page, f"{site}/?platform=mac")
    bars = page.locator(".st-key-flow .barlayer .trace").first.locator(".point")
    expect(bars.first).to_be_attached()
    tallest = max(bars.all(), key=lambda bar: bar.bounding_box()["height"])
    tallest.click(force=True)
    expect(page.get_by_role("heading", name="Newly disabled: 36 episodes")).to_be_visible()
    expect_rows(page, 36)
    page.go_back()
    expect(page).to_have_url(f"{site}/?platform=mac")

    for name, arrival in (("By platform", "lines overlap"), ("See the fixes", "Check a title")):
        page.get_by_role("link", name=name).click()
        expect(page.get_by_text(arrival)).to_be_visible()
        page.go_back()
        expect(page).to_have_url(f"{site}/?platform=mac")
        settle(page)


def test_what_a_view_cannot_show_is_said(page, site):
    visit(page, f"{site}/changes?digest=1&section=new&platform=windows")
    expect(page.get_by_text("these filters are not applied: platform.")).to_be_visible()
    rows = downloaded_rows(page)
    assert len(rows) == 36
    assert rows[0]["name"] == "test_new_00"

    for unknown in ("99", "9" * 30):
        visit(page, f"{site}/changes?digest={unknown}")
        expect(page.get_by_text("No stored digest has this id.")).to_be_visible()

    visit(page, f"{site}/?status=reenabled")
    expect(page.get_by_text("narrows just the list at the bottom")).to_be_visible()
    expect(page.get_by_role("link", name="40 tests not running").first).to_be_visible()


def test_the_digests_that_the_release_stored_open(page):
    database.install()
    stored = database.read_tables()["digests"]
    with_news = [row for row in stored if row["facts"]["new"]]
    assert with_news

    with serving("serve", "--no-jobs") as url:
        for row in with_news:
            visit(page, f"{url}/changes?digest={row['id']}&section=new")
            expect_rows(page, len(row["facts"]["new"]))

        visit(page, f"{url}/changes?digest={stored[0]['id']}&section=not_running")
        expect(page.get_by_text("stored without the rows of its totals")).to_be_visible()


@pytest.mark.parametrize(("owners", "has_link"), [(["nn"], True), (["nn", "fx"], False)])
def test_a_digest_of_one_owner_links_to_that_owners_view(tracker, github, owners, has_link):
    github.disable("test_a", "mac", at=day(100), labels=["module: nn"])
    tracker.sync(day(105))

    digest = message(tracker, day(98), Filter(owners=tuple(owners), platforms=("mac",)))

    for form in (digest.text, digest.markdown, digest.html, str(digest.slack)):
        address = f"{PUBLIC_URL}/owner?platform=mac&owner=nn"
        assert (address in form.replace("&amp;", "&")) is has_link
