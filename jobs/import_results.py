"""Imports JUnit reports from files, folders and zips."""

import hashlib
import platform
from collections import Counter
from dataclasses import dataclass, field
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
            self._check_times(path, at_path)
            reports += at_path
        passed = sum(report.tally.all_passed for report in reports)
        failed = sum(report.tally.all_failed for report in reports)
        skipped = sum(report.tally.skipped for report in reports)

        run = self._run_of(reports, paths[0])
        with self._runtime.db.write() as connection:
            results.ensure_run(connection, self._repo, run)
            known = results.report_keys(connection, self._repo, run.key)
            self._keeper.store(connection, run, self._new_by_job(reports, known))
        self.imported.files += len(reports)
        self.imported.passed += passed
        self.imported.failed += failed
        self.imported.skipped += skipped

    def _check_times(self, path: Path, reports: list[Report]) -> None:
        """Refuse a future date, which would push all other results out of the verdicts' window."""
        latest = max(map(self._time_of, reports))
        if latest > max(self._now, self._repo.as_of or self._now) + _CLOCK_SKEW:
            raise SourceError(f"{path} is dated {iso(latest)}, in the future; give the right --at")

    def _run_of(self, reports: list[Report], path: Path) -> Run:
        at = min(map(self._time_of, reports))
        if self._overrides.run:
            name = storable(self._overrides.run)
            return Run(key=f"named {name}", name=name, at=at)
        content = "".join(sorted(report.digest for report in reports))
        key = f"content {hashlib.sha256(content.encode()).hexdigest()}"
        return Run(key=key, name=shorten(storable(path.name), 100), at=at)

    def _new_by_job(self, reports: list[Report], known: set[str]) -> list[JobReports]:
        """A job for each set of platforms, with the reports that the run does not have yet."""
        by_platforms: dict[tuple[str, ...], list[tuple[str, Report]]] = {}
        copies: Counter[str] = Counter()
        for report in reports:
            platforms = self._platforms_of(report)
            content = f"{report.digest} {','.join(platforms)}"
            copies[content] += 1  # two shards can write the very same file
            key = f"{content} {copies[content]}"
            if key in known:
                self.imported.known_files += 1
            else:
                by_platforms.setdefault(platforms, []).append((key, report))

        jobs = []
        for platforms, keyed in by_platforms.items():
            at = max(self._time_of(report) for _, report in keyed)
            job = JobReports(JobRun(name=", ".join(platforms), platforms=platforms, at=at))
            for key, report in keyed:
                job.keys.append(key)
                job.tally.absorb(report.tally)
            jobs.append(job)
        return jobs

    def _time_of(self, report: Report) -> datetime:
        return self._overrides.at or report.at or self._now

    def _platforms_of(self, report: Report) -> tuple[str, ...]:
        convention = self._repo.convention
        stated = convention.platforms_of_report(report.platform)
        own = convention.platforms_of_report(platform.system())
        return self._overrides.platforms or stated or own
