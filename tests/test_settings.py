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
    assert settings.port == 2
    assert settings.poll_minutes == 5
    assert settings.host == "127.0.0.1"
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
        ("pol_minutes = 5", "pol_minutes: unknown key. The keys are: database_url, repos"),
        ("poll_minutes = 0", "poll_minutes: Input should be greater than 0"),
        ('repos = ["pytorch"]', "repos[1]: 'pytorch' is not a repository"),
        ('[repo."a/b"]\nci_rules = "strict"', "'pytorch' or 'none'"),
        ('[repo."a/b"]\nprefix = "X"', "The keys are: ci_rules, disabled_prefix"),
        ('github_token = "hunter2"', "Move it to GITHUB_TOKEN"),
        ('database_url = "postgresql://a:hunter2@b/c"', "Move it to TRACKER_DATABASE_URL"),
        ('GH_Token = "hunter2"', "Move it to GH_TOKEN"),
        ('smtp_url = "smtp://a:hunter2@b"', "Move it to TRACKER_SMTP_URL"),
        ('_env_file = "other"', "_env_file: unknown key"),
        ('toml_file = "other"', "toml_file: unknown key"),
        ('[repo."a/b"]\nowner_labels = [""]', "repo.a/b.owner_labels[1]: String should have"),
        ('[repo."a/b"]\nplatforms = "linux, mac"', "'linux, mac' is not one platform"),
        (
            '[repo."a/b"]\nplatforms = ["gpu", "win"]\n' + DIGEST + 'platforms = ["rocm"]',
            "digests[1].platforms: 'rocm' is none of gpu, windows",
        ),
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
    assert result.code == 2
    assert words in result.err
    assert "hunter2" not in result.err


def test_a_named_file_must_exist(cli):
    result = cli("--config", "missing.toml", "list")
    assert result.code == 2
    assert "Cannot read missing.toml" in result.err


def test_a_table_cannot_be_set_by_variable(cli, monkeypatch):
    monkeypatch.setenv("TRACKER_DIGESTS", "weekly")
    result = cli("list")
    assert result.code == 2
    assert "in tracker.toml, not by variable" in result.err


def load(text):
    Path("tracker.toml").write_text(text, encoding="utf-8")
    return load_settings()


def test_owner_labels_and_platforms_reach_the_rules():
    settings = load(
        '[repo."a/b"]\nowner_labels = ["team: "]\nplatforms = ["Win", "gpu", "windows"]'
    )
    assert settings.rules("a/b").owner_labels == ("team: ",)
    assert settings.rules("a/b").platforms == ("windows", "gpu")


def test_no_owner_labels_is_not_the_same_as_the_conventions():
    settings = load('[repo."a/b"]\nowner_labels = []\n[repo."c/d"]')
    assert settings.rules("a/b").owner_labels == ()
    assert settings.rules("c/d").owner_labels is None
    assert settings.rules("c/d").platforms is None


@pytest.mark.parametrize(
    "repositories",
    [
        '[repo."a/b"]',
        '[repo."pytorch/pytorch"]\nplatforms = ["gpu"]',
        '[repo."pytorch/pytorch"]\n[repo."a/b"]\nplatforms = "GPU"',
    ],
)
def test_a_digest_may_name_a_platform_that_one_of_its_repositories_has(repositories):
    settings = load(f'{repositories}\n{DIGEST}platforms = ["gpu"]')
    assert settings.digests[0].platforms == ("gpu",)
