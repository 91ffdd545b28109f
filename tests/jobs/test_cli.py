import csv
import io
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fakes.issues import day
from tests.support import load_history

REPORTS = [
    "list",
    "show test_relapse",
    "compare 2026-03-03 2026-03-21",
    "trend --by owner",
    "stats",
    "audit",
    "waves",
]


@pytest.fixture
def synced(cli, github):
    load_history(github, "lifecycle.jsonl")
    cli("sync")


@pytest.mark.parametrize("command", REPORTS)
def test_reports_print_in_every_format(cli, synced, command):
    table, as_json, as_csv = (
        cli(*command.split(), "--format", x) for x in ("table", "json", "csv")
    )
    assert (table.code, as_csv.code) == (0, 0)
    rows = list(csv.DictReader(io.StringIO(as_csv.out)))
    assert all((table.out, rows, as_json.json))
    if isinstance(as_json.json, list):
        assert [list(row) for row in rows] == [list(row) for row in as_json.json]


@pytest.mark.parametrize(
    "command",
    [
        "list --kind TEST",
        "list --kind Job",
        "list --status ALL",
        "list --status Reenabled,DISABLED",
        "list --platform ROCm",
        "list --repo PyTorch/PyTorch",
        "list --suite TESTLIFE",
        "list --owner NN",
        "list --search TEST_RELAPSE",
        "list --format JSON",
        "trend --by Platform",
        "show test_relapse --platform WIN --format CSV",
        "digest preview --format Json",
    ],
)
def test_case_does_not_matter(cli, synced, command):
    as_typed = cli(*command.split())
    in_lower_case = cli(*command.lower().split())

    assert as_typed.code == 0, as_typed.err
    assert as_typed.out != ""
    assert as_typed.out == in_lower_case.out


def test_kind_chooses_tests_or_jobs(cli, synced):
    jobs = cli("list", "--kind", "JOB", "--format", "json").json

    assert {row["kind"] for row in jobs} == {"job"}
    assert cli("list", "--kind", "other").code == 2


def test_show_tells_the_story(cli, synced):
    out = cli("show", "test_relapse", "--platform", "rocm", "--platform", "win").out
    for words in (
        "Skipped on rocm by #5",
        "Not skipped on windows",
        "passed 450 reruns",
        "reopened",
    ):
        assert words in out


def test_parse_says_what_ci_will_do(cli):
    title = "DISABLED test_a(__main__.TestA)"
    assert cli("parse", title, "--body", "Platforms: win").out == (
        "CI will keep running test_a in TestA on windows.\n\n"
        "title_ignored: CI ignores this title and test_a keeps running: "
        "it is not in the exact form.\n"
        "  Fix: DISABLED test_a (__main__.TestA)\n"
    )
    parsed = cli("parse", title, "--repo", "a/b", "--format", "json").json
    assert (parsed["kind"], parsed["action"], parsed["problems"]) == ("test", "disabled", [])
    assert "title_ignored" in cli("parse", title, "--format", "csv").out


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("list --at yesterday", "is not a date"),
        ("list --status off", "Choose from: all, not_running"),
        ("list --platform cuda", "Choose from: asan"),
        ("list --repo a/b", "Choose from: pytorch/pytorch"),
        ("compare 2026-04-01 2026-03-01", "earlier date first"),
        ("digest send nobody", "The settings have: weekly"),
        ("--demo sync", "only for reading"),
    ],
)
def test_wrong_usage_exits_2_with_the_cure(cli, synced, command, words):
    result = cli(*command.split())
    assert (result.code, result.out, words in result.err) == (2, "", True), result.err


def test_doubts_go_to_standard_error(cli, synced):
    assert "Did you mean TestLife?" in cli("list", "--suite", "TestLif").err
    assert "The data ends at 2026-06-10T09:00:00Z" in cli("list", "--at", "2030-01-01").err


