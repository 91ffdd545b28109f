"""The files that `publish` writes, and what must never be in them."""

import json
import os
import stat
from pathlib import Path
from urllib.parse import unquote_plus

import pytest
from bs4 import BeautifulSoup

from tests.digest.test_digests import made, tick
from tests.fakes.github import REPO, TOKEN
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tests.released import database
from tracker.store import repos
from tracker.store.digest_tables import deliveries

SITE = Path("site")
OTHER = "made-up/hush"


def contents(folder=SITE):
    """Each file's text by its path in the folder."""
    texts = {}
    for path in folder.rglob("*"):
        if path.is_file():
            texts[path.relative_to(folder).as_posix()] = path.read_text(encoding="utf-8")
    return texts


def all_text():
    """Every file's name and text, with the queries of links decoded."""
    return unquote_plus(str(contents()))


def set_repo(tracker, name=REPO, **values):
    with tracker.db.write() as connection:
        repos.update(connection, repos.find(connection, name), **values)


@pytest.fixture
def synced(tracker, github):
    github.disable("test_a")
    github.add("UNSTABLE pull / linux-test / test (default)")
    tracker.sync()


@pytest.mark.usefixtures("both_databases", "synced")
def test_it_writes_the_page_the_badge_and_the_lists_as_export_does(cli):
    cli("export", "exported")

    result = cli("publish", SITE)

    assert result.code == 0
    assert result.out == ""
    assert sorted(path.name for path in SITE.iterdir()) == [
        "badge.json",
        "digests",
        "index.html",
        "lists",
        "quarantine.json",
    ]
    assert contents(SITE / "lists") == contents(Path("exported"))
    quarantine = json.loads(contents()["quarantine.json"])
    assert [test["name"] for test in quarantine["tests"]] == ["test_a"]


@pytest.mark.parametrize(
    ("is_off", "source_read", "message"),
    [
        (True, True, "1"),
        (True, False, "at least 1"),
        (False, True, "0"),
        (False, False, "0 by issue"),
    ],
)
def test_the_badge_claims_no_more_than_is_known(tracker, github, cli, is_off, source_read, message):
    github.add("DISABLED test_a (__main__.TestA)" if is_off else "A question")
    tracker.sync()
    if source_read:
        set_repo(tracker, source_scanned_at=day(100))

    cli("publish", SITE)

    badge = json.loads(contents()["badge.json"])
    assert badge["schemaVersion"] == 1
    assert badge["label"] == "tests not running"
    assert badge["message"] == message


@pytest.mark.usefixtures("synced")
def test_during_the_first_sync_nothing_is_written(tracker, cli):
    set_repo(tracker, scanned_at=None, scan_started_at=day(100))

    result = cli("publish", SITE)

    assert result.code == 1
    assert "Let `flaky-tracker sync` finish." in result.err
    assert not SITE.exists()


@pytest.mark.usefixtures("synced")
def test_files_are_replaced_whole_and_others_are_left_alone(tracker, github, cli):
    cli("publish", SITE)
    (SITE / "CNAME").write_text("mine")
    (SITE / "digests/mine.html").write_text("mine too")
    before = contents()
    github.disable("test_b", at=day(101))
    tracker.sync(day(102))

    with (SITE / "index.html").open(encoding="utf-8") as being_read:
        cli("publish", SITE)
        assert being_read.read() == before["index.html"]

    after = contents()
    assert after.keys() == before.keys()
    assert "test_b" in after["index.html"]
    assert after["CNAME"] == "mine"
    assert after["digests/mine.html"] == "mine too"


@pytest.mark.usefixtures("synced")
def test_a_web_server_can_read_the_files(cli):
    umask = os.umask(0o022)
    try:
        cli("publish", SITE)
    finally:
        os.umask(umask)

    assert {stat.S_IMODE((SITE / name).stat().st_mode) for name in contents()} == {0o644}


@pytest.mark.usefixtures("synced")
def test_a_folder_that_cannot_be_written_keeps_its_files(cli):
    SITE.mkdir()
    (SITE / "quarantine.json").write_text("old")
    (SITE / "digests").write_text("a file, where a folder must go")
    before = contents()

    result = cli("publish", SITE)

    assert result.code == 1
    assert result.err.splitlines()[-1] == (
        "Cannot write to site: File exists. Fix that, or choose another folder."
    )
    assert contents() == before


@pytest.mark.usefixtures("synced")
def test_the_page_is_replaced_last(cli):
    (SITE / "digests/index.html").mkdir(parents=True)  # no file can take its place
    (SITE / "index.html").write_text("old")

    assert cli("publish", SITE).code == 1
    assert contents()["index.html"] == "old"


@pytest.mark.usefixtures("both_databases")
def test_nothing_of_another_repository_gets_out(tracker, github, cli):
    github.disable("test_public", at=day(100))
    github.disable("test_hush", repo=OTHER, at=day(100), labels=["module: hush"])
    subscriptions = [
        {"name": "both-hush"},
        {"name": "ours", "repos": [REPO]},
        {"name": "only-hush", "repos": [OTHER]},
    ]
    tracker.configure(repos=[REPO, OTHER], digests=subscriptions)
    tick(tracker, day(98, hours=1))
    tick(tracker, day(105))
    set_repo(tracker, OTHER, error="hush is down")

    unchosen = cli("publish", SITE)
    assert unchosen.code == 2
    assert not SITE.exists()
    assert cli("publish", SITE, "--repo", REPO).code == 0

    assert len(made(tracker)) == 3
    (digest,) = SITE.glob("digests/2*.html")
    assert "ours: 1 test disabled" in digest.read_text(encoding="utf-8")
    assert "test_public" in digest.read_text(encoding="utf-8")
    assert "hush" not in all_text()


