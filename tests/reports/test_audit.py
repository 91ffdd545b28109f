import json
from pathlib import Path

import pytest

from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tests.fakes.server import Handler, Loopback
from tracker.reports.findings.audit import Limits, audit

BROKEN = "Another case of trunk flakiness; the disable bot might be broken."


def found(tracker, **where):
    return {(f.issue, f.code): f for f in tracker.report(audit, Limits(90, 14), **where)}


@pytest.mark.usefixtures("both_databases")
def test_each_kind_of_finding(tracker, github):
    recent = {"at": day(95)}
    github.disable("test_fine", **recent)
    github.add("DISABLED test_b(__main__.TestA)", **recent)
    github.add("DISABLED it is slow", **recent)
    github.disable("test_fine", "mac", **recent)
    github.disable("test_running", **recent).comment(day(96), BROKEN)
    github.disable("test_mended", **recent).comment(day(96), BROKEN).edit(day(97), "Platforms: mac")
    github.disable("test_orphan", labels=["module: flaky-tests"], **recent)
    github.disable("test_old", at=day(9))
    github.add("UNSTABLE a / b", at=day(85))
    github.disable("test_closed,", labels=[]).close(day(1))
    tracker.sync()
    findings = found(tracker)
    assert sorted(findings) == [
        (2, "title_ignored"),
        (3, "unreadable"),
        (4, "duplicate"),
        (5, "not_stopping"),
        (7, "no_owner"),
        (8, "overdue_test"),
        (9, "overdue_job"),
    ]
    assert findings[2, "title_ignored"].fix == "DISABLED test_b (__main__.TestA)"
    assert "In #1, write 'Platforms: linux, mac'" in findings[4, "duplicate"].fix
    assert sorted(found(tracker, search="slow")) == [(3, "unreadable")]
    assert sorted(found(tracker, owners=("none",))) == [(7, "no_owner")]


@pytest.mark.parametrize(
    ("runs", "has_vanished"),
    [
        ({"linux": "p---"}, True),
        ({"linux": "p---", "mac": "f---"}, True),
        ({"linux": "p---", "mac": "----"}, True),
        ({"linux": "pp--"}, False),
        ({"linux": "p---", "mac": "pp--"}, False),
        ({"linux": "p---p"}, False),
        ({"linux": "----"}, False),  # it has no results
        ({"": "p" + "-" * 16}, False),  # its results have no job
        ({"linux": "p" + " " * 16, "mac": "-"}, False),  # the job itself has stopped
    ],
)
def test_a_test_that_has_vanished_from_the_results(tracker, github, cli, runs, has_vanished):
    """Each job has a letter for each day: the test `p`assed, `f`ailed or was missing."""
    tracker.configure(repos=["made-up/kiln"])
    github.add("DISABLED test_a", repo="made-up/kiln", at=day(70))
    tracker.sync()
    for job, letters in runs.items():
        for number, letter in enumerate(letters, start=100 - len(letters)):
            if letter != " ":
                own = attempts("test_a", int(letter == "p"), int(letter == "f"))
                report = saved(own, attempts(f"test_of_{job}", 1), at=day(number))
                options = ["--job", job] if job else []
                assert cli("import-results", report, "--platform=linux", *options).code == 0

    findings = found(tracker)

    assert list(findings) == [(1, "test_vanished")] * has_vanished
    if has_vanished:
        assert f"test_a last ran on {day(96):%Y-%m-%d}" in findings[1, "test_vanished"].message


def test_the_limits_are_settings(cli, github, monkeypatch):
    github.disable("test_a", at=day(90))
    cli("sync")
    assert cli("audit", "--check").code == 0
    monkeypatch.setenv("TRACKER_OVERDUE_TEST_DAYS", "5")
    assert [row["code"] for row in cli("audit", "--format", "json").json] == ["overdue_test"]
    assert cli("audit", "--check").code == 1


@pytest.fixture
def published(cli, github):
    for name in "abcdef":
        github.disable(f"test_{name}")
    cli("sync")
    cli("export", ".")
    return Path("disabled-tests-condensed.json")


def test_against_a_list_that_differs(cli, published):
    assert cli("audit", "--against", published, "--format", "json").json == []
    entries = json.loads(published.read_text())
    entries["test_z (__main__.TestA)"] = entries.pop("test_a (__main__.TestA)")
    entries["test_b (__main__.TestA)"][2] = []
    published.write_text(json.dumps(entries), encoding="utf-16")
    codes = [row["code"] for row in cli("audit", "--against", published, "--format", "json").json]
    assert codes == ["missing_from_list", "only_in_list", "platforms_differ"]


def test_against_a_url_whose_list_has_emptied_or_turned_into_a_page(cli, published):
    class Bucket(Handler):
        def do_GET(self):  # noqa: N802
            assert "Authorization" not in self.headers
            self.reply(200, b"{}" if self.path == "/empty" else b"<html>", {})

    with Loopback(Bucket) as bucket:
        first = cli("audit", "--against", f"{bucket.url}/empty", "--format", "json").json[0]
        page = cli("audit", "--against", f"{bucket.url}/page")
    assert (first["code"], first["message"]) == (
        "list_short",
        "The list has 0 of 6 tests; CI runs the rest.",
    )
    assert page.code == 1
    assert "not a list of disabled tests" in page.err


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["--platform", "mac"], ["test_z (m.TestZ)"]),
        (["--platform", "rocm"], ["test_a (__main__.TestA)"]),
        (["--suite", "testz"], ["test_z (m.TestZ)"]),
        (["--owner", "nn"], ["test_a (__main__.TestA)"]),
        (["--search", "test_z"], ["test_z (m.TestZ)"]),
        (["--kind", "job"], []),
    ],
)
def test_against_follows_the_filters(cli, github, arguments, names):
    github.disable("test_a", "linux")
    cli("sync")
    Path("list.json").write_text(json.dumps({"test_z (m.TestZ)": ["9", "url", ["macos"]]}))
    rows = cli("audit", "--against", "list.json", *arguments, "--format", "json").json
    assert [row["title"] for row in rows] == names
