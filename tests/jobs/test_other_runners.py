"""The made-up reports in `cases/faults`, from their import to what the commands say."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import CASES

FAULTS = CASES / "faults"
JSON = ("--format", "json")
AT = "2026-12-28T09:00:00Z"


@pytest.fixture(autouse=True)
def _orchard(monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", "made-up/orchard")


def import_issues(cli, folder):
    assert cli("import", FAULTS / folder / "issues.json").code == 0


def import_report(cli, path, *options):
    imported = cli("import-results", path, "--platform", "linux", *options, *JSON).json
    return imported["passed"], imported["failed"]


def verdicts(cli):
    return {row["name"]: row["verdict"] for row in cli("list", *JSON).json}


def candidates(cli):
    return [row["title"] for row in cli("triage", *JSON).json["candidates"]]


UNRELATED = {"test_unrelated": "not_run"}


@pytest.mark.parametrize(
    ("folder", "attempts", "expected_verdicts", "titles"),
    [
        ("namesakes", (1, 1), UNRELATED, []),
        ("file-as-classname", (1, 1), UNRELATED, []),
        ("go-titles", (0, 3), {"TestLoft": "broken", "TestDoor/left": "broken"}, []),
        ("gradle-parameters", (2, 1), UNRELATED, ['DISABLED farm SortTest::"[1] small"']),
        ("surplus-miscount", (2, 1), UNRELATED, ["DISABLED example.org/ranch/well::TestPump"]),
        ("xdist-group", (0, 1), {"test_cool": "broken"}, []),
        ("control-characters", (1, 1), UNRELATED, []),
    ],
)
def test_a_report(cli, folder, attempts, expected_verdicts, titles):
    import_issues(cli, folder)

    assert import_report(cli, FAULTS / folder / "report.xml", "--at", AT) == attempts
    assert verdicts(cli) == expected_verdicts
    assert candidates(cli) == titles


def test_results_may_arrive_before_the_issues(cli):
    import_issues(cli, "namesakes")
    import_report(cli, FAULTS / "go-titles/report.xml", "--at", AT)
    import_issues(cli, "go-titles")

    assert verdicts(cli) == UNRELATED | {"TestLoft": "broken", "TestDoor/left": "broken"}


@pytest.mark.parametrize("folder", ["gradle-parameters", "surplus-miscount"])
def test_an_issue_with_a_candidates_title_gets_its_results(cli, folder):
    import_issues(cli, folder)
    import_report(cli, FAULTS / folder / "report.xml", "--at", AT)
    (issue,) = json.loads((FAULTS / folder / "issues.json").read_text())
    (title,) = candidates(cli)
    Path("new.json").write_text(json.dumps([issue | {"number": 2, "title": title}]))

    assert cli("import", "new.json").code == 0

    assert sorted(verdicts(cli).values()) == ["flaky", "not_run"]
    assert "#2" in cli("show", title).out
    assert candidates(cli) == []


def test_a_placeholder_time_is_ignored(cli):
    import_issues(cli, "epoch-timestamp")
    import_report(cli, FAULTS / "epoch-timestamp/report.xml")

    assert verdicts(cli) == {"test_weighs": "flaky"}


def test_a_test_that_fails_in_one_browser_is_not_flaky(cli):
    import_issues(cli, "namesakes")
    suites = [
        f'<testsuite name="a.spec.ts" hostname="{browser}">'
        f'<testcase classname="a.spec.ts" name="loads">{outcome}</testcase></testsuite>'
        for browser, outcome in [("chromium", ""), ("webkit", "<failure/>")]
    ]
    Path("report.xml").write_text(f"<testsuites>{''.join(suites)}</testsuites>")

    assert import_report(cli, "report.xml", "--at", AT) == (1, 1)
    assert candidates(cli) == []


def run_test_press(*options):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--junit-xml=report.xml"]
    for name in ("pytest.ini", "test_press.py"):
        Path(name).write_bytes((FAULTS / "xfail" / name).read_bytes())
    subprocess.run([*command, *options], check=True, capture_output=True)


def test_an_expected_failure_under_the_plugin_is_a_failure(cli):
    import_issues(cli, "xfail")
    assert cli("publish", "site").code == 0
    run_test_press(
        "--quarantine-list=site/quarantine.json", "--quarantine-mode=only", "--quarantine-runs=4"
    )

    assert import_report(cli, "report.xml", "--at", AT) == (2, 2)
    assert verdicts(cli) == {"test_juice": "flaky"}


@pytest.mark.parametrize(
    ("issues", "expected"), [("xfail", {"test_juice": "flaky"}), ("namesakes", UNRELATED)]
)
def test_an_expected_failure_from_plain_pytest_counts_only_if_tracked(cli, issues, expected):
    import_issues(cli, issues)
    run_test_press("--keep-duplicates", "test_press.py", "test_press.py")

    import_report(cli, "report.xml", "--at", AT)

    assert verdicts(cli) == expected
    assert candidates(cli) == []


def test_short_citations_keep_a_test_skipped_in_source(cli):
    import_issues(cli, "citation-forms")

    assert cli("scan-source", FAULTS / "citation-forms").code == 0

    rows = cli("list", "--status", "all", *JSON).json
    assert [row["status"] for row in rows] == ["skipped_in_source"] * 2
