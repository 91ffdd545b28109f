"""Every way to ask about a test gets CI's answer."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import event

from tests.fakes.issues import BOT, day
from tests.fakes.junit import attempts, saved
from tests.support import CASES, load_history
from tracker.reports.lookup import look_up

NAMES = CASES / "names"
ORCHARD = "acme/orchard"
LIST = "disable the following tests:\n```\n{}\n```\n"


@pytest.fixture
def ask(cli):
    return lambda *arguments: cli(*arguments, "--format", "json").json


@pytest.fixture
def load(cli, github):
    def load(name):
        if name.endswith(".jsonl"):
            load_history(github, f"names/{name}")
        assert (cli("sync") if name.endswith(".jsonl") else cli("import", NAMES / name)).code == 0

    return load


def skipped_on(answer):
    return {row["platform"]: row["issues"] for row in answer["skipped"] if row["skipped"]}


@pytest.mark.parametrize("workflow", ["nightly / ", ""])
def test_a_job_is_covered_by_a_shorter_title(load, cli, ask, workflow):
    load("job-covered.json")
    name = f"{workflow}linux-oak-py3 / test (default, 1, 3, big)"
    assert skipped_on(ask("show", name)) == {"linux": [12]}
    assert "Disabled by #12" in cli("show", name).out
    assert [row["issues"] for row in ask("list", "--search", name)] == [[12]]
    assert "marked unstable by #11" in cli("show", name, "--at", "2026-03-05").out


def test_a_rust_binary(load, ask):
    load("rust-binary.json")
    assert [(row["name"], row["status"]) for row in ask("list")] == [("test_overflow", "disabled")]
    assert ask("audit") == []


def test_a_whole_file(load, ask):
    load("whole-file.json")
    assert skipped_on(ask("show", "py/tests/test_ladder.py::test_rung")) == {"all": [41]}


def test_one_name_in_two_files(load, ask):
    load("two-files.json")
    assert {row["file"]: row["status"] for row in ask("list", "--status", "all")} == {
        "tests/test_pear.py": "disabled",
        "tests/test_plum.py": "reenabled",
    }
    assert skipped_on(ask("show", "tests/test_plum.py::test_ripens")) == {}
    by_file = {row["file"]: row["skipped"] for row in ask("show", "test_ripens")["skipped"]}
    assert by_file == {"tests/test_pear.py": True, "tests/test_plum.py": False}


def test_the_bot_takes_a_recovered_test_off_a_list(load, ask):
    load("multiple-recovered.jsonl")
    (row,) = ask("list", "--status", "reenabled")
    assert (row["name"], row["reason"]) == ("test_newt", "passed_reruns")


def test_the_bots_comment_is_only_about_the_tests_that_it_names(tracker, github):
    issue = github.add("DISABLED MULTIPLE x", LIST.format("test_a (m.T)\ntest_ab (m.T)"))
    issue.edit(day(1), LIST.format("test_c (m.T)")).comment(day(1), "No longer flaky: test_ab.")
    tracker.sync()
    assert tracker.rows()["test_a"].reason == "edited"
    assert tracker.rows()["test_ab"].reason == "passed_reruns"


def test_a_lists_sample_error_is_one_tests(load, ask):
    load("multiple-error.json")
    assert ask("show", "test_toad")["targets"][0]["sample_error"] == ""
    assert ask("show", "test_newt")["targets"][0]["sample_error"].endswith("no newts")


def test_a_list_whose_body_is_unknown_is_not_unreadable(load, ask):
    load("multiple-no-body.json")
    assert ask("audit") == []


def test_the_file_in_a_link(load, ask):
    load("typed-body.json")
    (row,) = ask("list", "--search", "test_flowers")
    assert row["file"] == "garden/test_flowers.py"


def test_a_word_before_it_was_valid(load, cli, ask):
    load("word-not-yet-valid.jsonl")
    assert len(skipped_on(ask("show", "test_moss", "--at", "2025-08-15"))) == 9
    cli("export", "lists", "--at", "2025-08-15")
    assert "xpu" not in Path("lists/disabled-tests-condensed.json").read_text()


def test_an_open_issue_narrows_when_its_word_becomes_valid(tracker, github):
    valid_from = datetime(2025, 8, 29, tzinfo=UTC)
    github.disable("test_a", "xpu", at=day(-300))
    github.disable("test_b", "xpu", at=day(-300), repo=ORCHARD)
    tracker.configure(repos=["pytorch/pytorch", ORCHARD])
    tracker.sync()
    assert tracker.rows(until=day(-200))["test_a"].platforms == ()
    assert tracker.rows(until=day(-200))["test_b"].platforms == ("xpu",)
    assert tracker.rows()["test_a"].platforms == ("xpu",)
    assert tracker.rows(platforms=("mac",))["test_a"].since == valid_from


def test_a_refused_issue_never_disabled_anything(load, ask):
    load("refused.jsonl")
    stats = ask("stats")
    assert stats["time_to_reenable"]["episodes"] == 0
    assert stats["ends"]["reenabled"] == 0
    assert [row["status"] for row in ask("list", "--status", "all")] == ["never_disabled"]


def test_a_refused_issue_counts_once_it_is_reopened_for_good(tracker, github):
    issue = github.disable("test_a").comment(day(0, seconds=3), "You don't have permission.")
    issue.close(day(0, seconds=4), actor=BOT)
    issue.reopen(day(1)).close(day(1, seconds=4), actor=BOT).reopen(day(2))
    tracker.sync()
    assert tracker.rows()["test_a"].episodes == 1
    assert tracker.rows()["test_a"].since == day(2)
    assert tracker.lists(until=day(0, seconds=1))["disabled-tests-condensed"] == {}


@pytest.mark.parametrize(
    "text",
    [
        "test/test_ops.py::TestViewCUDA::test_view_cuda_float32",
        "test_view_cuda_float32",
        "TestViewCUDA.test_view_cuda_float32",
        "test_view_cuda_float32 (__main__.TestViewCUDA)",
        " `test_view (TestView)` ",
        "DISABLED test_view (__main__.TestView)",
        "https://github.com/pytorch/pytorch/issues/7",
        "https://github.com/PyTorch/pytorch/issues/7#issuecomment-1",
        "pytorch/pytorch#7",
    ],
)
def test_every_pasted_form_leads_to_the_issue(cli, ask, github, text):
    github.disable("test_view", "rocm", suite="TestView", number=7)
    github.disable("test_viewer", suite="TestView", number=8)
    cli("sync")
    assert skipped_on(ask("show", text)) == {"rocm": [7]}
    assert [row["issues"] for row in ask("list", "--search", text)] == [[7]]
    assert "Skipped on rocm by #7" in cli("list", "--search", text).err
    assert ask("trend", "--search", text)[-1]["count"] == 1


def test_the_title_of_a_list_leads_to_its_tests(cli, ask, github):
    github.add("DISABLED MULTIPLE in the pond", LIST.format("test_a (m.T)\ntest_b (m.T)"))
    cli("sync")
    assert len(ask("list", "--search", "DISABLED MULTIPLE in the pond")) == 2


def test_words_still_match_anywhere(cli, ask, github):
    github.disable("test_view", suite="TestOps")
    github.disable("test_preview", suite="TestUi")
    cli("sync")
    assert len(ask("list", "--search", "VIEW")) == 2
    assert [row["name"] for row in ask("list", "--search", "view ui")] == ["test_preview"]


def test_a_reenabled_test_can_still_be_skipped_by_a_shorter_suite(cli, ask, github):
    github.disable("test_a", "rocm", suite="TestCuda")
    github.disable("test_a", "linux", suite="TestCudaMultiGPU").close(day(1))
    cli("sync")
    assert skipped_on(ask("show", "#2")) == {"rocm": [1]}


def test_the_queries_of_show_do_not_grow_with_its_namesakes(tracker, github):
    lines = "\n".join(f"test_a (m.Test{number}x)" for number in range(300))
    github.add("DISABLED MULTIPLE namesakes", LIST.format(lines))
    tracker.sync()
    queries = []
    event.listen(tracker.db.engine, "before_cursor_execute", lambda *_: queries.append(1))
    answer = tracker.report(look_up, "test_a")
    assert len(answer.targets) == 300
    assert len(answer.skipped) == 300 * 9
    assert len(queries) < 30


def test_without_rules_no_platform_covers_another(tracker, github):
    github.disable("test_a", "linux, dynamo", repo=ORCHARD)
    tracker.configure(repos=[ORCHARD])
    tracker.sync()
    assert tracker.statuses(platforms=("linux",)) == {"test_a": "disabled"}
    assert tracker.statuses(platforms=("rocm", "inductor")) == {}


def test_only_a_repository_with_owner_labels_gets_no_owner(cli, ask, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", ORCHARD)
    github.disable("test_a", repo=ORCHARD, labels=["bug"], at=day(99))
    cli("sync")
    assert ask("audit") == []
    github.disable("test_b", repo=ORCHARD, labels=["module: pear"], at=day(100))
    cli("sync")
    assert [(row["issue"], row["code"]) for row in ask("audit")] == [(1, "no_owner")]


def test_a_repository_can_have_its_own_owner_labels_and_platforms(cli, ask, github):
    settings = f'[repo."{ORCHARD}"]\nowner_labels = ["team/"]\nplatforms = ["arm64", "win"]'
    Path("tracker.toml").write_text(settings)
    github.disable("test_a", "arm64", repo=ORCHARD, labels=["team/pear", "module: nn"])
    cli("sync")
    assert [row["owners"] for row in ask("list", "--owner", "pear")] == [["team/pear"]]
    rows = ask("show", "test_a")["skipped"]
    assert {row["platform"]: row["skipped"] for row in rows} == {"arm64": True, "windows": False}


def test_without_rules_the_platforms_are_those_of_the_issues_and_results(cli, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", f"{ORCHARD},pytorch/pytorch")
    github.disable("test_elsewhere", "rocm")
    github.disable("test_a", "arm64", repo=ORCHARD)
    github.disable("test_b", "", repo=ORCHARD)
    cli("sync")
    report = saved(attempts("test_c", 1), at=day(99))
    assert cli("import-results", report, "--platform", "windows", "--repo", ORCHARD).code == 0

    assert "Skipped on arm64 by #2\n  Not skipped on windows\n" in cli("show", "test_a").out
    assert "Skipped on arm64, windows and any other platform by #3" in cli("show", "test_b").out
