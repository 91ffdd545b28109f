import pytest

from tests.fakes.issues import day
from tests.support import compare, load_history, read_cases
from tracker.reports.lookup import look_up
from tracker.reports.query import Query
from tracker.reports.rows import targets

pytestmark = pytest.mark.usefixtures("both_databases")


def test_the_known_histories(cli, github):
    load_history(github, "lifecycle.jsonl")
    assert cli("sync").code == 0
    rows = {row["name"]: row for row in cli("list", "--status", "all", "--format", "json").json}
    expected = {row["name"]: row for row in read_cases("lifecycle-expected.jsonl")}
    assert {name: {key: rows[name][key] for key in expected[name]} for name in rows} == expected
    assert rows["test_fixed"]["evidence_url"].endswith("/commit/" + "a" * 40)
    assert rows["test_recovered"]["evidence"] == "passed 450 reruns"
    assert "#issuecomment" in rows["test_recovered"]["evidence_url"]


def test_each_platform_has_its_own_history_at_any_instant(tracker, github):
    github.disable("test_a", "mac, win").edit(day(5), "Platforms: mac").edit(
        day(9), "Platforms: mac, win"
    )
    tracker.sync()

    def seen(at, *platforms):
        row = tracker.rows(until=at, platforms=platforms).get("test_a")
        return row and (row.status, row.episodes, row.reason)

    assert seen(day(-1)) is None
    assert seen(day(6)) == ("partly_reenabled", 1, None)
    assert seen(day(6), "mac") == ("disabled", 1, None)
    assert seen(day(6), "windows") == ("reenabled", 1, "edited")
    assert seen(day(9), "windows") == ("disabled", 2, None)
    assert seen(day(9)) == ("disabled", 1, None)
    assert seen(day(9), "rocm") is None


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("rocm", "linux", "disabled"),
        ("linux, rocm", "linux", "disabled"),
        ("mac", "", "disabled"),
        ("linux", "rocm", "partly_reenabled"),
        ("", "linux, mac", "partly_reenabled"),
    ],
)
def test_narrowing_is_about_where_the_test_is_skipped(tracker, github, before, after, status):
    github.disable("test_a", before).edit(day(5), f"Platforms: {after}")
    tracker.sync()
    assert tracker.statuses() == {"test_a": status}


def test_a_gap_of_an_hour_is_a_relapse_and_a_shorter_one_is_not(tracker, github):
    github.disable("test_a").close(day(1)).reopen(day(1, minutes=59, seconds=59))
    github.disable("test_b").close(day(1)).reopen(day(1, hours=1))
    tracker.sync()
    assert {name: row.episodes for name, row in tracker.rows().items()} == {
        "test_a": 1,
        "test_b": 2,
    }
    assert tracker.lists(until=day(1, minutes=5))["disabled-tests-condensed"] == {}


def test_reasons_take_the_first_match_and_trust_only_the_bot(tracker, github):
    passed = "It is not flaky anymore after 200 reruns."
    github.disable("test_quoted").comment(day(1), passed, actor="someone").close(day(1))
    github.disable("test_long_before").comment(day(1), passed).close(day(1, minutes=11))
    github.disable("test_just_after").close(day(1)).comment(day(1, minutes=9), passed)
    github.disable("test_pull").comment(day(1), passed).close(day(1), pull=3)
    github.disable("test_duplicate").close(day(1), pull=3, reason="duplicate")
    tracker.sync()
    assert {name: row.reason for name, row in tracker.rows().items()} == {
        "test_quoted": "manual",
        "test_long_before": "manual",
        "test_just_after": "passed_reruns",
        "test_pull": "fix",
        "test_duplicate": "duplicate",
    }


def test_a_closed_issue_that_ci_ignored_never_disabled_anything(tracker, github):
    github.disable("test_a,b").close(day(1))
    tracker.sync()
    assert tracker.statuses() == {"test_a,b": "never_disabled"}
    assert tracker.statuses(statuses=()) == {}


def test_filters(tracker, github):
    github.disable("test_rocm", "rocm", labels=["module: rocm", "triaged"])
    github.disable("test_linux_100", "linux", "TestB", labels=["oncall: pt2", "skipped"])
    github.disable("test_all", "", labels=[])
    github.disable("test_mac", "macos")
    github.add("UNSTABLE trunk / linux-jammy / test")
    github.add("UNSTABLE trunk / linux-rocm6.0 / test")
    tracker.sync()
    tests = {"kind": "test"}
    for where, names in [
        ({"platforms": ("rocm",), **tests}, "test_all test_linux_100 test_rocm"),
        ({"platforms": ("rocm",), "named_only": True, **tests}, "test_rocm"),
        ({"platforms": ("rocm",), "kind": "job"}, "trunk / linux-rocm6.0 / test"),
        ({"platforms": ("mac", "windows")}, "test_all test_mac"),
        ({"suites": ("testb",)}, "test_linux_100"),
        ({"owners": ("pt2", "module: rocm")}, "test_linux_100 test_rocm"),
        ({"owners": ("none",)}, "test_all"),
        ({"labels": ("skipped",)}, "test_linux_100"),
        ({"triaged": True}, "test_rocm"),
        ({"triaged": False, "suites": ("TestA",)}, "test_all test_mac"),
        ({"search": "LINUX testb"}, "test_linux_100"),
        ({"search": "#4"}, "test_mac"),
        ({"search": "%"}, ""),
        ({"search": "' OR 1=1 --\x00"}, ""),
    ]:
        assert " ".join(sorted(tracker.rows(**where))) == names, where


