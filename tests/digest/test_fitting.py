"""What a service is given: a digest that fits it, in the form that its standard asks for."""

import re
from pathlib import Path

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.telegram import NotifyTelegram

from tests.digest.test_delivery import deliver, make_one, use_smtp
from tests.fakes.mail import mail_server
from tests.fakes.slack import FakeSlack
from tracker.digest.channels.apprise import AppriseChannel, excerpt
from tracker.settings import Settings
from tracker.store.digest_tables import DigestRow

GOLDEN = (Path(__file__).parent.parent / "golden/made-up-digest.md").read_text()
# With every row twice, the digest is too long for each service.
MARKDOWN = re.sub(r"^- .*\n", r"\g<0>\g<0>", GOLDEN, flags=re.MULTILINE)
SUBJECT = "rocm: 53 tests disabled; 50 new"
CHANGES_URL = MARKDOWN.rpartition("[All changes](")[2].partition(")")[0]
DISCORD = f"discord://{'1' * 18}/{'t' * 64}"
TELEGRAM = "tgram://123456789:made-up/100"


@pytest.fixture
def service(monkeypatch):
    """Stands in for Discord and Telegram: Apprise's own plugins post to it."""
    with FakeSlack() as server:
        monkeypatch.setattr(NotifyDiscord, "notify_url", f"{server.url}/apprise")
        monkeypatch.setattr(NotifyTelegram, "notify_url", f"{server.url}/apprise/")
        yield server


def send(monkeypatch, url):
    monkeypatch.setenv("CHAT", url)
    AppriseChannel(Settings(), "CHAT").send(DigestRow(subject=SUBJECT, markdown=MARKDOWN))


@pytest.mark.parametrize(
    ("url", "field", "limit"),
    [
        (DISCORD, "content", 2000),
        (f"{DISCORD}?format=text", "content", 2000),
        (TELEGRAM, "text", 4096),
        (f"{TELEGRAM}?format=html", "text", 4096),
    ],
)
def test_a_long_digest_fits_with_its_headline_and_link(service, monkeypatch, url, field, limit):
    assert len(MARKDOWN) > limit
    send(monkeypatch, url)
    (message,) = service.messages
    text = message[field]
    assert len(text) <= limit
    unescaped = text.replace("\\", "").replace("&amp;", "&")
    assert unescaped.count(SUBJECT) == 1
    assert CHANGES_URL in unescaped
    assert "test_relapsed" in unescaped


def test_each_url_of_a_variable_gets_as_much_as_it_takes(service, monkeypatch):
    send(monkeypatch, f"{DISCORD} {service.url.replace('http', 'json')}/apprise")
    short, whole = service.messages
    assert "Cut to fit" in short["content"]
    assert "Jobs that changed" in whole["message"]
    assert "Cut to fit" not in whole["message"]


def test_a_url_can_ask_for_all_of_it_in_parts(service, monkeypatch):
    send(monkeypatch, f"{DISCORD}?overflow=split")
    parts = [message["content"] for message in service.messages]
    assert max(len(part) for part in parts) <= 2000
    assert "Jobs that changed" in "".join(parts)


def test_an_excerpt_keeps_within_any_room_and_cuts_no_row():
    rows = MARKDOWN.splitlines()
    for room in range(1, len(MARKDOWN), 37):
        text = excerpt(MARKDOWN, room)
        assert len(text) <= room
        last_line = text.splitlines()[-1]
        assert not last_line.startswith("#")
        if last_line.startswith("- "):
            assert last_line in rows


def test_with_no_public_url_an_excerpt_names_the_page():
    without_footer = MARKDOWN.rpartition("\n[Open the dashboard]")[0]
    assert "Digests page" in excerpt(without_footer, 1000)


def test_a_failing_url_does_not_make_the_others_get_it_again(tracker, service, monkeypatch):
    url = service.url.replace("http", "json")
    monkeypatch.setenv("CHAT", f"{url}/revoked {url}/apprise")
    make_one(tracker, apprise_env="CHAT")
    deliver(tracker)
    row = deliver(tracker, hours=12)["CHAT"]
    assert row.state == "failed"
    assert "only 1 of the 2 URLs in CHAT" in row.error
    assert len(service.messages) == 1


def test_a_mails_related_part_names_the_type_of_its_root(tracker, monkeypatch):
    with mail_server() as mailbox:
        use_smtp(monkeypatch, f"smtp://127.0.0.1:{mailbox.port}")
        make_one(tracker, email="ci@example.org")
        deliver(tracker)
    ((_recipient, mail),) = mailbox.received
    related = mail.get_body(preferencelist=("related",))
    assert related.get_content_type() == "multipart/related"
    assert related.get_param("type") == "text/html"
