"""`collect` against the fake GitHub's workflow runs and its storage host."""

import logging
import subprocess
import threading
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import select

from jobs import collect
from tests.fakes.actions import SIGNATURE, FakeStorage, report, zipped
from tests.fakes.github import REPO, TOKEN
from tests.fakes.issues import day
from tests.support import eventually, process
from tracker.errors import TrackerError
from tracker.reports.reader import reading
from tracker.reports.service.health import health
from tracker.settings import Settings
from tracker.sources import storage as storage_module
from tracker.store.result_tables import attempts as stored_attempts
from tracker.store.result_tables import batches, job_results, runs

RERUN = "linux-rocm / test (default, 1, 1, big, rerun_disabled_tests)"
SHARD = "linux / test (default, 1, 2, big, unstable)"
FORBIDDEN = 403, {"message": "Resource not accessible by integration"}, {}


@pytest.fixture
def actions(github):
    return github.actions


@pytest.fixture
def storage(actions, tracker, github, monkeypatch):
    """The bucket is set, test_a is disabled, and `trunk / linux / test` is unstable."""
    with FakeStorage(actions, REPO) as server:
        monkeypatch.setenv("TRACKER_ARTIFACT_BUCKET_URL", server.url)
        tracker.configure()
        github.disable("test_a")
        github.add("UNSTABLE trunk / linux / test")
        tracker.sync()
        yield server


@pytest.fixture
def no_rules(storage, tracker):
    tracker.configure(repo={REPO: {"ci_rules": "none"}})
    tracker.sync()


def add_rerun(actions, at=None, *, store="github", data=None, **details):
    """A scheduled run with one rerun job, in which test_a passed 5 times."""
    run = actions.run("nightly", at or day(99), event="schedule")
    run.upload(run.job(RERUN).report_name, data or report(test_a=(5, 0)), store, **details)
    return run


def run_collect(tracker):
    collect.collect(tracker.runtime, [REPO])


def failure_of_collect(tracker):
    with pytest.raises(TrackerError) as raised:
        run_collect(tracker)
    return str(raised.value)


def rows(tracker, table):
    with tracker.db.read() as connection:
        return connection.execute(select(table)).all()


def passes(tracker):
    return sum(row.passed for row in rows(tracker, stored_attempts.join(batches)))


def status(tracker, part):
    with reading(tracker.db) as reader:
        parts = health(reader, tracker.runtime.settings, tracker.clock.now())[0].collect
    return next(one for one in parts if one.part == part)


def job_listings(github):
    return Counter(path for path, _, _ in github.requests if path.endswith("/jobs"))


@pytest.mark.usefixtures("both_databases")
def test_nothing_is_read_twice_and_no_secret_leaks(storage, actions, tracker, github, caplog):
    caplog.set_level(logging.DEBUG, logger="jobs")
    caplog.set_level(logging.DEBUG, logger="tracker")
    run = actions.run("trunk", day(99), event="schedule")
    run.job(SHARD, "failure")
    run.upload(run.job(RERUN).report_name, report(test_a=(4, 1), test_unnamed=(1, 1)))
    run.upload(run.job("mac / test (default)").report_name, report(test_a=(9, 0)))
    add_rerun(actions, store="bucket")

    run_collect(tracker)
    storage_requests = len(storage.requests)
    run_collect(tracker)

    stored = {
        (row.job, row.platforms, row.passed, row.failed)
        for row in rows(tracker, stored_attempts.join(batches))
    }
    job = RERUN.replace(", 1, 1", "")
    assert stored == {(job, ("linux", "rocm"), 4, 1), (job, ("linux", "rocm"), 5, 0)}
    assert [(row.name, row.conclusion) for row in rows(tracker, job_results)] == [
        (SHARD, "failure")
    ]
    assert len(storage.downloads) == 2
    assert len(storage.requests) == storage_requests
    assert set(job_listings(github).values()) == {1}
    assert TOKEN not in str(storage.requests)
    assert SIGNATURE not in caplog.text + str(rows(tracker, runs))


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize(
    "details",
    [
        {"event": "pull_request"},
        {"event": "pull_request_target"},
        {"event": "issue_comment"},
        {"event": "workflow_run"},
        {"event": "repository_dispatch"},
        {"fork": True},
        {"branch": "main"},
        {"status": "in_progress"},
        {"at": day(85)},
    ],
)
def test_other_runs_do_not_count(actions, tracker, details):
    run = actions.run("trunk", **({"at": day(99)} | details))
    run.job(SHARD)
    run.upload(run.job(RERUN).report_name, report(test_a=(5, 0)))
    run_collect(tracker)
    assert rows(tracker, runs) == []


