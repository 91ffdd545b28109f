import re

import pytest
import typer

import tracker
from jobs.cli import app
from tests.support import ROOT
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import Status
from tracker.reports.findings.audit import CODES
from tracker.reports.query.links import KEYS
from tracker.settings import RepoSettings, Settings
from tracker.subscription import Subscription

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def missing(page, names):
    """The names that no code span of the page holds as a whole word."""
    code = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text(encoding="utf-8")))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)]


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_and_option_is_documented():
    root = typer.main.get_command(app)
    found = dict(commands(root))
    params = [param for command in [root, *found.values()] for param in command.params]
    options = {name for param in params for name in param.opts if name.startswith("--")}
    assert {"sync", "digest send"} <= found.keys()
    assert missing("cli.md", [*found, *options]) == []


def test_every_setting_is_documented():
    keys = set(Settings.model_fields)
    variables = [
        f"{'' if 'github' in key else 'TRACKER_'}{key.upper()}"
        for key in keys - {"repo", "digests"}
    ]
    in_the_file = keys - {"github_token", "smtp_url"}
    assert missing("cli.md", [*variables, *in_the_file, *RepoSettings.model_fields]) == []
    assert missing("digests.md", Subscription.model_fields) == []


def test_the_vocabulary_is_documented():
    assert missing("concepts.md", [*Status, *Reason, *Outcome, *CODES]) == []
    assert missing("dashboard.md", KEYS) == []
    assert missing("cli.md", [f"tracker.{name}" for name in tracker.__all__]) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
