"""What digests say of verdicts."""

import json

import pytest

from tests.digest.test_digests import made, message, subscribe, tick
from tests.digest.test_skips import news_in_subjects, weeks
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.fakes.slack import breaks_a_limit
from tracker.conventions import identity
from tracker.digest.ledger import Ledger
from tracker.filters import Filter
from tracker.records import Attempts, JobRun, Run, ShardResult
from tracker.store import outbox, repos, results

pytestmark = pytest.mark.usefixtures("both_databases")

FORMS = ("text", "markdown", "html", "slack")


def ran(tracker, *days, passed=50, failed=0):
    """Store repeats of test_a on linux for each of those days."""
    test = identity.TestIdentity.of("test_a", ("TestA",))
    with tracker.db.write() as connection:
        repo = repos.find(connection, REPO)
        for at in map(day, days):
            run_id = results.ensure_run(connection, repo, Run(key=str(at), name="ci", at=at))
            job = JobRun(name="linux", platforms=("linux",), at=at, is_repeats=True)
            results.add_batch(connection, run_id, job, {test.key: Attempts(passed, failed)})
            results.add_reports(connection, run_id, ["report"], at)


def job_ran(tracker, times, conclusion):
    job = identity.JobIdentity(workflow="pull", platform="linux", job="build")
    shard = ShardResult(
        name="linux / build", job_key=job.key, attempt=1, conclusion=conclusion, url=""
    )
    with tracker.db.write() as connection:
        repo = repos.find(connection, REPO)
        for at in times:
            run_id = results.ensure_run(connection, repo, Run(key=str(at), name="pull", at=at))
            results.replace_shards(connection, run_id, [shard])


def stored_ledger(tracker):
    with tracker.db.read() as connection:
        return outbox.subscription(connection, "all").ledger


def as_released(tracker, verdict):
    """Rewrite the ledger as commit 2d285f5 would have, with that verdict for every test."""
    ledger = stored_ledger(tracker)
    del ledger["candidates"], ledger["rules_version"]
    for key, known in ledger["verdicts"].items():
        ledger["verdicts"][key] = {"verdict": verdict, "off_since": known["off_since"]}
    with tracker.db.write() as connection:
        outbox.replace_ledger(connection, "all", ledger)


@pytest.fixture
def issue(tracker, github):
    """That of test_a, which was disabled long before the subscription began."""
    issue = github.add("DISABLED test_a (__main__.TestA)", at=day(1))
    subscribe(tracker)
    return issue


def test_ready_is_told_once_though_its_runs_pause(tracker, issue):
    ran(tracker, 101, 102, 103)
    weeks(tracker, 105, 112)
    ran(tracker, 118)
    weeks(tracker, 119)

    assert news_in_subjects(tracker) == ["1 became ready", "no changes", "no changes"]


def test_failing_is_told_once_and_then_ready_again(tracker, issue):
    ran(tracker, 104)
    weeks(tracker, 105)
    ran(tracker, 111, failed=1)
    weeks(tracker, 112)
    ran(tracker, 118, failed=2)
    weeks(tracker, 119)
    ran(tracker, 125)
    weeks(tracker, 126)
    ran(tracker, 132, failed=1)
    weeks(tracker, 133)
    ran(tracker, *range(133, 147))
    weeks(tracker, 147)

    assert news_in_subjects(tracker) == [
        "no changes",  # passing
        "1 began failing",
        "no changes",  # flaky
        "no changes",  # passing
        "no changes",  # flaky
        "1 became ready",
    ]
    assert "#1 failed 1 of 51 times in 1 run of repeats on linux" in made(tracker)[1].text


@pytest.mark.parametrize("new_settings", [{}, {"platforms": ["linux"]}])
def test_failures_in_the_first_results_after_an_upgrade_are_no_news(tracker, issue, new_settings):
    released = stored_ledger(tracker)
    del released["verdicts"]
    with tracker.db.write() as connection:
        outbox.replace_ledger(connection, "all", released)
    tracker.configure(digests=[{"name": "all"} | new_settings])
    ran(tracker, 97)
    ran(tracker, 104, failed=1)

    weeks(tracker, 105)

    assert news_in_subjects(tracker) == ["no changes"]