@pytest.mark.usefixtures("storage")
def test_a_rerun_job_is_found_in_a_run_that_was_listed_for_its_jobs(actions, tracker):
    run = actions.run("trunk", day(99))
    run.upload(run.job(RERUN).report_name, report(test_a=(5, 0)))
    run_collect(tracker)
    assert passes(tracker) == 5


@pytest.mark.usefixtures("storage")
def test_runs_past_the_cap_and_jobs_past_a_page_are_read(actions, tracker):
    for number in range(1100):
        actions.run("trunk", day(99) - timedelta(seconds=number // 3), event="pull_request")
    run = actions.run("trunk", day(90))
    for number in range(120):
        run.job(f"other-{number} / build")
    run.job(SHARD)
    run.job("linux / test (default, 1, 2, big, mem_leak_check)")
    run_collect(tracker)
    assert [row.name for row in rows(tracker, job_results)] == [SHARD]


@pytest.mark.usefixtures("storage")
def test_jobs_are_read_until_enough_runs_count(actions, tracker, github):
    for hours in range(1, 20):
        run = actions.run("trunk", day(100) - timedelta(hours=hours))
        run.job(SHARD, "cancelled" if hours <= 3 else "success")
    run_collect(tracker)
    conclusions = Counter(row.conclusion for row in rows(tracker, job_results))
    assert conclusions == {"cancelled": 3, "success": 10}
    assert job_listings(github).total() == 13


@pytest.mark.usefixtures("storage")
def test_runs_are_read_again_for_a_newly_unstable_job(actions, tracker, github):
    run = actions.run("trunk", day(99))
    run.job(SHARD)
    run.job("mac / build")
    run_collect(tracker)
    assert len(rows(tracker, job_results)) == 1
    github.add("UNSTABLE trunk / mac / build", at=day(100, hours=1))
    tracker.sync(day(100, hours=2))
    run_collect(tracker)
    assert {row.name for row in rows(tracker, job_results)} == {SHARD, "mac / build"}


@pytest.mark.parametrize("store", ["github", "bucket"])
def test_a_new_attempt_adds_to_its_run(storage, actions, tracker, store):
    run = actions.run("trunk", day(99), event="schedule")
    run.job(SHARD, "failure")
    run.upload(run.job(RERUN).report_name, report(test_a=(5, 0)), store)
    run_collect(tracker)
    run.rerun()
    run.job(SHARD)
    run.upload(run.job(RERUN).report_name, report(test_a=(2, 1)), store)
    run_collect(tracker)

    shards = {(row.attempt, row.conclusion) for row in rows(tracker, job_results)}
    assert shards == {(1, "failure"), (2, "success")}
    assert sorted((row.passed, row.failed) for row in rows(tracker, stored_attempts)) == [
        (2, 1),
        (5, 0),
    ]
    assert len(storage.downloads) == 2
    assert "re-run" in status(tracker, "reports").message


@pytest.mark.usefixtures("no_rules")
@pytest.mark.parametrize("after_each_attempt", [False, True])
def test_a_name_in_both_stores_counts_once_for_each_attempt(actions, tracker, after_each_attempt):
    run = actions.run("ci", day(99))
    for attempt, passed in enumerate([2, 10, 100]):
        if attempt:
            run.rerun()
        run.upload("test-reports-linux", report(test_a=(passed, 0)))
        run.upload("test-reports-linux.zip", report(test_a=(passed, 0)), "bucket")
        if after_each_attempt:
            run_collect(tracker)
    run_collect(tracker)
    assert passes(tracker) == 112


def artifact_name(job):
    return job.report_name.replace("reports-", f"reports-runattempt{job.attempt}-")


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize("rules", ["pytorch", "none"])
@pytest.mark.parametrize("is_copied_later", [False, True])
def test_a_report_with_another_name_in_each_store_counts_once(
    actions, tracker, rules, is_copied_later
):
    tracker.configure(repo={REPO: {"ci_rules": rules}})
    tracker.sync()
    run = actions.run("nightly", day(99), event="schedule")
    run.job(RERUN.replace("rocm", "xpu"))  # it has no report, so both stores are listed
    job = run.job(RERUN)
    run.upload(artifact_name(job), report(test_a=(50, 0)))
    if is_copied_later:
        run_collect(tracker)
        tracker.configure(repo={REPO: {"ci_rules": rules, "report_artifacts": "test-*"}})
    run.upload(job.report_name, report(test_a=(50, 0)), "bucket")
    run_collect(tracker)
    assert passes(tracker) == 50


@pytest.mark.usefixtures("storage")
def test_an_artifact_with_no_time_counts_once(actions, tracker):
    run = add_rerun(actions, has_time=False)
    run_collect(tracker)
    assert passes(tracker) == 5
    run.rerun()
    run.upload(run.job(RERUN).report_name, report(test_a=(2, 0)), has_time=False)
    run_collect(tracker)
    assert passes(tracker) == 7


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize(
    ("ending", "event", "attempts", "counts"),
    [
        ("big, rerun_disabled_te...", "schedule", 1, True),
        ("big, unstable, rer...", "schedule", 1, True),
        ("big, rerun_disabled_tests, unsta...", "schedule", 1, True),
        ("big, mem_leak_ch...", "schedule", 50, False),
        # With the flag cut off, only the report can tell.
        ("big, r...", "schedule", 50, True),
        ("linux.rocm.gp...", "schedule", 15, True),
        ("linux.rocm.gp...", "schedule", 9, False),
        ("linux.rocm.gp...", "push", 50, False),
    ],
)
def test_a_rerun_job_with_a_cut_name(actions, tracker, ending, event, attempts, counts):
    run = actions.run("trunk", day(99), event=event)
    job = run.job(f"linux-rocm / test (default, 1, 1, {ending}")
    run.upload(job.report_name, report(test_a=(attempts, 0)))
    run_collect(tracker)
    assert passes(tracker) == (attempts if counts else 0)


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize(
    ("event", "endings", "stored"),
    [
        ("push", ["big, unsta..."], 1),
        ("schedule", ["big, unsta..."], 1),
        ("schedule", ["big, rerun_disabled_te...", "big, mem_le..."], 0),
        ("schedule", ["big, mem_leak_check)", "bigger.runn..."], 0),
        ("schedule", ["bigger.runn...", "bigger.runn..."], 0),
    ],
)
def test_an_extra_job_with_a_cut_name_is_no_run_of_the_unstable_job(
    actions, tracker, event, endings, stored
):
    run = actions.run("trunk", day(99), event=event)
    for ending in endings:
        run.job(f"linux / test (default, 1, 2, {ending}")
    run_collect(tracker)
    assert len(rows(tracker, job_results)) == stored


@pytest.mark.usefixtures("storage")
def test_of_shards_whose_cut_names_are_equal_the_worst_is_stored(actions, tracker):
    run = actions.run("trunk", day(99))
    for conclusion in ("success", "failure", "cancelled"):
        run.job("linux / test (default, ...", conclusion)
    run_collect(tracker)
    assert [row.conclusion for row in rows(tracker, job_results)] == ["failure"]


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize(
    ("scheduled_job", "days"), [("update", 14), ("linux / test (default)", 14), ("update", 1)]
)
def test_busy_workflows_with_nothing_to_read_take_few_requests(
    actions, tracker, github, scheduled_job, days
):
    actions.busy("unrelated", 600, day(100), scheduled_job, days=days, event="schedule")
    actions.busy("trunk", 300, day(100), "other / test (default, 1, 1, big)", days=days)
    add_rerun(actions, day(88))
    github.requests.clear()
    run_collect(tracker)
    assert passes(tracker) == 5
    assert len(github.requests) < 150
    github.requests.clear()
    run_collect(tracker)
    assert not job_listings(github)


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize(
    ("count", "days", "minutes"),
    [
        pytest.param(110, [99, 98, 90], 1, id="a daily schedule"),
        pytest.param(110, [90], 200, id="the run takes long"),
        pytest.param(60, [90], 1, id="the workflow is not busy"),
    ],
)
def test_the_one_schedule_with_rerun_jobs_is_found(actions, tracker, count, days, minutes):
    actions.busy("nightly", count, day(100), "build", event="schedule")
    for number in days:
        add_rerun(actions, day(number, hours=8)).minutes = minutes
    run_collect(tracker)
    assert passes(tracker) == 5 * len(days)


@pytest.mark.usefixtures("storage")
def test_a_rerun_that_the_sample_missed_is_read_with_the_next_one(actions, tracker, github):
    actions.busy("nightly", 110, day(100), "build", event="schedule")
    add_rerun(actions, day(94, hours=8))
    run_collect(tracker)
    add_rerun(actions, day(101, hours=8))
    github.now = day(102)
    run_collect(tracker)
    assert passes(tracker) == 10


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize(
    "positions",
    [
        pytest.param([25, 50, 75, 100], id="in few runs"),
        pytest.param(range(60, 70), id="removed a week ago"),
    ],
)
def test_a_job_that_is_only_in_some_runs_is_found(actions, tracker, positions):
    pushes = actions.busy("trunk", 110, day(100), "other / build")
    for position in positions:
        pushes[position].job(SHARD)
    run_collect(tracker)
    assert len(rows(tracker, job_results)) == len(positions)


@pytest.mark.usefixtures("storage")
def test_a_weekly_job_is_found_without_listing_every_push(actions, tracker, github):
    actions.busy("trunk", 110, day(100), "other / build")
    for number in (87, 94):
        actions.run("trunk", day(number), event="schedule").job(SHARD)
    run_collect(tracker)
    assert len(rows(tracker, job_results)) == 2
    assert job_listings(github).total() < 50


@pytest.mark.usefixtures("no_rules")
def test_without_rules_every_report_is_read_and_names_give_platforms(actions, tracker, github):
    github.disable("test_b", platforms="gpu, arm", at=day(100))
    tracker.sync(day(100, hours=1))
    run = actions.run("ci", day(99))
    run.upload("test-reports-warm-gpu-ubuntu", report(test_new=(3, 0)), "bucket")
    run.upload(run.job("test (macos-14)").report_name, report(test_new=(0, 1)), "bucket")
    run.upload("coverage", report(test_a=(9, 0)), "bucket")
    run_collect(tracker)
    stored = {(row.job, row.platforms, row.commit) for row in rows(tracker, batches)}
    commit = f"{run.id:040x}"
    assert stored == {
        ("warm-gpu-ubuntu", ("gpu", "linux"), commit),
        ("test (macos-14)", ("mac",), commit),
    }


@pytest.mark.usefixtures("no_rules")
def test_without_rules_a_reports_own_platform_counts_beside_its_name(actions, tracker):
    platform = '<properties><property name="platform" value="gpu"/></properties>'
    xml = f'<testsuite>{platform}<testcase classname="TestA" name="test_a"/></testsuite>'
    actions.run("ci", day(99)).upload("test-reports-ubuntu", zipped(xml))
    run_collect(tracker)
    assert [row.platforms for row in rows(tracker, batches)] == [("gpu", "linux")]


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({"expired": True}, "1 artifact had expired"),
        ({"gone": True}, "1 artifact had expired"),
        ({"data": b"no zip"}, "1 broken report"),
        ({"data": zipped("<testsuite>")}, "cut short"),
        ({"data": zipped("<coverage/>")}, "no JUnit report"),
    ],
)
def test_a_lost_report_is_named_and_not_asked_for_again(storage, actions, tracker, details, words):
    add_rerun(actions, day(99), **details)
    add_rerun(actions, day(98))
    run_collect(tracker)
    storage.requests.clear()
    run_collect(tracker)
    assert passes(tracker) == 5
    assert words in status(tracker, "reports").message
    assert storage.requests == []


