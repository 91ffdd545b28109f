from pathlib import Path

import pytest

from tests.support import ROOT
from tracker.settings import load_settings

DIGEST = '[[digests]]\nname = "rocm"\n'


def test_the_environment_comes_before_the_file_and_the_file_before_defaults(monkeypatch):
    Path("other.toml").write_text(
        'poll_minutes = 5\nport = 1\nrepos = ["a/b"]\n[repo."C/d"]\nci_rules = "pytorch"'
    )
    monkeypatch.setenv("TRACKER_CONFIG", "other.toml")
    monkeypatch.setenv("TRACKER_PORT", "2")
    monkeypatch.setenv("TRACKER_REPOS", "https://github.com/c/D.git, e/f,")
    monkeypatch.setenv("GITHUB_TOKEN", "")
    monkeypatch.setenv("GH_TOKEN", "abc\r\n")
    settings = load_settings()
    assert (settings.poll_minutes, settings.port, settings.host) == (5, 2, "127.0.0.1")
    assert [settings.rules(repo).ci_rules for repo in settings.repos] == ["pytorch", "none"]
    assert settings.github_token.get_secret_value() == "abc"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_example_file_loads_however_it_is_saved(encoding):
    text = "# café\n" + (ROOT / "tracker.example.toml").read_text()
    Path("tracker.toml").write_text(text, encoding=encoding, newline="\r\n")
    assert load_settings().digests[0].platforms == ("rocm",)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pol_minutes = 5", "pol_minutes is an unknown key. The keys are: database_url, repos"),
        ("poll_minutes = 0", "poll_minutes: Input should be greater than 0"),
        ('repos = ["pytorch"]', "repos[1]: 'pytorch' is not a repository"),
        ('[repo."a/b"]\nci_rules = "strict"', "'pytorch' or 'none'"),
        ('[repo."a/b"]\nprefix = "X"', "The keys are: ci_rules, disabled_prefix"),
        ('github_token = "hunter2"', "Move it to GITHUB_TOKEN"),
        ('database_url = "postgresql://a:hunter2@b/c"', "Move it to TRACKER_DATABASE_URL"),
        ("name = “rocm”", "not valid TOML"),
        (DIGEST + 'evry = "day"', "digests[1].evry: unknown key. The keys are: name, every"),
        (DIGEST + 'every = "year"', "'day', 'weekday', 'week' or 'month'"),
        (DIGEST + 'day = "mnd"', "day is 'mnd'; a weekly digest takes mon, tue"),
        (DIGEST + 'every = "month"\nday = 32', "takes 1 to 31"),
        (DIGEST + 'at = "9am"', "digests[1].at: '9am' is not a time"),
        (DIGEST + 'timezone = "America/Los Angeles"', "such as America/Los_Angeles"),
        (DIGEST + 'platforms = ["cuda"]', "digests[1].platforms: 'cuda' is none of asan, dynamo"),
        (DIGEST + 'repos = ["a/b"]', "repos has a/b. Choose from: pytorch/pytorch"),
        (DIGEST + 'email = ["a@b.org\\nBcc: c"]', "digests[1].email[1]"),
        (DIGEST + 'email = ["a@example.org"]', "email needs TRACKER_SMTP_URL"),
        (
            DIGEST + 'slack_webhook_env = "UNSET_HOOK"',
            "slack_webhook_env names the variable UNSET_HOOK",
        ),
        (
            DIGEST + 'slack_webhook_env = "https://hooks/hunter2"',
            "name of the environment variable",
        ),
        (DIGEST + DIGEST, "two digests have the name 'rocm'"),
    ],
)
def test_a_mistake_stops_the_start_and_names_the_key(cli, text, words):
    Path("tracker.toml").write_text(text, encoding="utf-8")
    result = cli("worker", "--once")
    assert (result.code, words in result.err, "hunter2" in result.err) == (2, True, False), (
        result.err
    )


def test_a_named_file_must_exist(cli):
    result = cli("--config", "missing.toml", "list")
    assert (result.code, "Cannot read missing.toml" in result.err) == (2, True)