@pytest.mark.parametrize(("released", "failed"), [("ready", 1), ("flaky", 0)])
def test_a_verdict_that_only_new_rules_change_is_no_news(tracker, issue, released, failed):
    ran(tracker, 102, 103, 104, failed=failed)
    weeks(tracker, 105)
    as_released(tracker, verdict=released)
    ran(tracker, 111, failed=failed)

    weeks(tracker, 112)

    assert news_in_subjects(tracker)[1] == "no changes"


def test_a_test_that_was_just_disabled_again_did_not_begin_failing(tracker, issue):
    issue.close(day(106)).reopen(day(110))
    ran(tracker, 101, 102, 103)
    weeks(tracker, 105)
    ran(tracker, 111, failed=1)
    weeks(tracker, 112)

    ready, relapsed = made(tracker)
    assert len(ready.facts["became_ready"]) == 1
    assert [row["name"] for row in relapsed.facts["again"]] == ["test_a"]
    assert relapsed.facts["began_failing"] == []


def test_results_that_arrive_late_are_told(tracker, issue):
    weeks(tracker, 105)
    ran(tracker, 102, 103, 104)
    ran(tracker, 111)
    weeks(tracker, 112)

    assert news_in_subjects(tracker) == ["no changes", "1 became ready"]


def test_results_newer_than_the_poll_are_told_once_even_if_the_filter_changes(tracker, issue):
    ran(tracker, 104, 106, 107)
    weeks(tracker, 105)
    tracker.configure(digests=[{"name": "all", "platforms": ["linux"]}])
    weeks(tracker, 112)

    assert news_in_subjects(tracker) == ["1 became ready", "no changes"]


def test_a_job_becomes_ready_and_begins_failing(tracker, github):
    github.add("UNSTABLE pull / linux / build", at=day(1))
    subscribe(tracker)
    job_ran(tracker, [day(103, hours=hours) for hours in range(10)], "success")
    weeks(tracker, 105)
    job_ran(tracker, [day(110)], "failure")
    weeks(tracker, 112)

    ready, failing = made(tracker)
    assert news_in_subjects(tracker) == ["1 job change"] * 2
    assert "Jobs that became ready: 1" in ready.text
    assert "passed in its latest 10 runs" in ready.text
    assert "Jobs that began failing: 1" in failing.text
    assert "#1 failed in 1 of its latest 10 runs" in failing.text


def test_a_preview_compares_its_two_ends(tracker, issue):
    ran(tracker, 80, 81, 82)
    ran(tracker, 90, failed=1)

    ready = message(tracker, day(81), Filter(until=day(83))).facts
    steady = message(tracker, day(83), Filter(until=day(85))).facts
    failing = message(tracker, day(83), Filter(until=day(91))).facts

    assert [row["name"] for row in ready["became_ready"]] == ["test_a"]
    assert steady["subject"].endswith("no changes")
    assert [row["verdict"] for row in failing["began_failing"]] == ["flaky"]


def test_every_form_has_the_evidence_and_the_link_to_triage(tracker, issue):
    ran(tracker, 95, 96, 97)

    ready = message(tracker, day(91), Filter(platforms=("linux",)))

    evidence = "passed 150 of 150 times in 3 days of repeats on linux"
    assert ready.facts["became_ready"][0]["verdict_evidence"] == evidence
    assert not breaks_a_limit({"text": ready.subject, "blocks": ready.slack})
    for form in FORMS:
        words = json.dumps(getattr(ready, form))
        assert evidence in words
        assert "https://flaky.example.org/triage?platform=linux" in words
        assert "import-results" not in words


def test_with_no_results_a_digest_with_news_says_how_to_get_some(tracker, issue):
    with_news = message(tracker, day(0))
    tick(tracker, day(105))

    (quiet,) = made(tracker)
    assert with_news.facts["has_results"] is False
    assert "results" not in with_news.subject
    assert len(quiet.text.splitlines()) == 1
    for form in FORMS:
        assert "flaky-tracker import-results" in json.dumps(getattr(with_news, form))


def test_forgetting_a_repository_takes_its_verdicts_out_of_the_ledger(tracker, issue):
    ran(tracker, 104)
    weeks(tracker, 105)
    ledger = Ledger.model_validate(stored_ledger(tracker))

    assert len(ledger.without("other/repo", set()).verdicts) == 1
    assert ledger.without(REPO, set()).verdicts == {}