def test_a_download_is_cut_off_at_its_limit(storage, actions, tracker, monkeypatch):
    monkeypatch.setattr(storage_module, "LARGEST_DOWNLOAD", 2**20)
    add_rerun(actions)
    storage.on_request = lambda path: path != "/" and (200, b"x" * (2**20 + 1), {})
    run_collect(tracker)
    assert "it is over 1 MB" in status(tracker, "reports").message


STORAGE_FAULTS = [
    "cut_short",
    "hang_up",
    (503, b"", {}),
    (200, b"<html><body>Sign in</body></html>", {}),
    (200, b'<!DOCTYPE a [<!ENTITY b "c">]><ListBucketResult>&b;</ListBucketResult>', {}),
]


def test_faults_of_the_storage_host_are_retried(storage, actions, tracker):
    add_rerun(actions, store="bucket")
    storage.script.extend([*STORAGE_FAULTS, None, *STORAGE_FAULTS])
    run_collect(tracker)
    assert passes(tracker) == 5


@pytest.mark.parametrize("fault", [*STORAGE_FAULTS, (403, b"", {}), (404, b"", {})])
@pytest.mark.parametrize("fails_in", ["listing", "download"])
def test_a_lasting_fault_loses_no_report(storage, actions, tracker, fault, fails_in):
    add_rerun(actions, day(99), store="bucket" if fails_in == "listing" else "github")
    add_rerun(actions, day(98), store="github" if fails_in == "listing" else "bucket")
    failing_path = "/" if fails_in == "listing" else f"/signed/{actions.runs[0].uploads[0].id}"
    storage.on_request = lambda path: path == failing_path and fault
    assert SIGNATURE not in failure_of_collect(tracker)
    assert passes(tracker) == 5
    storage.on_request = lambda path: None
    run_collect(tracker)
    assert passes(tracker) == 10
    assert "broken" not in status(tracker, "reports").message