def test_a_close_from_another_repository_is_not_quoted(tracker, github, cli):
    github.disable("test_own").close(day(101), pull=7)
    foreign = github.disable("test_foreign").close(day(101), pull=8)
    closer = {"__typename": "PullRequest", "url": f"https://github.com/{OTHER}/pull/8"}
    foreign._closer = lambda details: closer | {"title": "A hush fix"}
    tick(tracker, day(98, hours=1))
    tick(tracker, day(105))

    cli("publish", SITE)

    assert "hush" in made(tracker)[0].html
    assert f"{REPO}/pull/7" in all_text()
    assert "hush" not in all_text()


def test_digests_that_do_not_list_their_repositories_are_left_out(cli):
    database.install()

    assert cli("publish", SITE, "--repo", "pytorch/pytorch").code == 0

    assert database.read_tables()["digests"]
    assert list(contents(SITE / "digests")) == ["index.html"]
    assert "orchard" not in all_text()


def test_no_recipient_channel_error_path_or_secret_gets_out(
    tracker, github, cli, monkeypatch, tmp_path
):
    monkeypatch.setenv("PLANTED_HOOK", "http://127.0.0.1:9/services/planted-key")
    monkeypatch.setenv("TRACKER_SMTP_URL", "smtp://planted-user:planted-password@127.0.0.1:9")
    monkeypatch.setenv("TRACKER_SMTP_FROM", "planted-sender@example.org")
    monkeypatch.setenv("TRACKER_PUBLIC_URL", "https://planted-dashboard.example.org")
    Path("tracker.toml").write_text(
        '[[digests]]\nname = "team"\nemail = ["planted-reader@example.org"]\n'
        'slack_webhook_env = "PLANTED_HOOK"\nfolder = "planted-folder"\n'
    )
    tracker.configure()
    github.disable("test_a", at=day(99))
    github.disable("test_b", at=day(99))
    github.disable("test_c", at=day(1)).close(day(2))
    tracker.sync()
    error = f"OSError: /srv/planted-place/data.txt {TOKEN} planted-reader@example.org planted-key"
    cases = [attempts(name, 1, 1, error=error) for name in ("test_a", "test_b", "test_c")]
    cli("import-results", tmp_path / saved(*cases, at=day(99, hours=1)), "--platform", "linux")
    set_repo(tracker, error="The proxy planted-proxy refused.")
    cli("digest", "send", "team")
    with tracker.db.write() as connection:
        connection.execute(deliveries.update().values(error="planted-bounce"))

    assert cli("publish", SITE).code == 0

    (stored,) = made(tracker)
    assert "planted-proxy" in stored.html
    assert "planted-dashboard" in stored.html
    assert len(list(SITE.glob("digests/2*.html"))) == 1
    assert "The last poll failed." in contents()["index.html"]
    assert "one error: `OSError`" in all_text()
    assert "It failed with `OSError`" in all_text()
    assert "planted" not in all_text().lower()
    assert "ghp_" not in all_text()
    assert str(tmp_path) not in all_text()


def texts(selector):
    page = BeautifulSoup(contents()["index.html"], "html.parser")
    return [" ".join(element.get_text().split()) for element in page.select(selector)]


def quoting(error):
    return f"Sample error message\n```\n{error}\n```"


def test_a_row_says_why_within_what_may_be_public(tracker, github, cli):
    Path("tracker.toml").write_text(f'[repo."{REPO}"]\nci_rules = "none"')
    tracker.configure()
    untrusted = {"author": "untrusted-user", "association": "NONE"}
    github.add("DISABLED test_quoted", quoting("OSError: planted"), at=day(99))
    github.add("DISABLED test_failing", at=day(99), labels=["high priority"])
    github.add("DISABLED test_labelled", at=day(99), labels=["flaky test"])
    for name in ("test_theirs", "test_theirs_too"):
        github.add(f"DISABLED {name}", quoting("PlantedError: x"), at=day(99), **untrusted)
    tracker.sync()
    failure = attempts("test_failing", 1, 1, error="KeyError: planted")
    cli("import-results", saved(failure, at=day(99, hours=1)))

    cli("publish", SITE)

    assert sorted(texts("#by-issue td:first-child"))[:4] == [
        "test_failing Last failed with KeyError · high priority",
        "test_labelled Reported as failing at random",
        "test_quoted Its issue reports OSError",
        "test_theirs See its issue for the reason The plugin ignores #4: its author is not trusted",
    ]
    assert "planted" not in all_text().lower()
    assert texts("#todos b")[0] == "Bring back 1 disabled high-priority test"


def test_a_mass_event_is_one_line_beside_the_totals(tracker, github, cli):
    for number in range(30):
        title = f"DISABLED test_{number} (__main__.Test{number})"
        github.add(title, quoting("OSError: planted"), at=day(99))
    tracker.sync()

    cli("publish", SITE)

    line = "30 tests disabled with OSError on 9 June 2026"
    assert f"The last 7 days include {line}." in texts(".opening p")
    assert "planted" not in all_text()
