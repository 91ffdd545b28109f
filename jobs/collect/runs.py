"""Lists workflow runs and their jobs once, for both the `jobs` and the `reports` collectors."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing

from pydantic import BaseModel
from sqlalchemy import Connection

from jobs.collect.task import Task
from tracker.conventions.identity import JobIdentity, Kind
from tracker.conventions.rules import Action
from tracker.errors import SourceError
from tracker.parsing.titles import read_job
from tracker.records import Run, ShardResult
from tracker.sources.github.actions import Actions, WorkflowJob, WorkflowRun
from tracker.sources.github.client import Client
from tracker.sources.github.errors import LowBudgetError, NotFoundError, TransientError
from tracker.store import results
from tracker.text import plural
from tracker.times import DAY, HOUR

_MAX_WAIT = 120  # seconds; if the rate limit lasts longer, the work is postponed
_MAX_FAILED_RUNS = 5
# Increase this after changing which jobs are wanted, so that stored runs are listed again.
_LISTING_VERSION = 2

# A workflow with more runs of one event is sampled before all their jobs are listed.
_MAX_RUNS_UNSAMPLED = 100
# A sample starts with the runs of the latest period, within these bounds on their number.
_LATEST_PERIOD = 30 * HOUR  # includes a finished run of every daily schedule
MIN_LATEST_RUNS = 30
_MAX_LATEST_RUNS = 60


class RunCursor(BaseModel):
    """How much of one run has been read."""

    run: WorkflowRun
    jobs_attempt: int = 0  # the last attempt whose jobs were listed
    listed_under: str = ""  # the rules by which they were read
    targets: set[str] = set()  # the keys of the job targets whose shards were stored then
    report_jobs: list[WorkflowJob] = []  # the jobs whose reports are wanted
    reports_attempt: int = 0  # the last attempt whose reports have all been processed
    looked_in: str = ""  # the stores and the name pattern that were searched for reports


class RunReader:
    """Lists runs and jobs for one collector. It does the waiting for its client, as a `Pacer`."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.convention = task.repo.convention
        settings = task.runtime.settings
        self._client = Client(settings.github_api_url, settings.token, pacer=self)
        self.actions = Actions(self._client, task.repo.name)
        # A run that is too old to keep would be pruned, and then fetched again.
        self.window = min(settings.job_window_days, settings.keep_results_days) * DAY
        self.errors: list[str] = []  # the errors that postponed work to the next pass
        self.rerun_ids: set[int] = set()
        self._failed_runs: set[int] = set()

        self.rules = f"{self.convention.rules.ci_rules} {_LISTING_VERSION}"
        self._targets: dict[str, set[JobIdentity]] = defaultdict(set)  # by workflow
        with task.runtime.db.read() as connection:
            stored = results.cursors(connection, task.repo)
            for target in results.named_by_issues(connection, task.repo, Kind.JOB):
                assert isinstance(target, JobIdentity)
                self._targets[target.workflow].add(target)
        self.cursors = {key: RunCursor.model_validate(cursor) for key, cursor in stored.items()}

    def close(self) -> None:
        self._client.close()

    def sleep(self, seconds: float) -> None:
        self.task.pause(seconds)

    def wait_for_rate_limit(self, seconds: float) -> None:
        if seconds > _MAX_WAIT:
            raise LowBudgetError("Paused, since GitHub's rate limit is reached.")
        self.task.pause(seconds)

    def run(self, read: Callable[[], None], summary: Callable[[], str]) -> str:
        """Call `read`, delete old runs, and return the summary. Raises if work was postponed."""
        with closing(self):
            try:
                read()
            except LowBudgetError as error:
                raise LowBudgetError(f"{error} {self._message(summary())}") from None
            finally:
                self._prune()
        if self.errors:
            raise SourceError(self._message(summary()))
        return self._message(summary())

    def postpone(self, run: WorkflowRun, error: SourceError) -> None:
        """Leave a run for the next pass, or raise if so many fail that GitHub must be down."""
        self._failed_runs.add(run.id)
        if len(self._failed_runs) >= _MAX_FAILED_RUNS:
            raise error
        self.errors.append(str(error))

    def cursor_of(self, run: WorkflowRun) -> RunCursor:
        cursor = self.cursors.setdefault(record_of(run).key, RunCursor(run=run))
        cursor.run = run
        if run.attempt > 1:
            self.rerun_ids.add(run.id)
        return cursor

    def has_jobs(self, cursor: RunCursor) -> bool:
        """Whether the jobs of the run's latest attempt have been listed."""
        return cursor.listed_under == self.rules and cursor.jobs_attempt >= cursor.run.attempt

    def try_to_list_jobs(self, cursor: RunCursor) -> bool:
        """List the run's jobs and store what both collectors need. False if postponed."""
        run = cursor.run
        if run.id in self._failed_runs:
            return False
        try:
            jobs = self.actions.jobs(run)
        except (TransientError, NotFoundError) as error:
            self.postpone(run, error)
            return False
        targets = self._targets[self.workflow_in_titles(run.workflow)]
        cursor.jobs_attempt = run.attempt
        cursor.listed_under = self.rules
        cursor.targets = {target.key for target in targets}
        cursor.report_jobs = [job for job in jobs if self._has_wanted_report(run, job)]
        with self.task.writing() as connection:
            run_id = self.save(connection, cursor)
            results.replace_shards(connection, run_id, self._shards(run, jobs, targets))
        return True

    def save(self, connection: Connection, cursor: RunCursor) -> int:
        """Store the cursor, and return its run's id in the database."""
        run_id = results.ensure_run(connection, self.task.repo, record_of(cursor.run))
        results.set_cursor(connection, run_id, cursor.model_dump(mode="json"))
        return run_id

    def workflow_in_titles(self, name: str) -> str:
        """The workflow's name as parsed from an issue's title, where it ends at the first ` / `."""
        job = read_job(f"{name} / job", Action.UNSTABLE, self.convention)
        return job.workflow if job else name

    def _has_wanted_report(self, run: WorkflowRun, job: WorkflowJob) -> bool:
        if not self.convention.is_strict or self.convention.is_rerun_job(job.name):
            return True
        return run.event == "schedule" and self.convention.may_hide_a_flag(job.name)

    def _ordinary_jobs(self, run: WorkflowRun, jobs: list[WorkflowJob]) -> list[WorkflowJob]:
        """The jobs that are known not to be reruns or leak checks."""
        convention = self.convention
        ordinary = [job for job in jobs if not convention.is_extra_job(job.name)]
        if not convention.is_strict or run.event != "schedule":
            return ordinary
        # A run with extra jobs has each shard once for each flag, so names without flags repeat.
        cut = [job for job in ordinary if convention.may_hide_a_flag(job.name)]
        distinct = {(job.name, job.attempt) for job in cut}
        has_extra_jobs = len(ordinary) < len(jobs) or len(distinct) < len(cut)
        return [job for job in ordinary if job not in cut] if has_extra_jobs else ordinary

    def _shards(
        self, run: WorkflowRun, jobs: list[WorkflowJob], targets: set[JobIdentity]
    ) -> list[ShardResult]:
        shards = []
        # Truncated names can be equal. Only the first such job is stored, so failures go first.
        for job in sorted(self._ordinary_jobs(run, jobs), key=_worst_first):
            named = read_job(f"{run.workflow} / {job.name}", Action.UNSTABLE, self.convention)
            if named and self.convention.covering(named.identity) & targets:
                shard = ShardResult(
                    name=job.name,
                    job_key=named.identity.key,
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
        if self.errors:
            sentences.append("Some are left for the next try.")
            sentences += sorted(set(self.errors))[:3]
        return " ".join(sentences)


def record_of(run: WorkflowRun) -> Run:
    return Run(key=f"actions {run.id}", name=run.workflow, at=run.created_at, url=run.url)


def worth_listing(
    runs: list[WorkflowRun], is_promising: Callable[[WorkflowRun], bool]
) -> list[WorkflowRun]:
    """The runs whose jobs are worth listing. A busy workflow is dropped if a sample finds none.

    Listing a run's jobs costs a request, and a workflow can run hundreds of times in the window.
    """
    groups = defaultdict(list)
    for run in runs:
        groups[run.workflow, run.event].append(run)
    left_out = set()
    for key, group in groups.items():
        if len(group) > _MAX_RUNS_UNSAMPLED and not any(map(is_promising, _sample(group))):
            left_out.add(key)
    return [run for run in runs if (run.workflow, run.event) not in left_out]


def _sample(runs: list[WorkflowRun]) -> list[WorkflowRun]:
    """The latest runs, the last of each earlier day, and any that took unusually long.

    `collect` runs several times a day, so a job that one sample misses is found when it runs again.
    """
    since = runs[0].created_at - _LATEST_PERIOD
    in_period = sum(run.created_at >= since for run in runs)
    count = min(max(in_period, MIN_LATEST_RUNS), _MAX_LATEST_RUNS)
    sample, earlier = runs[:count], runs[count:]
    longest = max(run.duration for run in sample)
    days = {run.created_at.date() for run in sample}
    for run in earlier:
        if run.created_at.date() not in days or run.duration > 2 * longest:
            sample.append(run)
            days.add(run.created_at.date())
    return sample


def _worst_first(job: WorkflowJob) -> tuple[bool, bool]:
    return job.conclusion not in ("failure", "timed_out"), job.conclusion == "success"