@pytest.mark.usefixtures("storage")
def test_with_no_permission_for_artifacts_the_rest_is_read(actions, tracker):
    add_rerun(actions, day(99))
    add_rerun(actions, day(98), store="bucket")
    actions.refuse = lambda path: path.endswith("/zip") and FORBIDDEN
    assert '"Actions: read"' in failure_of_collect(tracker)
    assert status(tracker, "jobs").state == "done"
    assert passes(tracker) == 5
    actions.refuse = lambda path: None
    run_collect(tracker)
    assert passes(tracker) == 10


@pytest.mark.usefixtures("storage")
@pytest.mark.parametrize("refusal", [FORBIDDEN, (404, {"message": "Not Found"}, {})])
def test_no_permission_at_all_is_named(actions, tracker, refusal):
    actions.refuse = lambda path: refusal
    failure_of_collect(tracker)
    assert "no permission" in status(tracker, "jobs").message
    assert "no permission" in status(tracker, "reports").message


@pytest.mark.usefixtures("storage")
def test_a_run_that_github_cannot_list_holds_up_no_other(actions, tracker):
    faulty = actions.run("trunk", day(99))
    actions.run("trunk", day(98)).job(SHARD)
    actions.refuse = lambda path: path == f"runs/{faulty.id}/jobs" and (502, b"", {})
    assert "status 502" in failure_of_collect(tracker)
    assert len(rows(tracker, job_results)) == 1


