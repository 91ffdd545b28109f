"""Imports JUnit reports from files, folders and zips."""

import hashlib
import platform
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from jobs.results import JobReports, ResultKeeper
from jobs.runtime import Runtime
from tracker.errors import SourceError
from tracker.records import INTERNAL, JobRun, Run
from tracker.sources.junit.files import read_path
from tracker.sources.junit.reader import Report
from tracker.store import results
from tracker.store.tables import Repository
from tracker.text import shorten, storable
from tracker.times import DAY, iso

_CLOCK_SKEW = 2 * DAY  # a report's time often has no zone


@dataclass(frozen=True, slots=True, kw_only=True)
class Overrides:
    """Values from the command line that replace those in the reports."""

    platforms: tuple[str, ...] = ()
    run: str | None = None
    at: datetime | None = None
    commit: str = ""
    job: str = ""


@dataclass(slots=True)
class Imported:
    """Counts of the files and attempts that were read, including those that were not stored."""

    files: int = 0
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    known_files: int = field(default=0, metadata=INTERNAL)
    failures: list[str] = field(default_factory=list, metadata=INTERNAL)


def import_results(
    runtime: Runtime, repo: Repository, paths: list[Path], overrides: Overrides
) -> Imported:
    """Store each run whole or not at all. A broken run does not stop the others."""
    with runtime.db.read() as connection:
        keeper = ResultKeeper(connection, repo)
    importer = _Importer(runtime, repo, keeper, overrides)
    for paths_of_run in [paths] if overrides.run else [[path] for path in paths]:
        try:
            importer.import_run(paths_of_run)
        except SourceError as error:
            importer.imported.failures.append(f"{error}. Nothing of its run was stored.")
    with runtime.db.write() as connection:
        results.prune(connection, repo, runtime.settings.keep_results_days * DAY)
    return importer.imported


class _Importer:
    """One call of `import-results`."""

    def __init__(
        self, runtime: Runtime, repo: Repository, keeper: ResultKeeper, overrides: Overrides
    ) -> None:
        self._runtime = runtime
        self._repo = repo
        self._keeper = keeper
        self._overrides = overrides
        self._now = runtime.clock.now()
        self.imported = Imported()

    def import_run(self, paths: list[Path]) -> None:
        reports: list[Report] = []
        for path in paths:
            at_path = list(read_path(path))
            if not at_path:
                raise SourceError(
                    f"{path} holds no JUnit report; give the folder of its .xml files"
                )
            self._check(path, at_path)
            reports += at_path
        passed = sum(report.tally.all_passed for report in reports)
        failed = sum(report.tally.all_failed for report in reports)
        skipped = sum(each.tally.skipped + each.tally.all_expected_failures for each in reports)

        by_run = defaultdict(list)
        for report in reports:
            by_run[self._overrides.run or report.run].append(report)
        with self._runtime.db.write() as connection:
            for name, own in by_run.items():
                run = self._run_of(name, own, paths[0])
                results.ensure_run(connection, self._repo, run)
                known = results.report_keys(connection, self._repo, run.key)
                self._keeper.store(connection, run, self._new_by_job(own, known))
        self.imported.files += len(reports)
        self.imported.passed += passed
        self.imported.failed += failed
        self.imported.skipped += skipped

    def _check(self, path: Path, reports: list[Report]) -> None:
        if any(report.is_pull_request for report in reports):
            raise SourceError(
                f"{path} is from a pull request, whose failures may be its own fault; "
                "import only the runs of the default branch"
            )
        # A future date would push all other results out of the verdicts' window.
        latest = max(map(self._time_of, reports))
        if latest > max(self._now, self._repo.as_of or self._now) + _CLOCK_SKEW:
            raise SourceError(f"{path} is dated {iso(latest)}, in the future; give the right --at")

    def _run_of(self, name: str, reports: list[Report], path: Path) -> Run:
        """A run with no name is known by its content."""
        at = min(map(self._time_of, reports))
        if name:
            return Run(key=f"named {storable(name)}", name=storable(name), at=at)
        # Reports with no times in them can be the same bytes for every commit.
        content = "".join(sorted(report.digest for report in reports)) + self._overrides.commit
        key = f"content {hashlib.sha256(storable(content).encode()).hexdigest()}"
        return Run(key=key, name=shorten(storable(path.name), 100), at=at)

    def _new_by_job(self, reports: list[Report], known: set[str]) -> list[JobReports]:
        """The reports that the run does not have yet, by their job."""
        by_job: dict[JobRun, JobReports] = {}
        copies: Counter[str] = Counter()
        for report in sorted(reports, key=self._time_of):
            job = self._job_of(report)
            content = f"{report.digest} {','.join(job.platforms)}"
            if self._overrides.job:
                content += f" {job.name}"
            copies[content] += 1  # two shards can write the very same file
            key = f"{content} {copies[content]}"
            if key in known:
                self.imported.known_files += 1
                continue
            own = by_job.setdefault(replace(job, at=self._now), JobReports(job))
            own.keys.append(key)
            own.tally.absorb(report.tally)
        return list(by_job.values())

    def _job_of(self, report: Report) -> JobRun:
        name = storable(self._overrides.job or report.job)
        return JobRun(
            name=f"{name} {report.variant}".strip(),
            platforms=self._platforms_of(report),
            at=self._time_of(report),
            commit=storable(self._overrides.commit or report.commit),
            is_repeats=report.is_repeats or self._repo.convention.is_strict,
        )

    def _time_of(self, report: Report) -> datetime:
        return self._overrides.at or report.at or self._now

    def _platforms_of(self, report: Report) -> tuple[str, ...]:
        convention = self._repo.convention
        stated = convention.platforms_of_report(report.platform)
        own = convention.platforms_of_report(platform.system())
        return self._overrides.platforms or stated or own
