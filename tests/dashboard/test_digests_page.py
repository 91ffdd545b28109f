"""The Digests page, left open while digests are made and delivered."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser import serving, settle
from tests.digest.test_delivery import use_smtp
from tests.fakes.mail import mail_server

SETTINGS = """
[[digests]]
name = "first"
[[digests]]
name = "second"
owners = "module: inductr"
[[digests]]
name = "mailed"
email = "ci@example.org"
"""


@pytest.mark.slow
def test_an_open_page_follows_the_outbox_and_keeps_the_chosen_digest(
    browser, cli, github, monkeypatch
):
    github.disable("test_a", labels=["module: inductor"])
    Path("tracker.toml").write_text(SETTINGS)
    cli("sync")
    cli("digest", "send", "first", "--from", "2020-01-01")

    with mail_server() as box, serving("serve", "--no-jobs") as url, browser.new_page() as page:
        use_smtp(monkeypatch, f"smtp://127.0.0.1:{box.port}")
        page.goto(f"{url}/digests")
        settle(page)
        shown = page.frame_locator("iframe").locator("body")
        expect(page.get_by_text("Did you mean module: inductor?")).to_be_visible()
        expect(shown).to_contain_text("first:")

        cli("digest", "send", "second")
        expect(shown).to_contain_text("No changes")

        page.locator(".st-key-archive_picker input").click()
        page.get_by_role("option", name="first:").click()
        expect(shown).to_contain_text("first:")

        box.refusals = {"ci@example.org": "550 No such user"}
        cli("digest", "send", "mailed")
        expect(page.get_by_text("550 No such user")).to_be_visible()

        box.refusals = {}
        cli("digest", "retry")
        expect(page.get_by_text("550 No such user")).to_have_count(0)
        settle(page)
        expect(shown).to_contain_text("first:")
