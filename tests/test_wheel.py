"""The wheel, installed with no extras in a clean environment outside the checkout."""

import os
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser import serving
from tests.support import eventually, need

pytestmark = pytest.mark.slow


@pytest.fixture
def installed():
    return need(os.environ.get("TEST_INSTALLED_COMMAND"), "an installed wheel; .ci/run makes one")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def test_serve_polls_and_serves(installed, github):
    github.disable("test_a")
    with serving("serve", command=[installed]) as url:
        eventually(lambda: httpx.get(f"{url}/api/status").is_success)
        assert [row["name"] for row in httpx.get(f"{url}/api/targets").json()] == ["test_a"]


def test_the_demo_has_its_theme_and_templates(installed, browser):
    with serving("demo", command=[installed]) as url:
        page = browser.new_page(color_scheme="dark")
        page.goto(f"{url}/digests")
        expect(page.frame_locator("iframe").get_by_role("img")).to_be_visible(timeout=60_000)
        expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(17, 21, 28)")


def test_version_completion_and_missing_extras(installed, monkeypatch):
    assert run(installed, "--version").stdout.startswith("flaky-tracker 0.")
    with monkeypatch.context() as shell:
        shell.setenv("_FLAKY_TRACKER_COMPLETE", "complete_bash")
        shell.setenv("COMP_WORDS", "flaky-tracker sca")
        shell.setenv("COMP_CWORD", "1")
        assert run(installed).stdout.split() == ["scan-source"]
    Path("tracker.toml").write_text('[[digests]]\nname = "a"\napprise_env = "X"')
    assert ".[apprise]" in run(installed, "worker").stderr
    monkeypatch.setenv("TRACKER_DATABASE_URL", "postgresql://127.0.0.1:9/x")
    assert ".[postgres]" in run(installed, "list").stderr
