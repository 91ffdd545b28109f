"""`import-results`, and the verdicts that `list` and `show` give afterwards."""

import random
from pathlib import Path

import pytest
from sqlalchemy import func, select

from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved, suite, zipped
from tracker.store.result_tables import attempts as stored_attempts
from tracker.store.result_tables import batches
from tracker.times import iso

JSON = ("--format", "json")


@pytest.fixture
def disabled(tracker, github):
    github.disable("test_a", "rocm, windows")
    tracker.sync()


def stored(tracker):
    with tracker.db.read() as connection:
        columns = stored_attempts.c
        query = select(columns.test_key, func.sum(columns.passed), func.sum(columns.failed)).join(
            batches
        )
        rows = connection.execute(
            query.group_by(columns.test_key, batches.c.run_id, batches.c.platforms)
        )
        return sorted((key.split("\n")[-1], passed, failed) for key, passed, failed in rows)


def only_row(cli, *options):
    (row,) = cli("list", *JSON, *options).json
    return row


def import_enough(cli, platform, days=(97, 98, 99)):
    paths = [saved(attempts("test_a", passed=50), at=day(number)) for number in days]
    assert cli("import-results", *paths, "--platform", platform).code == 0


@pytest.mark.usefixtures("both_databases", "disabled")
def test_from_no_verdict_to_ready(cli):
    assert only_row(cli)["verdict"] is None

    import_enough(cli, "rocm")
    row = only_row(cli)
    assert row["verdict"] == "not_run"
    assert (
        row["verdict_evidence"]
        == "passed 150 of 150 times in 3 days of repeats on rocm; no known result on windows"
    )
    assert row["failure_rate_below"] is None

    import_enough(cli, "windows")
    row = only_row(cli, "--verdict", "ready")
    assert (
        row["verdict_evidence"] == "passed 150 of 150 times in 3 days of repeats on rocm, windows"
    )
    assert row["failure_rate_below"] == pytest.approx(0.63, abs=0.01)
    assert cli("list", "--verdict", "flaky,broken", *JSON).json == []


@pytest.mark.usefixtures("disabled")
def test_show_gives_results_by_platform_and_day(cli):
    import_enough(cli, "rocm")

    rocm, windows = cli("show", "test_a", *JSON).json["results"]

    assert (rocm["platform"], rocm["verdict"], rocm["passed"]) == ("rocm", "ready", 150)
    assert [each["date"] for each in rocm["days"]] == ["2026-06-09", "2026-06-08", "2026-06-07"]
    assert (windows["verdict"], windows["days"]) == ("not_run", [])


@pytest.mark.usefixtures("both_databases", "disabled")
def test_importing_a_run_again_changes_nothing(cli, tracker):
    report = saved(attempts("test_a", 2, 1, 4), attempts("test_other", 1, 1), at=day(99))
    Path("again.zip").write_bytes(zipped({"renamed.xml": report.read_text()}))

    for path in (report, report, "again.zip"):
        counts = cli("import-results", path, *JSON).json
        assert counts == {"files": 1, "passed": 3, "failed": 2, "skipped": 4}
        assert stored(tracker) == [("test_a", 2, 1)]


@pytest.mark.usefixtures("disabled")
def test_a_named_run_takes_its_shards_one_by_one(cli):
    shards = [saved(attempts("test_a", passed=number), at=day(99)) for number in (70, 80, 90)]
    for shard in shards + shards:
        cli("import-results", shard, "--run", "nightly 7", "--platform", "rocm")

    assert only_row(cli)["verdict_evidence"].startswith("passed 240 of 240 times in 1 day")


@pytest.mark.usefixtures("disabled")
def test_a_broken_file_stores_nothing_of_its_run_and_holds_up_no_other(cli, tracker):
    Path("run").mkdir()
    Path("run/a.xml").write_text(suite(attempts("test_a", passed=7), at=day(99)))
    Path("run/b.xml").write_text("<testsuite><testcase")
    other = saved(attempts("test_a", passed=1), at=day(99))

    result = cli("import-results", "run", other)

    assert result.code == 1
    assert "b.xml cannot be read" in result.err
    assert stored(tracker) == [("test_a", 1, 0)]


@pytest.mark.usefixtures("disabled")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.xml"], "missing.xml cannot be read: No such file"),
        (["empty"], "holds no JUnit report"),
        (["a.xml", "--at", "2999-01-01"], "in the future"),
    ],
)
def test_refusals_name_their_cause(cli, tracker, arguments, message):
    Path("empty").mkdir()
    Path("a.xml").write_text(suite(attempts("test_a", passed=1)))

    result = cli("import-results", *arguments)

    assert result.code == 1
    assert message in result.err
    assert stored(tracker) == []