@pytest.mark.usefixtures("storage")
def test_with_no_token_the_bucket_is_read_and_artifacts_wait(actions, tracker, monkeypatch):
    add_rerun(actions, day(99))
    add_rerun(actions, day(98), store="bucket")
    monkeypatch.delenv("GITHUB_TOKEN")
    tracker.configure()
    run_collect(tracker)
    assert passes(tracker) == 5
    assert status(tracker, "jobs").state == "off"
    assert "no token" in status(tracker, "reports").message
    tracker.configure(github_token=TOKEN)
    run_collect(tracker)
    assert passes(tracker) == 10


def test_half_the_budget_is_left_and_a_worker_carries_on(storage, actions, tracker, github):
    for hours in range(12):
        add_rerun(actions, day(99, hours=hours))
    github.budgets["repos"] = (40, 1800)
    github.requests.clear()
    run_collect(tracker)
    assert len(github.requests) == 21
    assert status(tracker, "reports").state == "waiting"
    assert "kept for the polls" in status(tracker, "reports").message
    for minutes in (30, 60):
        tracker.travel(day(100) + timedelta(minutes=minutes))
        collect.collect_due(tracker.runtime)
    assert status(tracker, "reports").state == "done"
    assert passes(tracker) == 60
    assert len(storage.downloads) == 12