def test_a_cut_list_keeps_the_open_and_the_most_recent(tracker, github):
    for name, closed in (("old", 5), ("older", 2), ("recent", 90)):
        github.disable(f"test_{name}").close(day(closed))
    github.disable("test_open")
    tracker.sync()
    rows = tracker.report(
        lambda reader, filters: targets(reader, Query(filters), slice(2)), statuses=("all",)
    )
    assert [row.name for row in rows] == ["test_open", "test_recent"]


def test_export_keeps_the_generators_quirks(tracker, github):
    github.disable("test_a", "mac, macos, cuda", number=99)
    github.disable("test_a", "Win", number=100)
    github.disable("test_b", "linux", number=101)
    github.disable("test_b", "cuda", number=102)
    github.disable("test_c/d", number=103)
    github.add("UNSTABLE  a / b/c / d ", number=104, author="first")
    github.add("UNSTABLE a / b/c / d", number=105, author="second")
    tracker.sync()
    url = "https://github.com/pytorch/pytorch/issues/"
    assert tracker.lists() == {
        "disabled-tests-condensed": {
            "test_a (__main__.TestA)": ["100", f"{url}100", ["mac", "macos", "win"]],
            "test_b (__main__.TestA)": ["101", f"{url}101", []],
        },
        "disabled-jobs": {
            "test_c/d (__main__.TestA)": [
                *("pytorch-bot", "103", f"{url}103"),
                *("test_c", "d (__main__.TestA)", ""),
            ]
        },
        "unstable-jobs": {"a / b/c / d": ["second", "105", f"{url}105", "a", "b", "c / d"]},
    }


@pytest.mark.parametrize(
    ("asked", "skipped_on"),
    [
        (
            "test/test_a.py::TestFooCUDA::test_x_cuda_float32",
            "asan dynamo inductor linux rocm slow xpu",
        ),
        ("test_x_int8 (__main__.TestFoo)", "asan dynamo inductor linux rocm slow xpu"),
        ("test_y_cuda", "mac"),
        ("2", "mac"),
        ("https://github.com/pytorch/pytorch/issues/2#issuecomment-1", "mac"),
        ("DISABLED test_z (__main__.TestFoo)", ""),
    ],
)
def test_show_matches_as_ci_does(tracker, github, asked, skipped_on):
    github.disable("test_x", "linux", "TestFoo")
    github.disable("test_y_cuda", "mac", "TestFoo")
    github.disable("test_z", "mac", "TestFoo").close(day(1))
    tracker.sync()
    answer = tracker.report(look_up, asked)
    assert " ".join(v.platform for v in answer.skipped if v.skipped) == skipped_on


@pytest.mark.parametrize("asked", ["test_convolution_cuda", "t.py::TestBar::test_convolution"])
def test_an_unknown_name_gets_the_nearest(cli, github, asked):
    github.disable("test_convolution", "linux", "TestFoo")
    cli("sync")
    result = cli("show", asked)
    assert result.code == 1
    assert "nearest names are:\n  test_convolution" in result.err


def test_show_says_why_an_issue_has_no_history(cli, github):
    github.add("DISABLED it is slow")
    cli("sync")
    assert "has named no test and no job" in cli("show", "#1").err
    assert "not a tracked issue" in cli("show", "2").err


def test_compare(tracker, github):
    github.disable("test_untouched")
    github.disable("test_new", at=day(15))
    github.disable("test_fixed").close(day(15), pull=1)
    github.disable("test_gone").comment(day(15), "I cannot find any mention of this test").close(
        day(15)
    )
    github.disable("test_wider", "rocm").edit(day(15), "Platforms: linux")
    github.disable("test_narrower", "").edit(day(15), "Platforms: mac")
    github.disable("test_same", "linux").edit(day(15), "Platforms: linux, rocm")
    github.disable("test_brief", at=day(12)).close(day(13))
    github.disable("test_later", at=day(25))
    github.add("UNSTABLE a / b", at=day(15))
    tracker.sync()
    assert [(d.change, d.name) for d in tracker.report(compare, since=day(10), until=day(20))] == [
        ("disabled", "test_new"),
        ("unstable", "a / b"),
        ("reenabled", "test_fixed"),
        ("removed", "test_gone"),
        ("widened", "test_wider"),
        ("narrowed", "test_narrower"),
        ("came_and_went", "test_brief"),
    ]