def test_other_projects_also_keep_the_tests_that_failed(cli, tracker, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", "acme/kiln")
    tracker.configure()
    github.disable("test_a", repo="acme/kiln")
    tracker.sync()
    cases = [attempts("test_a", 1), attempts("test_flaky", 1, 1), attempts("test_fine", 1)]

    cli("import-results", saved(*cases, at=day(99)))

    assert stored(tracker) == [("test_flaky", 1, 1)]  # single passes need no row
    assert only_row(cli)["verdict"] == "passing"


@pytest.mark.usefixtures("disabled")
def test_skipped_attempts_count_for_nothing(cli):
    cli("import-results", saved(attempts("test_a", skipped=500), at=day(99)), "--platform", "rocm")

    assert only_row(cli)["verdict_evidence"] == "no known result on rocm, windows"


@pytest.mark.usefixtures("disabled")
def test_results_newer_than_the_last_poll_count_unless_an_instant_is_given(cli):
    import_enough(cli, "rocm,windows")
    failure = saved(attempts("test_a", failed=1), at=day(110))

    cli("import-results", failure, "--platform", "rocm")

    assert only_row(cli)["verdict"] == "broken"  # the window has left the passes behind
    assert only_row(cli, "--at", iso(day(100)))["verdict"] == "ready"
    assert only_row(cli, "--at", iso(day(98)))["verdict"] == "passing"
    assert only_row(cli, "--at", iso(day(50)))["verdict"] is None


def test_only_what_is_not_running_is_judged_and_only_by_results_of_its_kind(cli, tracker, github):
    github.disable("test_a").close(day(5))
    github.add("UNSTABLE pull / linux-jammy / test (default)")
    github.disable("test_b")
    tracker.sync()

    import_enough(cli, "linux")

    rows = cli("list", "--status", "all", *JSON).json
    assert {row["issues"][0]: row["verdict"] for row in rows} == {1: None, 2: None, 3: "not_run"}


def test_a_title_is_judged_by_the_worst_of_the_tests_generated_from_it(cli, tracker, github):
    github.disable("test_add")
    tracker.sync()
    passing = attempts("test_add_cuda_float32", passed=1, classname="TestACUDA")
    other = attempts("test_addmm_cuda_float32", failed=1, classname="TestACUDA")
    failing = attempts("test_add_cpu_int8", failed=1, classname="TestACPU")

    cli("import-results", saved(passing, other, at=day(98)), "--platform", "linux")
    assert only_row(cli)["verdict"] == "passing"

    cli("import-results", saved(failing, at=day(99)), "--platform", "linux")
    assert only_row(cli)["verdict"] == "broken"


@pytest.mark.usefixtures("disabled")
def test_the_numbers_are_settings(cli, monkeypatch):
    import_enough(cli, "rocm,windows", days=[99])
    assert only_row(cli)["verdict"] == "passing"

    monkeypatch.setenv("TRACKER_READY_PASSES", "50")
    monkeypatch.setenv("TRACKER_READY_RUNS", "1")
    assert only_row(cli)["verdict"] == "ready"


@pytest.mark.usefixtures("disabled")
def test_old_runs_are_deleted(cli, tracker):
    cli("import-results", saved(attempts("test_a", passed=1), at=day(-85)))
    cli("import-results", saved(attempts("test_a", passed=2), at=day(-70)))
    cli("import-results", saved(attempts("test_a", passed=3), at=day(99)))

    assert stored(tracker) == [("test_a", 2, 0), ("test_a", 3, 0)]


@pytest.mark.parametrize("seed", range(4))
def test_the_order_in_which_runs_arrive_does_not_matter(cli, tracker, github, monkeypatch, seed):
    chance = random.Random(seed)
    names = ["test_a", "test_b", "test_no_issue"]
    github.disable("test_a", "linux, mac", repo="acme/kiln")
    github.disable("test_b", "", repo="acme/kiln")
    arrivals = []
    for run in range(4):
        at = day(chance.randint(90, 100))
        for platform in ("linux", "mac"):
            failed = [chance.choice([0, 0, 0, 1]) for _ in names]
            cases = map(attempts, names, chance.choices([0, 75], k=3), failed)
            arrivals.append([saved(*cases, at=at), "--platform", platform, "--run", run])

    answers = []
    monkeypatch.setenv("TRACKER_REPOS", "acme/kiln")
    tracker.configure()
    for _ in range(2):
        tracker.sync()
        for arrival in chance.sample(arrivals, len(arrivals)):
            cli("import-results", *arrival)
        answers.append([cli("list", *JSON).json, cli("triage", *JSON).json])
        assert cli("forget", "acme/kiln", "--yes").code == 0

    assert all(row["verdict"] for row in answers[0][0])
    assert answers[0] == answers[1]


@pytest.mark.usefixtures("both_databases")
def test_a_flaky_test_is_stored_whatever_its_name(cli, tracker, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", "acme/kiln")
    tracker.configure()
    github.disable("test_other", repo="acme/kiln")
    tracker.sync()
    noise = random.Random(0).randbytes(3000).hex()  # PostgreSQL would compress a simpler name
    tests = [
        (f"test_a[{noise}1]", "TestA"),
        (f"test_a[{noise}2]", "TestA"),
        ("試" * 900, "A." * 3000 + "A"),
        ("[1] clay", "KilnTest"),  # as JUnit 5 names a parameterized test
        ("fires", "a kiln\nwhen hot"),
        ("", "TestA"),
    ]
    cases = [attempts(name, 2, 1, classname=classname) for name, classname in tests]

    assert cli("import-results", saved(*cases, at=day(99))).code == 0

    assert [counts for _name, *counts in stored(tracker)] == [[2, 1]] * len(tests)
    assert cli("triage").code == 0