def test_a_kill_loses_only_the_run_in_hand(storage, actions, tracker):
    for hours in range(4):
        add_rerun(actions, day(99, hours=hours))
    go_on = threading.Event()
    storage.on_request = lambda path: len(storage.downloads) == 3 and go_on.wait(30) and None
    with process("collect", stderr=subprocess.DEVNULL):
        eventually(lambda: len(storage.downloads) == 3)
    go_on.set()
    assert passes(tracker) == 10
    run_collect(tracker)
    assert passes(tracker) == 20
    assert len(storage.downloads) == 5
    assert SIGNATURE.encode() not in b"".join(map(Path.read_bytes, Path().glob("tracker.db*")))


@pytest.mark.usefixtures("storage")
def test_old_runs_are_pruned_and_not_fetched_again(actions, tracker):
    tracker.configure(keep_results_days=14, job_window_days=60)
    add_rerun(actions, day(99))
    run_collect(tracker)
    add_rerun(actions, day(119))
    tracker.sync(day(120))
    run_collect(tracker)
    assert [row.at for row in rows(tracker, runs)] == [day(119)]
    assert "Read 1 new report." in status(tracker, "reports").message


def test_the_default_bucket_is_pytorchs_alone_under_githubs_own_api(monkeypatch):
    assert Settings().artifact_bucket_url_of(REPO) is None
    monkeypatch.delenv("GITHUB_API_URL")
    assert Settings().artifact_bucket_url_of(REPO) == "https://gha-artifacts.s3.amazonaws.com"
    assert Settings().artifact_bucket_url_of("made/up") is None
    assert Settings(repo={REPO: {"artifact_bucket_url": ""}}).artifact_bucket_url_of(REPO) is None
    monkeypatch.setenv("TRACKER_ARTIFACT_BUCKET_URL", "")
    assert Settings().artifact_bucket_url_of(REPO) is None


@pytest.mark.parametrize("url", ["s3://made-up", "http://127.0.0.1:9/?key=hunter2"])
def test_a_wrong_bucket_url_is_refused(cli, monkeypatch, url):
    monkeypatch.setenv("TRACKER_ARTIFACT_BUCKET_URL", url)
    result = cli("collect")
    assert result.code == 2
    assert "hunter2" not in result.err
