"""What the two parts that read GitHub Actions share, so that neither repeats the other's work."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing

from pydantic import BaseModel
from sqlalchemy import Connection

from jobs.collect.task import Task
from tracker.conventions.identity import JobIdentity, Kind
from tracker.conventions.rules import Action
from tracker.errors import SourceError
from tracker.parsing.jobs import read_job
from tracker.records import Run, ShardResult
from tracker.sources.github.actions import Actions, WorkflowJob, WorkflowRun
from tracker.sources.github.client import Client
from tracker.sources.github.errors import LowBudgetError
from tracker.store import results
from tracker.text import plural
from tracker.times import DAY

_LONGEST_WAIT = 120  # seconds; for a longer one, the work is put off
_MOST_FAULTY_RUNS = 5


class RunCursor(BaseModel):
    """How much of one run has been read."""

    run: WorkflowRun
    jobs_attempt: int = 0  # the last attempt whose jobs were listed
    ci_rules: str = ""  # under which they were
    targets: set[str] = set()  # the keys of the job targets whose shards were stored then
    report_jobs: list[WorkflowJob] = []  # the jobs whose reports are wanted
    reports_attempt: int = 0  # the last attempt whose reports have all been dealt with
    looked_in: str = ""  # where those were looked for, and by what name


class RunReader:
    """One part's pass over the runs. It is also the pacer of its own client."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.convention = task.repo.convention
        settings = task.runtime.settings
        self._client = Client(settings.github_api_url, settings.token, pacer=self)
        self.actions = Actions(self._client, task.repo.name)
        # A run that is too old to keep would be pruned, and then fetched again.
        self.window = min(settings.job_window_days, settings.keep_results_days) * DAY
        self.faults: list[str] = []  # why something is left for the next pass
        self.rerun_ids: set[int] = set()
        self._faulty_runs = 0

        self._targets: dict[str, set[str]] = defaultdict(set)  # their keys, by workflow
        with task.runtime.db.read() as connection:
            stored = results.cursors(connection, task.repo)
            for target in results.named_by_issues(connection, task.repo, Kind.JOB):
                assert isinstance(target, JobIdentity)
                self._targets[target.workflow].add(target.key)
        self.cursors = {key: RunCursor.model_validate(cursor) for key, cursor in stored.items()}

    def close(self) -> None:
        self._client.close()

    def sleep(self, seconds: float) -> None:
        self.task.pause(seconds)

    def wait_for_rate_limit(self, seconds: float) -> None:
        if seconds > _LONGEST_WAIT:
            raise LowBudgetError("Paused, since GitHub's rate limit is reached.")
        self.task.pause(seconds)

    def carry_out(self, read: Callable[[], None], summary: Callable[[], str]) -> str:
        """Read, prune, and say what came of it. Raises if something is left to do."""
        with closing(self):
            try:
                read()
            except LowBudgetError as error:
                raise LowBudgetError(f"{error} {self._message(summary())}") from None
            finally:
                self._prune()
        if self.faults:
            raise SourceError(self._message(summary()))
        return self._message(summary())

    def put_off(self, error: SourceError) -> None:
        """Leave a run for the next pass, unless so many fail that the fault must be GitHub's."""
        self._faulty_runs += 1
        if self._faulty_runs >= _MOST_FAULTY_RUNS:
            raise error
        self.faults.append(str(error))

    def cursor_of(self, run: WorkflowRun) -> RunCursor:
        cursor = self.cursors.setdefault(record_of(run).key, RunCursor(run=run))
        cursor.run = run
        if run.attempt > 1:
            self.rerun_ids.add(run.id)
        return cursor

    def has_jobs(self, cursor: RunCursor) -> bool:
        """Whether the jobs of the run's latest attempt have been listed."""
        has_same_rules = cursor.ci_rules == self.convention.rules.ci_rules
        return has_same_rules and cursor.jobs_attempt >= cursor.run.attempt

    def list_jobs(self, cursor: RunCursor) -> None:
        """List the run's jobs, and store all that either part needs of them."""
        run = cursor.run
        jobs = self.actions.jobs(run)
        targets = self._targets[self.workflow_in_titles(run.workflow)]
        cursor.jobs_attempt = run.attempt
        cursor.ci_rules = self.convention.rules.ci_rules
        cursor.targets = targets
        cursor.report_jobs = [job for job in jobs if self._has_wanted_report(job)]
        with self.task.writing() as connection:
            run_id = self.save(connection, cursor)
            results.replace_shards(connection, run_id, self._shards(run, jobs, targets))

    def save(self, connection: Connection, cursor: RunCursor) -> int:
        """Store the cursor, and return its run's id in the database."""
        run_id = results.ensure_run(connection, self.task.repo, record_of(cursor.run))
        results.set_cursor(connection, run_id, cursor.model_dump(mode="json"))
        return run_id

    def workflow_in_titles(self, name: str) -> str:
        """The workflow, as it is read from a title. There its name ends at the first ` / `."""
        job = read_job(f"{name} / job", Action.UNSTABLE, self.convention)
        return job.workflow if job else name

    def _has_wanted_report(self, job: WorkflowJob) -> bool:
        return not self.convention.is_strict or self.convention.is_rerun_job(job.name)

    def _shards(
        self, run: WorkflowRun, jobs: list[WorkflowJob], targets: set[str]
    ) -> list[ShardResult]:
        shards = []
        # Of two jobs with one name only the first is stored, and that must not hide a failure.
        for job in sorted(jobs, key=lambda job: job.conclusion not in ("failure", "timed_out")):
            named = read_job(f"{run.workflow} / {job.name}", Action.UNSTABLE, self.convention)
            if named is None or self.convention.is_extra_job(job.name):
                continue
            if any(target.key in targets for target in self.convention.covering(named.identity)):
                shard = ShardResult(
                    name=job.name,
                    job_key=named.key,
                    attempt=job.attempt,
                    conclusion=job.conclusion,
                    url=job.url,
                )
                shards.append(shard)
        return shards

    def _prune(self) -> None:
        kept_for = self.task.runtime.settings.keep_results_days * DAY
        with self.task.writing() as connection:
            results.prune(connection, self.task.repo, kept_for)

    def _message(self, summary: str) -> str:
        sentences = [summary]
        if self.rerun_ids:
            reruns = plural(len(self.rerun_ids), "run")
            sentences.append(f"{reruns} had a re-run attempt, which adds to the same run.")
        if self.faults:
            sentences.append("Some are left for the next try.")
            sentences += sorted(set(self.faults))[:3]
        return " ".join(sentences)


def record_of(run: WorkflowRun) -> Run:
    return Run(key=f"actions {run.id}", name=run.workflow, at=run.created_at, url=run.url)
