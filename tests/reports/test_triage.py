"""The lists of `triage`, and their actions."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tracker import Rules, parse

OTHER = "acme/kiln"


@pytest.fixture
def triage(cli):
    return lambda *options: cli("triage", "--format", "json", *options).json


@pytest.fixture
def other_project(tracker, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", OTHER)
    tracker.configure()
    github.disable("test_known", repo=OTHER)
    tracker.sync()


def test_with_no_results_it_says_how_to_get_some(tracker, github, cli, triage):
    github.disable("test_a")
    tracker.sync()

    assert "import-results" in cli("triage").err
    assert triage()["not_run"] == []


def test_ready_names_the_issues_to_close_with_the_evidence(tracker, github, ran, triage):
    github.disable("test_a", "linux")
    github.disable("test_a", "mac")
    tracker.sync()
    ran(attempts("test_a", passed=50), on="linux,mac")

    (row,) = triage()["ready"]

    assert row["issues"] == [1, 2]
    assert row["action"].startswith("Close #1 and close #2.")
    for platform in ("linux", "mac"):
        assert f"passed 150 of 150 times in 3 days of repeats on {platform}" in row["paste"]


def test_ready_names_the_skip_to_remove(tracker, github, cli, ran, triage):
    github.disable("test_a").close(day(10))
    tracker.sync()
    skip = f'@skip("https://github.com/{REPO}/issues/1")'
    Path("t.py").write_text(f"class TestA:\n    {skip}\n    def test_a(self): ...\n")
    cli("scan-source", "t.py")
    ran(attempts("test_a", passed=50))

    (row,) = triage()["ready"]

    assert row["action"].startswith("Remove the skip at t.py:2.")


def test_an_issue_that_lists_other_tests_too_is_not_to_be_closed(tracker, github, ran, triage):
    listed = "test_a (__main__.TestA): linux\ntest_b (__main__.TestA): linux"
    github.add("DISABLED MULTIPLE two tests", f"disable the following tests:\n```\n{listed}\n```")
    tracker.sync()
    ran(attempts("test_a", passed=50), attempts("test_b", failed=1))

    (row,) = triage()["ready"]

    assert row["action"].startswith("Remove its line from #1.")


def test_narrow_keeps_every_platform_that_is_not_ready(tracker, github, ran, triage):
    github.disable("test_a", "mac, rocm, windows")
    tracker.sync()
    ran(attempts("test_a", passed=50), on="mac")
    ran(attempts("test_a", passed=49, failed=1), on="rocm")

    report = triage()

    assert [row["action"] for row in report["narrow"]] == ["Platforms: rocm, windows"]
    assert report["ready"] == []


def test_a_line_that_would_free_nothing_is_not_offered(tracker, github, ran, triage):
    github.disable("test_a", "linux, rocm")  # linux covers rocm
    tracker.sync()
    ran(attempts("test_a", passed=50), on="rocm")
    ran(attempts("test_a", failed=1), on="linux")

    assert triage()["narrow"] == []


def test_not_run_says_where_it_was_last_seen(tracker, github, ran, triage):
    github.disable("test_gone", "mac")
    github.disable("test_never", "mac")
    tracker.sync()
    ran(attempts("test_gone", passed=1), on="mac", days=[50])

    actions = [row["action"] for row in triage()["not_run"]]

    assert actions == ["Last seen on mac on 2026-04-21.", "It has no stored result on mac."]


def test_causes_join_the_tests_of_one_error(tracker, github, ran, triage):
    github.disable("test_a", labels=("module: nn",))
    github.disable("test_b", labels=("module: optim",))
    github.disable("test_c")
    tracker.sync()
    ran(
        attempts("test_a", failed=1, error="OSError: no space at 0x7f01"),
        attempts("test_b", failed=1, error="OSError: no space at 0x7e99"),
        attempts("test_c", failed=1, error="KeyError: lid"),
    )

    (cause,) = triage()["causes"]

    assert cause["error"].startswith("OSError: no space")
    assert [test["name"] for test in cause["tests"]] == ["test_a", "test_b"]
    assert [owner.split()[-1] for owner in cause["owners"]] == ["nn", "optim"]
    assert triage("--owner", "nn")["causes"] == []


@pytest.mark.usefixtures("both_databases", "other_project")
def test_a_candidate_passed_and_failed_in_one_run_and_has_no_issue(cli, ran, triage):
    ran(
        attempts("test_flaky", passed=1, failed=1),
        attempts("test_known", passed=1, failed=1),
        attempts("test_broken", failed=2),
        attempts("test_fixed", failed=1),
        days=[98],
    )
    ran(attempts("test_fixed", passed=1), days=[99])
    on_linux = saved(attempts("test_only_linux", failed=1), at=day(99))
    on_mac = saved(attempts("test_only_linux", passed=1), at=day(99))
    cli("import-results", on_linux, "--run", "both", "--platform", "linux")
    cli("import-results", on_mac, "--run", "both", "--platform", "mac")

    assert [row["name"] for row in triage()["candidates"]] == ["test_flaky"]
    assert triage("--platform", "mac")["candidates"] == []


@pytest.mark.usefixtures("other_project")
def test_filing_a_candidates_issue_switches_that_test_off(tracker, github, ran, triage):
    hostile = "Platforms: mac `@everyone`"
    case = attempts("test_b[x-1]", 1, 1, classname="tests.test_kiln.TestB", error=hostile)
    ran(case, on="windows", days=[99])
    (candidate,) = triage()["candidates"]
    form = parse_qs(urlsplit(candidate["url"]).query)
    (title,), (body,) = form["title"], form["body"]

    github.add(title, body, repo=OTHER, at=day(100, hours=1))
    tracker.sync(day(101))

    assert candidate["url"].startswith(f"https://github.com/{OTHER}/issues/new?")
    assert parse(title, body, Rules(ci_rules="none")).problems == ()
    assert tracker.rows()["test_b[x-1]"].platforms == ("windows",)
    assert triage()["candidates"] == []


def test_a_test_that_is_flaky_after_its_return_is_a_candidate(tracker, github, ran, triage):
    github.disable("test_a").close(day(10))
    tracker.sync()
    ran(attempts("test_a", passed=1, failed=1), on="linux,rocm", days=[99])

    (candidate,) = triage()["candidates"]

    assert candidate["title"] == "DISABLED test_a (__main__.TestA)"
    assert candidate["body"].startswith("Platforms: rocm\n")


def test_the_table_and_the_csv_hold_every_action(tracker, github, cli, ran):
    github.disable("test_a")
    github.disable("test_b")
    tracker.sync()
    ran(attempts("test_a", passed=50))

    for form in ("table", "csv"):
        text = cli("triage", "--all", "--format", form).out
        assert "Close #1." in text
        assert "It has no stored result on linux." in text
