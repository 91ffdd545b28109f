"""A failure of the tracker's own work shows on Status, and in a banner on every page."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import trustme
from playwright.sync_api import expect

from jobs.digest import check_subscriptions
from tests.browser import visit
from tests.dashboard.support import Dashboard
from tests.digest.test_delivery import use_smtp
from tests.digest.test_digests import subscribe
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.fakes.mail import mail_server
from tracker.settings import load_settings
from tracker.store import collections, repos
from tracker.times import WEEK, wall_clock

ALL_WELL = "nothing is failing"
ANN = "ann@example.org"
MAILED = f'[[digests]]\nname = "mailed"\nemail = "{ANN}"\n'


@pytest.fixture
def synced(tracker, github):
    """Data that is current by this machine's clock."""
    github.disable("test_a", "rocm", labels=["module: nn"])
    tracker.sync(wall_clock())


@pytest.fixture
def mailbox(synced, monkeypatch):
    Path("tracker.toml").write_text(MAILED)
    with mail_server() as box:
        use_smtp(monkeypatch, f"smtp://127.0.0.1:{box.port}")
        yield box


def banners(view):
    return " ".join(each.value for each in [*view.app.error, *view.app.warning]).replace("\\", "")


@pytest.mark.filterwarnings("ignore:.*login_data")
def test_a_wrong_password_shows_on_status_and_on_every_page(synced, dashboard, cli, monkeypatch):
    Path("tracker.toml").write_text(MAILED)
    assert ALL_WELL in dashboard.open("status").text
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(Path("ca.pem").absolute()))

    with mail_server("smtp+starttls", authority.issue_cert("127.0.0.1")) as box:
        use_smtp(monkeypatch, f"smtp+starttls://bot:wrong-word@127.0.0.1:{box.port}")
        assert cli("digest", "send", "mailed").code == 1

    status = dashboard.open("status")
    assert ALL_WELL not in status.text
    assert "The server refused the login" in status.text
    assert "wrong-word" not in status.text
    for view in (status, dashboard.open("audit")):
        assert f"Digests not delivered: mailed of {wall_clock():%Y-%m-%d} to {ANN}" in banners(view)


def test_a_refused_digest_is_named_until_it_arrives_itself(mailbox, dashboard, cli):
    mailbox.refusals = {ANN: "550 Mailbox full"}
    cli("digest", "send", "mailed")
    mailbox.refusals = {}
    cli("digest", "send", "mailed")

    view = dashboard.open("digests")
    assert banners(view).count(ANN) == 1
    assert "Only digest retry will try it again" in view.part(".ft li", "Mailbox full").text

    cli("digest", "retry")
    assert banners(view.run()) == ""


def test_a_greylisted_digest_will_be_retried(mailbox, dashboard, cli):
    mailbox.deferred_step = "RCPT"
    said = cli("digest", "send", "mailed").err
    view = dashboard.open("digests")

    for text in (said, view.text):
        assert "(451 Greylisted). It will be retried." in " ".join(text.split())
        assert "Check the address" not in text
    assert not view.app.error


def test_a_digest_that_no_worker_made_is_missed(tracker, github):
    github.disable("test_a")
    subscribe(tracker)
    tracker.sync(wall_clock())

    with Dashboard(tracker.runtime.settings) as dashboard:
        for path in ("digests", "status"):
            view = dashboard.open(path)
            assert f"Missed. It was due {day(105):%a %Y-%m-%d %H:%M} UTC" in view.text
            assert "Missed digests: all, due" in banners(view)
            assert ALL_WELL not in view.text


def test_a_digest_that_no_worker_has_ever_seen_is_missed_too(synced, dashboard):
    assert "no worker has started it yet" in dashboard.open("digests").text

    dashboard.site = replace(dashboard.site, started_at=wall_clock() - 2 * WEEK)

    view = dashboard.open("digests")
    assert "Missed" in view.text
    assert banners(view) == ""  # nobody is waiting for the default digest


def test_a_failed_collect_shows_on_every_page(synced, dashboard, tracker):
    with tracker.db.write() as connection:
        failure = {"state": "failed", "message": "No git here.", "attempted_at": day(100)}
        collections.update(connection, repos.find(connection, REPO), "source", **failure)

    assert "could not be read" in banners(dashboard.open("audit"))
    assert ALL_WELL not in dashboard.open("status").text


@pytest.mark.slow
def test_an_open_status_page_shows_each_new_failure(synced, page, dashboard, cli, monkeypatch):
    visit(page, f"{dashboard.url}/status")
    monkeypatch.setenv("GITHUB_TOKEN", "revoked")
    for failures in (1, 2, 3):
        assert cli("sync").code == 1
        expect(page.locator('td[data-label="Error"]')).to_have_count(failures)


@pytest.mark.parametrize(
    ("before", "names"),
    [
        ("", ["weekly", "my-digest-1"]),
        ('[[digests]]\nname = "my-digest-1"\n', ["my-digest-1", "my-digest-2"]),
    ],
)
def test_the_pasted_subscription_starts_and_keeps_the_others(synced, dashboard, before, names):
    Path("tracker.toml").write_text(before)
    query = "platform=rocm&owner=nn&everywhere=true&view=Preview+and+subscribe"
    view = dashboard.open(f"digests?{query}")
    pasted = view.part(".copyable div").html.get_text()
    instructions = view.text.partition("[[digests]]")[0]
    for needed in ("TRACKER_SMTP_URL", "TRACKER_SMTP_FROM", "public_url"):
        assert needed in instructions

    Path("tracker.toml").write_text(before + pasted)
    settings = load_settings()
    check_subscriptions(settings)

    assert [digest.name for digest in settings.digests] == names
    added = tomllib.loads(pasted)["digests"][-1]
    assert (added["platforms"], added["owners"]) == (["rocm"], ["module: nn"])
    assert added["everywhere"] is True