def test_no_data_is_a_failure_and_not_an_empty_answer(cli):
    result = cli("export", "out")
    assert (result.code, "demo" in result.err, Path("out").exists()) == (1, True, False)


def test_a_strangers_text_is_no_formula_and_no_escape_code(cli, github):
    github.add("UNSTABLE =HYPERLINK(1) / \x1b[2J[red]x", at=day(99))
    cli("sync")
    assert next(csv.DictReader(io.StringIO(cli("list", "--format", "csv").out)))["name"][0] == "'"
    assert "=HYPERLINK(1) /  [2J[red]x" in cli("list").out


def test_forget(cli, synced):
    assert cli("forget", "pytorch/pytorch", "--yes").code == 0
    assert "no data yet" in cli("list").err


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--no-jobs", "--port", taken.getsockname()[1])
    assert (result.code, "Choose another --port" in result.err) == (1, True)


def test_the_demo_has_its_own_database_and_every_kind_of_history(cli):
    result = cli("--demo", "list", "--status", "all", "--format", "json")
    assert "Made-up" in result.err
    assert {row["status"] for row in result.json} >= {
        *(
            "disabled",
            "unstable",
            "partly_reenabled",
            "reenabled",
            "skipped_in_source",
            "ineffective",
        )
    }
    assert {row["reason"] for row in result.json} >= {"fix", "passed_reruns", "test_gone", "edited"}
    assert len(cli("--demo", "waves", "--format", "json").json) >= 4
    assert not Path("tracker.db").exists()


@pytest.mark.parametrize("arguments", [["--help"], ["list", "--help"], ["parse", "DISABLED a"]])
def test_help_and_parse_load_nothing_heavy(arguments):
    script = (
        "import atexit, json, sys; from jobs.cli import main;"
        "atexit.register(lambda: print(json.dumps(list(sys.modules)))); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, check=True
    )
    loaded = set(json.loads(done.stdout.splitlines()[-1]))
    assert "typer" in loaded
    assert not loaded & {"streamlit", "pandas", "sqlalchemy", "httpx"}


@pytest.fixture
def moved(cli, github):
    """A closed issue, and a file that skips its test but has not been scanned."""
    github.disable("test_a").close(day(5))
    cli("sync")
    Path("t.py").write_text('@skip("#1")\ndef test_a(): ...')


@pytest.mark.parametrize("command", ["stats", "compare 2026-03-03", "list --status all", "trend"])
def test_a_report_says_once_that_the_source_was_not_checked(cli, moved, command):
    assert cli(*command.split()).err.count("were not checked") == 1
    cli("scan-source", "t.py")
    assert "were not checked" not in cli(*command.split()).err


def test_collect_is_offered_for_the_source_only_if_it_would_read_it(cli, moved, monkeypatch):
    assert 'were not checked. Set "source_url" to check them.' in cli("stats").err
    monkeypatch.setenv("TRACKER_SOURCE_URL", "http://127.0.0.1:9/made-up.git")
    assert "were not checked. `flaky-tracker collect` checks them." in cli("stats").err


def test_trend_leads_with_not_running_and_gives_both_parts(cli, moved):
    assert cli("trend").out.splitlines()[0].endswith("  DISABLED")
    cli("scan-source", "t.py")
    lines = cli("trend").out.splitlines()
    assert lines[0].endswith("NOT RUNNING  BY ISSUE  IN SOURCE")
    assert lines[-1].split()[-3:] == ["1", "0", "1"]


def test_a_search_tells_of_a_skipped_test_that_it_does_not_list(cli, moved):
    cli("scan-source", "t.py")
    assert "1 test skipped in source" in cli("list", "--search", "test_").err


def test_stats_says_how_many_came_back_and_stayed(cli, github):
    github.disable("test_a").close(day(2)).reopen(day(3)).close(day(4))
    github.disable("test_b").close(day(2))
    cli("sync")
    text = cli("stats").out
    assert "2 tests came back, in 3 re-enables" in text
    assert "1 of those ended in another disable and 2 did not" in text
