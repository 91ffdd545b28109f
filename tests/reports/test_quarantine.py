"""`quarantine.json`: what is in it, and whose issues are left out."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.dashboard.support import Dashboard
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.fakes.junit import attempts
from tests.fakes.rest import as_json
from tests.released import database, made_up
from tracker.conventions import convention_of
from tracker.errors import NoDataError
from tracker.filters import Filter
from tracker.parsing import Rules
from tracker.reports.quarantine import quarantine_file
from tracker.reports.reader import reading
from tracker.settings import load_settings
from tracker.store import repos
from tracker.store.opening import open_database

SPROUTS = "DISABLED tests/test_seed.py::test_sprouts"


def configure(tracker, *, rules="none", trusted=()):
    """Give the same settings to the commands and to the tracker in this process."""
    table = f'ci_rules = "{rules}"\ntrusted_authors = {json.dumps(trusted)}'
    Path("tracker.toml").write_text(f'[repo."{REPO}"]\n{table}\n')
    tracker.configure(toml_file=Path("tracker.toml"))


def the_list(**filters):
    settings = load_settings()
    with closing(open_database(settings)) as db, reading(db, settings) as reader:
        return json.loads(quarantine_file(reader, Filter(**filters)))


def listed_issues(**filters):
    return sorted(entry["issue"] for entry in the_list(**filters)["tests"])


def findings(cli, code="untrusted_author"):
    rows = json.loads(cli("audit", "--format", "json").out)
    return {row["issue"]: row for row in rows if row["code"] == code}


def import_issues(cli, *items):
    Path("issues.json").write_text(json.dumps(items))
    assert cli("import", "issues.json").code == 0


@pytest.fixture(params=["token", "no token"])
def either_access(request, github, monkeypatch):
    if request.param == "no token":
        monkeypatch.delenv("GITHUB_TOKEN")


def test_the_list_has_the_tests_that_open_issues_switch_off(both_databases, tracker, github):
    github.add("DISABLED tests/test_seed.py::TestSeed::test_waits[1]", "Platforms: win, linux")
    github.add("DISABLED tests/test_bulb.py")
    github.add(SPROUTS).close(day(50))
    github.add("DISABLED trunk / linux-oak / test")
    github.add("UNSTABLE trunk / linux-elm / test")
    configure(tracker)
    tracker.sync()

    assert the_list() == {
        "version": 1,
        "repo": REPO,
        "rules": "none",
        "as_of": "2026-06-10T09:00:00Z",
        "tests": [
            {
                "file": "tests/test_bulb.py",
                "classes": [],
                "name": "",
                "parameters": "",
                "platforms": [],
                "issue": 2,
                "url": f"https://github.com/{REPO}/issues/2",
            },
            {
                "file": "tests/test_seed.py",
                "classes": ["TestSeed"],
                "name": "test_waits",
                "parameters": "[1]",
                "platforms": ["linux", "windows"],
                "issue": 1,
                "url": f"https://github.com/{REPO}/issues/1",
            },
        ],
    }
    assert listed_issues(until=day(49)) == [1, 2, 3]


def test_the_list_is_refused_during_the_first_sync_and_says_if_it_is_made_up(tracker, github):
    github.disable("test_a")
    tracker.sync()

    with tracker.db.write() as connection:
        repos.update(connection, tracker.repo(), sample=True)
    assert the_list()["made_up"] is True

    with tracker.db.write() as connection:
        repos.update(connection, tracker.repo(), scanned_at=None, scan_started_at=day(100))
    with pytest.raises(NoDataError, match="has not finished"):
        the_list()


def test_the_route_serves_the_whole_list_and_takes_no_filter(tracker, github):
    github.add(SPROUTS, author="ann", association="NONE")
    github.add(SPROUTS, author="eve", association="NONE")
    configure(tracker, trusted=["ann"])
    tracker.sync()

    with Dashboard() as dashboard:
        address = "/api/quarantine.json"
        reply = dashboard.api.get(address, params={"repo": REPO})
        again = dashboard.api.get(address, headers={"If-None-Match": reply.headers["ETag"]})
        earlier = dashboard.api.get(address, params={"at": "2026-01-01"})
        filtered = dashboard.api.get(address, params={"platform": "linux"})

    assert reply.json() == the_list()
    assert listed_issues() == [1]
    assert again.status_code == 304
    assert earlier.json()["tests"] == []
    assert filtered.status_code == 400


def test_only_insiders_enter_the_list(either_access, tracker, github, cli):
    associations = ["OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR", "FIRST_TIMER", "NONE"]
    for association in associations:
        github.add(f"{SPROUTS}_{association}", author="eve", association=association)
    github.add("DISABLED trunk / linux-oak / test", association="NONE")
    github.add(SPROUTS, association="NONE").close(day(1))
    configure(tracker)
    tracker.sync()

    untrusted = findings(cli)
    assert listed_issues() == [1, 2, 3]
    assert sorted(untrusted) == [4, 5, 6]
    assert "plugin ignores this issue" in untrusted[6]["message"]
    assert 'add "eve" to `trusted_authors`' in untrusted[6]["fix"]
    assert tracker.statuses()["test_sprouts_NONE"] == "disabled"
    assert cli("show", "6", "--format", "json").json["skipped"][0]["skipped"]


def test_under_pytorchs_rules_the_author_plays_no_part(tracker, github, cli):
    github.disable("test_a", association="NONE")
    tracker.sync()

    assert listed_issues() == [1]
    assert findings(cli) == {}


@pytest.mark.parametrize(
    ("trusted", "expected"),
    [("HELPER", [1]), ("@helper", [1]), ("Helper[bot]", [2]), ("app/helper", [2]), ("help", [])],
)
def test_a_trusted_author_needs_no_new_poll(either_access, tracker, github, trusted, expected):
    github.add(SPROUTS, author="Helper", association="NONE")
    github.add(SPROUTS, author="helper[bot]", association="NONE")
    github.add(SPROUTS, author=None, association="NONE")
    configure(tracker)
    tracker.sync()

    configure(tracker, trusted=[trusted])
    assert listed_issues() == expected

    configure(tracker)
    assert listed_issues() == []


@pytest.mark.parametrize("login", ["", "ann, bob", "*"])
def test_a_trusted_author_must_be_one_login(cli, login):
    Path("tracker.toml").write_text(f'[repo."{REPO}"]\ntrusted_authors = ["{login}"]\n')

    assert "is not one login" in cli("list").err


def test_an_untrusted_issue_adds_nothing_to_a_members(tracker, github, cli):
    github.add(SPROUTS, association="NONE")
    github.add(SPROUTS, "Platforms: mac")
    configure(tracker)
    tracker.sync()

    (entry,) = the_list()["tests"]
    assert entry["issue"] == 2
    assert entry["platforms"] == ["mac"]
    assert list(findings(cli, "duplicate")) == [1]


def test_the_daily_check_sees_who_joined_and_who_left(either_access, tracker, github):
    leaver = github.add(SPROUTS)
    joiner = github.add(SPROUTS, association="NONE")
    configure(tracker)
    tracker.sync()
    assert listed_issues() == [1]

    leaver.association = "CONTRIBUTOR"
    joiner.association = "MEMBER"
    tracker.sync(day(101))

    assert listed_issues() == [2]


def test_a_file_gives_the_association_where_it_has_one(tracker, github, cli):
    member = as_json(github, github.add(SPROUTS))
    untrusted = as_json(github, github.add(SPROUTS, association="NONE"))
    unknown = as_json(github, github.add(SPROUTS))
    del unknown["author_association"]
    configure(tracker)

    import_issues(cli, member, untrusted, unknown)

    untrusted = findings(cli)
    with pytest.raises(NoDataError, match="such as #3, it is not known"):
        the_list()
    assert "does not show" in untrusted[2]["message"]
    assert "not yet known" in untrusted[3]["message"]

    import_issues(cli, unknown | {"author_association": "OWNER"})
    assert listed_issues() == [1, 3]


def test_an_old_file_does_not_bring_back_a_member_who_left(either_access, tracker, github, cli):
    issue = github.add(SPROUTS)
    saved = as_json(github, issue)
    issue.association = "NONE"
    configure(tracker)
    tracker.sync()

    import_issues(cli, saved)

    assert listed_issues() == []


def test_the_next_poll_learns_the_author_of_an_imported_issue(either_access, tracker, github, cli):
    configure(tracker)
    tracker.sync()
    saved = as_json(github, github.add(SPROUTS))
    del saved["author_association"]
    import_issues(cli, saved)
    with pytest.raises(NoDataError, match="not known"):
        the_list()

    tracker.sync(day(100, minutes=15))

    assert listed_issues() == [1]


def test_the_next_poll_learns_the_authors_in_a_released_database(
    both_databases, either_access, github, cli, monkeypatch
):
    database.install()
    made_up.add_issues(github)
    (repo,) = [row for row in database.read_tables()["repositories"] if row["ci_rules"] == "none"]
    monkeypatch.setenv("TRACKER_REPOS", repo["name"])
    assert cli("publish", "site", "--repo", repo["name"]).code == 1
    assert not Path("site").exists()
    github.now = datetime.fromtimestamp(repo["checked_at"], UTC) + timedelta(hours=12)

    assert cli("sync").code == 0
    assert 41 in listed_issues(repos=(repo["name"],))

    github.requests.clear()
    assert cli("sync").code == 0
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("rules", "stated", "expected"),
    [
        ("none", "linux-arm64", ("linux", "linux-arm64")),
        ("none", "ubuntu-22.04, gpu", ("gpu", "linux", "ubuntu-22.04")),
        ("none", "macOS", ("mac",)),
        ("none", "Darwin", ("mac",)),
        ("none", "Windows 11", ("windows",)),
        ("none", "Linux-6.8.0-x86_64-with-glibc2.39", ("linux",)),
        ("pytorch", "linux-arm64", ("linux",)),
    ],
)
def test_the_platforms_of_a_report(rules, stated, expected):
    assert convention_of(Rules(ci_rules=rules)).platforms_of_report(stated) == expected


def test_an_issue_on_a_compound_platform_gets_its_results(tracker, github, cli):
    github.add("DISABLED test_a (__main__.TestA)", "Platforms: linux-arm64")
    configure(tracker)
    tracker.sync()
    stated = '<properties><property name="platform" value="linux-arm64"/></properties>'
    Path("report.xml").write_text(f"<testsuite>{stated}{attempts('test_a', failed=1)}</testsuite>")

    assert cli("import-results", "report.xml", "--at", "2026-06-09").code == 0

    assert tracker.rows()["test_a"].verdict == "broken"
