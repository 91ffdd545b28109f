"""From reports of ordinary CI runs to `triage`."""

import json
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from jobs.collect.reports import lasting_name
from jobs.import_results import Overrides, import_results
from tests.fakes.issues import day
from tests.fakes.junit import attempts
from tests.support import examples
from tracker.formats import to_json
from tracker.reports.evidence.triage import triage
from tracker.store.result_tables import attempts as stored_attempts
from tracker.store.result_tables import case_names, runs
from tracker.times import iso

REPO = "made-up/kiln"
CASES = {"p": {"passed": 1}, "f": {"failed": 1}, "m": {"passed": 1, "failed": 1}}


@pytest.fixture(autouse=True)
def _project(both_databases, tracker, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", REPO)
    tracker.configure()
    github.disable("test_disabled", repo=REPO, association="OWNER")
    tracker.sync()


def report(cases, at, **properties):
    stated = "".join(
        f"<property name={quoteattr(k)} value={quoteattr(v)}/>" for k, v in properties.items()
    )
    path = Path(f"report-{len(list(Path().glob('report-*')))}.xml")
    path.write_text(
        f'<testsuite timestamp="{iso(at)}"><properties>{stated}</properties>{cases}</testsuite>'
    )
    return path


def reports(tests, job="linux-py3.10", end=100, **properties):
    """A report for each letter of the tests, a day apart and up to the day before `end`."""
    length = len(next(iter(tests.values())))
    paths = []
    for run in range(length):
        cases = "".join(
            attempts(name, **CASES[letters[run]])
            for name, letters in tests.items()
            if letters[run] != "-"
        )
        stated = {"job": job, "platform": "linux, py3.10", "commit": f"c{run}", "run": str(run)}
        paths.append(report(cases, day(end - length + run), **stated | properties))
    return paths


@pytest.fixture
def imported(cli):
    def run(*paths):
        assert cli("import-results", *paths).code == 0
        return cli("triage", "--format", "json").json

    return run


def test_a_test_that_fails_in_some_pushes_is_a_candidate_and_one_that_always_does_is_not(imported):
    tests = {
        "test_rare": "pppfpppppfppppppppppp",
        "test_often": "pfp" * 7,
        "test_old": "p" * 15 + "f" * 6,
    }
    on_other = reports(dict.fromkeys(tests, "p" * 21), job="linux-py3.12")

    found = imported(*reports(tests), *on_other)

    often, rare = found["candidates"]
    assert (often["name"], often["red_runs"], often["failure_rate"]) == ("test_often", 7, 0.3333)
    assert (often["jobs"], often["commit"], often["reopen"]) == (["linux-py3.10"], "c1", None)
    assert often["body"].startswith("Platforms: linux\n")
    assert (rare["name"], rare["red_runs"]) == ("test_rare", 2)
    (broken,) = found["broken"]
    assert (broken["name"], broken["commit"], broken["jobs"]) == (
        "test_old",
        "c15",
        ["linux-py3.10"],
    )


def test_a_disabled_test_can_be_broken_too_and_list_gives_its_cost(cli, imported):
    (broken,) = imported(*reports({"test_disabled": "pfff"}))["broken"]
    (row,) = cli("list", "--format", "json").json

    assert broken["issues"] == [1]
    assert (row["verdict"], row["failure_rate"], row["red_runs"]) == ("broken", 0.75, 3)
    assert cli("triage", "--owner", "nn", "--format", "json").json["broken"] == [broken]
    assert cli("triage", "--owner", "none", "--format", "json").json["broken"] == []


def test_a_reenabled_test_that_flakes_again_is_a_candidate_to_reopen(
    cli, tracker, github, imported
):
    github.disable("test_again", repo=REPO).close(day(101))
    github.disable("test_fixed", repo=REPO).close(day(108, hours=1))
    tracker.sync(day(110))

    (candidate,) = imported(*reports({"test_again": "ppmp", "test_fixed": "pmmp"}, end=110))[
        "candidates"
    ]

    assert (candidate["name"], candidate["reopen"]) == ("test_again", 2)
    assert candidate["action"].startswith("Reopen #2")
    assert cli("triage", "--owner", "nn", "--format", "json").json["candidates"] == [candidate]
    assert cli("triage", "--owner", "none", "--format", "json").json["candidates"] == []


def test_an_outage_is_one_row(cli, imported):
    found = imported(*reports({f"test_{number}": "pfpffp" for number in range(25)}))

    assert (found["candidates"], found["broken"]) == ([], [])
    assert [(row["commit"], row["runs"], row["tests"]) for row in found["outages"]] == [
        ("c3", 2, 25),
        ("c1", 1, 25),
    ]
    assert "25 tests failed together" in cli("triage", "--all").out


def test_passes_from_before_a_test_had_an_issue_or_a_failure_are_known_without_a_row_each(
    tracker, imported
):
    imported(*reports({"test_a": "pppp", "test_b": "pppp"}))
    with tracker.db.read() as connection:
        assert connection.scalar(select(func.count()).select_from(stored_attempts)) == 0

    retry = report(attempts("test_a", failed=1), day(99), job="linux-py3.10", run="3", commit="c3")
    (candidate,) = imported(retry)["candidates"]

    assert (candidate["name"], candidate["failure_rate"]) == ("test_a", 0.25)


def test_a_test_that_passes_alone_is_not_ready_and_shared_state_is_no_failure(cli, imported):
    first_passes = attempts("test_disabled", passed=1) + attempts("test_disabled", failed=49)
    nights = [
        report(attempts("test_disabled", passed=50), day(n), mode="repeats") for n in range(70, 99)
    ]
    imported(*nights, report(first_passes, day(99), mode="repeats"))

    (row,) = cli("list", "--format", "json").json
    assert row["verdict"] == "passing"
    assert "ordinary run of the suite" in row["verdict_evidence"]


def test_an_expected_failure_counts_against_a_tracked_test_and_makes_no_candidate(cli, imported):
    xfail = '<testcase classname="TestA" name="{}"><skipped type="pytest.xfail"/></testcase>'
    cases = "".join(
        xfail.format(name) + attempts(name, passed=1) for name in ("test_disabled", "test_b")
    )

    assert imported(report(cases, day(99)))["candidates"] == []
    assert [row["verdict"] for row in cli("list", "--format", "json").json] == ["flaky"]

    imported(report(xfail.format("test_disabled"), day(98)))
    assert [row["red_runs"] for row in cli("list", "--format", "json").json] == [0]


def test_the_options_replace_what_a_report_says(cli):
    for number, path in enumerate(reports({"test_a": "fff"})):
        assert cli("import-results", path, "--job", "gpu", "--commit", f"abc{number}").code == 0

    (broken,) = cli("triage", "--format", "json").json["broken"]
    assert (broken["jobs"], broken["commit"]) == (["gpu"], "abc0")


def test_a_report_from_a_pull_request_is_refused(cli):
    result = cli("import-results", *reports({"test_a": "m"}, pull_request="true"))

    assert result.code == 1
    assert "pull request" in result.err
    assert not cli("triage", "--format", "json").json["has_results"]


def test_names_that_no_stored_run_has_are_forgotten(tracker, imported):
    imported(report(attempts("test_old", passed=1), day(-200)))
    imported(*reports({"test_new": "pfpfp"}))

    with tracker.db.read() as connection:
        assert connection.scalar(select(func.sum(case_names.c["count"]))) == 1
    assert [
        row["name"] for row in imported(*reports({"test_newer": "pm"}, job="b"))["candidates"]
    ] == ["test_new", "test_newer"]


letters = st.text("pppfm-", min_size=6, max_size=6)
suites = st.fixed_dictionaries({"test_a": letters, "test_disabled": letters})


@examples(25)
@given(suites, suites, suites, st.randoms(use_true_random=False))
def test_the_order_and_the_grouping_of_reports_do_not_matter(
    tracker, first, retried, other, random
):
    paths = [*reports(first), *reports(retried, attempt="2"), *reports(other, job="linux-py3.12")]

    def triage_after(calls):
        with tracker.db.write() as connection:
            connection.execute(runs.delete())
        for call in calls:
            import_results(tracker.runtime, tracker.repo(REPO), call, Overrides())
        return json.loads(to_json(tracker.report(triage)))

    in_order = triage_after([paths])
    random.shuffle(paths)
    assert triage_after([[path] for path in paths]) == in_order


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test-reports-ubuntu-latest-3.10-queue", "ubuntu-latest-3.10-queue"),
        ("test-reports-linux-py3.12-attempt-2", "linux-py3.12"),
        ("test-reports-linux-2", "linux"),
        ("test-reports-runattempt2-linux-shard-3-of-8_31234567890", "linux"),
        ("junit-node-18-9fceb02d0ae598e95dc970b74767f19372d61af8", "junit-node-18"),
        ("linux / test (default, 1, 3, big)", "linux / test (default, big)"),
        ("test (ubuntu, 3.10, shard 2/4)", "test (ubuntu, 3.10)"),
    ],
)
def test_a_jobs_name_loses_its_shard_attempt_and_id(name, expected):
    assert lasting_name(name, attempt=2) == expected
