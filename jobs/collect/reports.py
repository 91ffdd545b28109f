"""Reads the test reports of the latest runs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from jobs.collect.report_stores import (
    ATTEMPT_IN_NAME,
    Artifacts,
    Bucket,
    ExpiredError,
    PostponedError,
    Store,
    Upload,
)
from jobs.collect.runs import RunCursor, RunReader, record_of, worth_listing
from jobs.collect.task import Task
from jobs.results import JobReports, ResultKeeper
from tracker.conventions.platforms import normalise
from tracker.records import JobRun
from tracker.sources.github.actions import WorkflowJob, WorkflowRun
from tracker.sources.github.errors import LowBudgetError
from tracker.sources.junit.files import BrokenReportError
from tracker.sources.junit.reader import Report
from tracker.sources.junit.tally import AttemptTally
from tracker.sources.storage import Storage
from tracker.store import results
from tracker.text import plural

_EXPIRED = "expired"
# A rerun job repeats each test 15 or 50 times. Any other job tries a test at most 9 times.
_MIN_REPEATS = 10
_SHARD_IN_BRACKETS = re.compile(r", [0-9]{1,3}, [0-9]{1,3}(?=[,)])")  # `test (default, 1, 3)`
_CHANGING_PART = re.compile(
    r"""(?:^|[ _-]|,\ )
    (?: (?:run[_-]?)?attempt[ _-]?[0-9]+
      | (?:shard|split|chunk)[ _-]?[0-9]+(?:(?:/|[ _-]?of[ _-]?)[0-9]+)?
      | [0-9]+[ _-]?of[ _-]?[0-9]+
      | (?:[0-9]{7,}|(?=[a-f]*[0-9])[0-9a-f]{7,40})(?![a-z0-9])  # an id or a commit
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_JOB_ID = re.compile(r"[_-](?P<id>[0-9]{1,20})(?:\.zip)?$")


def collect_reports(task: Task) -> str:
    """Store the results in the reports that have not been read yet."""
    reader = RunReader(task)
    with closing(Storage(task.pause)) as storage:
        collector = _ReportCollector(reader, storage)
        return reader.run(collector.read, collector.summary)


@dataclass(slots=True)
class _RunReports:
    """The reports of one run that have been read so far, and those that cannot be."""

    read: list[JobReports] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by the report's key
    is_complete: bool = True


class _ReportCollector:
    """Reads the reports of the recent runs, and saves after each run."""

    def __init__(self, reader: RunReader, storage: Storage) -> None:
        self._reader = reader
        self._task = reader.task
        self._repo = reader.task.repo
        self._convention = reader.convention
        self._new_reports = 0
        with self._task.runtime.db.read() as connection:
            self._keeper = ResultKeeper(connection, self._repo)
            self._platform_words = results.platforms_of_issues(connection, self._repo)

        settings = self._task.runtime.settings
        self._pattern = settings.report_artifacts_of(self._repo.name)
        self._has_token = settings.token is not None
        bucket_url = settings.artifact_bucket_url_of(self._repo.name)
        self._stores: list[Store] = []
        if bucket_url:  # first, since it does not use the API's rate limit
            self._stores.append(Bucket(reader.actions, storage, bucket_url))
        if self._has_token:
            self._stores.append(Artifacts(reader.actions, storage))
        # If any of these changes, each run is searched for reports again.
        self._looked_in = f"{reader.rules} {bucket_url} {self._has_token} {self._pattern}"

    def read(self) -> None:
        self._task.begin_step("Reading test reports.")
        for run in self._runs():
            self._read_run(self._reader.cursor_of(run))

    def summary(self) -> str:
        assert self._repo.as_of is not None
        since = self._repo.as_of - self._reader.window
        with self._task.runtime.db.read() as connection:
            problems = results.report_problems(connection, self._repo, since)
        broken = [problem for problem in problems if problem != _EXPIRED]

        sentences = [f"Read {plural(self._new_reports, 'new report')}."]
        if _EXPIRED in problems:
            sentences.append(f"{plural(problems.count(_EXPIRED), 'artifact')} had expired.")
        if broken:
            sentences.append(f"Skipped {plural(len(broken), 'broken report')}: {broken[0]}.")
        if not self._has_token:
            sentences.append("With no token, artifacts are not read; set GITHUB_TOKEN.")
        return " ".join(sentences)

    def _runs(self) -> Iterator[WorkflowRun]:
        """The runs that may have a report that is wanted."""
        actions = self._reader.actions
        since = actions.home.asked_at - self._reader.window
        if not self._convention.is_strict:
            yield from actions.runs(since)
            return

        scheduled = list(actions.runs(since, event="schedule"))
        chosen = {run.id: run for run in worth_listing(scheduled, self._has_rerun_jobs)}
        # Rerun jobs are rare in other runs, and are known only where the jobs were listed anyway.
        for cursor in self._reader.cursors.values():
            if (
                cursor.report_jobs
                and self._reader.has_jobs(cursor)
                and cursor.run.created_at >= since
            ):
                chosen.setdefault(cursor.run.id, cursor.run)
        yield from chosen.values()

    def _has_rerun_jobs(self, run: WorkflowRun) -> bool:
        cursor = self._reader.cursor_of(run)
        return self._ensure_jobs_listed(cursor) and bool(cursor.report_jobs)

    def _ensure_jobs_listed(self, cursor: RunCursor) -> bool:
        """List the run's jobs unless they are already known. Return False if that fails."""
        return self._reader.has_jobs(cursor) or self._reader.try_to_list_jobs(cursor)

    def _read_run(self, cursor: RunCursor) -> None:
        first_attempt = 1
        if cursor.looked_in == self._looked_in:
            first_attempt = cursor.reports_attempt + 1
        if first_attempt > cursor.run.attempt:
            return
        if self._convention.is_strict and not self._has_rerun_jobs(cursor.run):
            return

        found = _RunReports()
        with self._task.runtime.db.read() as connection:
            known = results.report_keys(connection, self._repo, record_of(cursor.run).key)
        known = set(map(_without_attempt, known))
        copies_by_key = self._uploads(cursor, first_attempt, found)
        try:
            for key in sorted(copies_by_key.keys() - known):
                self._read_report(cursor, key, copies_by_key[key], found)
        except LowBudgetError:
            found.is_complete = False
            self._save(cursor, found)  # so that what has been fetched is not fetched again
            raise
        self._save(cursor, found)

    def _uploads(
        self, cursor: RunCursor, first_attempt: int, found: _RunReports
    ) -> dict[str, list[Upload]]:
        """The copies of each wanted report, by the key that identifies it in the database."""
        copies_by_key = defaultdict(list)
        jobs_with_report = set()
        for store in self._stores:
            try:
                uploads = store.uploads(cursor.run, first_attempt)
            except PostponedError as error:
                self._postpone(error, found)
                continue
            for upload in filter(self._matches, uploads):
                if _JOB_ID.search(upload.name) and not self._ensure_jobs_listed(cursor):
                    found.is_complete = False
                    continue
                job = self._job_of(upload, cursor)
                name = _without_attempt(upload.name.removesuffix(".zip"))
                if job:
                    copies_by_key[name].append(upload)
                    jobs_with_report.add(job.id)
                elif not self._convention.is_strict:
                    copies_by_key[f"{name} of attempt {upload.attempt}"].append(upload)
            # A rerun job has one report, so the next store can have nothing more.
            if self._convention.is_strict and len(jobs_with_report) == len(cursor.report_jobs):
                break
        return copies_by_key

    def _matches(self, upload: Upload) -> bool:
        names = (upload.name, upload.name.removesuffix(".zip"))
        return any(fnmatchcase(name, self._pattern) for name in names)

    def _job_of(self, upload: Upload, cursor: RunCursor) -> WorkflowJob | None:
        """The job whose id ends the name, if its report is wanted."""
        match = _JOB_ID.search(upload.name)
        if match is None:
            return None
        return next((job for job in cursor.report_jobs if job.id == int(match["id"])), None)

    def _read_report(
        self, cursor: RunCursor, key: str, copies: list[Upload], found: _RunReports
    ) -> None:
        """Read the first copy that can be read. Only a permanent problem is recorded."""
        problem = _EXPIRED
        transient_error = None
        for upload in copies:
            try:
                reports = upload.store.read(upload)
            except ExpiredError:
                continue
            except BrokenReportError as error:
                problem = str(error)
            except PostponedError as error:
                transient_error = error
            else:
                found.read += self._job_reports(cursor, key, upload, reports)
                return
        if transient_error:
            self._postpone(transient_error, found)
        elif found.is_complete:  # otherwise a store that failed may have a valid copy
            found.problems[key] = problem

    def _job_reports(
        self, cursor: RunCursor, key: str, upload: Upload, reports: list[Report]
    ) -> list[JobReports]:
        """The upload's reports by their job. Usually they all have the same one."""
        by_job: dict[JobRun, JobReports] = {}
        for report in reports:
            job = self._job_run(cursor, upload, report)
            by_job.setdefault(job, JobReports(job, keys=[key])).tally.absorb(report.tally)

        listed = self._job_of(upload, cursor)
        if self._convention.is_strict and listed and self._convention.may_hide_a_flag(listed.name):
            for own in by_job.values():
                if own.tally.attempts_per_test < _MIN_REPEATS:
                    own.tally = AttemptTally()  # not a rerun job, so only mark the report as read
        return list(by_job.values())

    def _job_run(self, cursor: RunCursor, upload: Upload, report: Report) -> JobRun:
        listed = self._job_of(upload, cursor)
        name = listed.name if listed else upload.name.removesuffix(".zip")
        platforms = self._platforms_in(name)
        # The plugin may have run as `gpu` in a job that is only called `ubuntu`.
        if not platforms or not self._convention.is_strict:
            stated = self._convention.platforms_of_report(report.platform)
            platforms = normalise([*platforms, *stated])
        job_name = report.job or lasting_name(name, upload.attempt)
        return JobRun(
            name=f"{job_name} {report.variant}".strip(),
            platforms=platforms,
            at=listed.started_at if listed else upload.at,
            url=listed.url if listed else cursor.run.url,
            commit=cursor.run.commit,
            is_repeats=report.is_repeats or self._convention.is_strict,
        )

    def _platforms_in(self, name: str) -> tuple[str, ...]:
        """The platforms in a job's name. Under `none` rules, words from issues count too."""
        platforms = list(self._convention.platforms_of_job(name))
        if not self._convention.is_strict:
            platforms += [word for word in self._platform_words if _has_word(name, word)]
        return normalise(platforms)

    def _postpone(self, error: PostponedError, found: _RunReports) -> None:
        self._reader.errors.append(str(error))
        found.is_complete = False

    def _save(self, cursor: RunCursor, found: _RunReports) -> None:
        run = cursor.run
        if found.is_complete:
            cursor.reports_attempt = run.attempt
            cursor.looked_in = self._looked_in
        with self._task.writing() as connection:
            run_id = self._reader.save(connection, cursor)
            self._keeper.store(connection, record_of(run), found.read)
            for key, problem in found.problems.items():
                results.add_reports(connection, run_id, [key], run.created_at, problem)
        self._new_reports += len({key for own in found.read for key in own.keys})


def _without_attempt(name: str) -> str:
    """The name that a report has in both stores."""
    return ATTEMPT_IN_NAME.sub("", name)


def lasting_name(name: str, attempt: int) -> str:
    """The name of a job or an artifact, without the parts that differ from run to run."""
    name = _SHARD_IN_BRACKETS.sub("", name.removeprefix("test-reports-"))
    name = re.sub(rf"[_-]{attempt}$", "", _CHANGING_PART.sub("", name))
    return name.strip(" _-") or "tests"


def _has_word(name: str, word: str) -> bool:
    """`cuda` is in `linux-cuda12`, but `arm` is not in `warm`, nor `py3.1` in `py3.10`."""
    continuation = "[0-9]" if word[-1].isdigit() else "[a-z]"
    return re.search(f"(?<![a-z0-9]){re.escape(word)}(?!{continuation})", name.lower()) is not None
