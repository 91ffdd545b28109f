"""The tests that have failed lately, those of them that are broken, and the outages."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from tracker.conventions.identity import TestIdentity
from tracker.filters import NOBODY, Filter
from tracker.history.flakes import RECENT, Breakage, breakages_of, cost_of
from tracker.history.grids import CiJob, Grid
from tracker.history.policy import Policy
from tracker.history.spans import Span
from tracker.history.target import TargetHistory
from tracker.parsing import Kind
from tracker.reports.evidence.results import extent
from tracker.reports.evidence.stored import stored_results
from tracker.reports.query import Query, select
from tracker.reports.reader import Reader
from tracker.reports.rows import Standing
from tracker.reports.search import TargetIndex, has_words, means_test
from tracker.reports.trust import trusted_spans, untrusted_issues
from tracker.store.tables import Repository
from tracker.text import plural

_SHORT_COMMIT = 12


@dataclass(frozen=True)
class FailingTest:
    """A test that has failed in the last 30 days, with what the issues say of it."""

    repo: Repository
    policy: Policy
    test: TestIdentity
    grid: Grid
    named_by: list[Standing]  # every name that covers it and that a trusted issue has used
    spans: list[Span]  # of those issues
    covered_by: list[Standing]  # the names with an open issue or a skip

    @property
    def now(self) -> datetime:
        return self.policy.now

    @cached_property
    def breakages(self) -> list[Breakage]:
        return breakages_of(self.grid, self.policy.thresholds, self.now)

    def matches(self, filters: Filter, jobs: list[CiJob]) -> bool:
        """Whether it matches the filter by its name and by these jobs, in which it failed."""
        test = self.test
        if filters.suites and test.suite.lower() not in map(str.lower, filters.suites):
            return False
        failed_on = {word for job in jobs for word in job.platforms}
        if filters.platforms and failed_on.isdisjoint(filters.platforms):
            return False
        if filters.only and not set(self.policy.platforms_to_name(jobs)) <= set(filters.platforms):
            return False
        issues = " ".join(f"#{number}" for history, _ in self.named_by for number in history.issues)
        text = f"{test.full_name} {test.suite} {test.file} {issues}"
        return has_words(text, filters.search) or means_test(self.repo, filters.search, test)


@dataclass(frozen=True, slots=True, kw_only=True)
class BrokenTest:
    """A test that fails every time in some job. Disabling it would hide a regression."""

    repo: str
    name: str
    suite: str
    file: str
    issues: tuple[int, ...]  # that are open, or that its skip cites
    urls: tuple[str, ...]
    owners: tuple[str, ...] = ()  # of those issues, or else of its closed ones
    jobs: tuple[str, ...]
    platforms: tuple[str, ...]
    since: datetime
    commit: str | None  # of the first run in which it failed
    failure_rate: float | None
    red_runs: int
    evidence: str
    action: str
    url: str  # of that run


@dataclass(frozen=True, slots=True, kw_only=True)
class OutageRow:
    """Runs of one job in which many tests failed together. They count against none of them."""

    repo: str
    job: str
    platforms: tuple[str, ...]
    start: datetime
    end: datetime | None  # its last run; None while it goes on
    runs: int
    tests: int
    commit: str | None
    error: str
    evidence: str
    url: str


def failing_tests(reader: Reader, filters: Filter) -> list[FailingTest]:
    """Those whose issues match the filter. `FailingTest.matches` applies the rest of it."""
    if filters.kind is Kind.JOB:
        return []
    everything = filters.unfiltered

    def find() -> list[FailingTest]:
        return [each for repo in reader.repos(everything) for each in _of(reader, repo, everything)]

    by_issue = replace(
        filters, statuses=filters.statuses or ("all",), platforms=(), only=False, search=""
    )
    ids = set(select(reader, Query(by_issue)).targets.tolist())
    found = []
    for failing in reader.remember(("failing tests", everything), find):
        # A test whose issue is closed still has that issue's owners and labels.
        own = {history.id for history, _ in failing.covered_by or failing.named_by}
        if own & ids if own else not filters_needing_an_issue(filters):
            found.append(failing)
    return found


def filters_needing_an_issue(filters: Filter) -> list[str]:
    """The URL parameters of the filters that are set and that only an issue can match."""
    needs_an_issue = {
        "everywhere": filters.everywhere,
        "owner": filters.owners and NOBODY not in map(str.lower, filters.owners),
        "assignee": filters.assignees and not filters.wants_unassigned,
        "label": filters.labels,
        "status": filters.statuses,
        "verdict": filters.verdicts,
        "triaged": filters.triaged,
    }
    return [key for key, needs in needs_an_issue.items() if needs]


def broken_tests(reader: Reader, filters: Filter) -> list[BrokenTest]:
    """Those that no issue covers come first, since they turn CI red. Then the newest."""
    rows = []
    for failing in failing_tests(reader, filters):
        breakages = failing.breakages
        if breakages and failing.matches(filters, _jobs_of(failing, breakages)):
            rows.append(_broken_test(failing, breakages))
    return sorted(rows, key=lambda row: (bool(row.issues), -row.since.timestamp()))


def outages(reader: Reader, filters: Filter) -> list[OutageRow]:
    """Those of the last 30 days, the newest first. Only a filter on platforms applies to them."""
    rows = []
    for repo in reader.repos(filters) if filters.kind is not Kind.JOB else []:
        now = extent(reader, repo, filters.until).now
        history = stored_results(reader, repo, now).history
        for outage in history.outages:
            job = outage.job
            first, last = (history.runs[outage.columns[end]] for end in (0, -1))
            on_platform = not filters.platforms or not set(job.platforms).isdisjoint(
                filters.platforms
            )
            if last.at <= now - RECENT or not on_platform:
                continue
            lasted = plural(len(outage.columns), "run") + ("" if outage.is_over else " so far")
            evidence = f"{outage.tests:,} tests failed together on {first.at:%Y-%m-%d}"
            row = OutageRow(
                repo=repo.name,
                job=job.label,
                platforms=job.platforms,
                start=first.at,
                end=last.at if outage.is_over else None,
                runs=len(outage.columns),
                tests=outage.tests,
                commit=first.commit or None,
                error=outage.error,
                evidence=f"{evidence}, for {lasted}",
                url=job.urls[outage.columns[0]] or first.url,
            )
            rows.append(row)
    return sorted(rows, key=lambda row: (-row.start.timestamp(), row.job))


def by_run(rows: list[OutageRow]) -> list[list[OutageRow]]:
    """The outages in groups that began together. One bad run usually takes down many jobs."""
    groups: dict[tuple[str, datetime], list[OutageRow]] = {}
    for row in rows:
        groups.setdefault((row.repo, row.start), []).append(row)
    return list(groups.values())


def policy_of(reader: Reader, repo: Repository, filters: Filter) -> Policy:
    return Policy(repo.convention, reader.thresholds, extent(reader, repo, filters.until).now)


def names_one_test(history: TargetHistory, test: TestIdentity) -> bool:
    """Whether a name that covers the test is its function's, and not its class's or its file's."""
    return history.identity.full_name in history.convention.covering_names(test.full_name)


def _of(reader: Reader, repo: Repository, filters: Filter) -> list[FailingTest]:
    policy = policy_of(reader, repo, filters)
    now = policy.now
    grids = stored_results(reader, repo, now).failed_after(now - RECENT)
    ids = {each.identity: each.covered_by for each in TargetIndex(reader, repo).subjects(grids)}
    untrusted = untrusted_issues(reader, repo)
    by_id, covering = {}, set()
    for history in reader.histories(sorted({target for own in ids.values() for target in own})):
        state = reader.view().state_at(history, now)
        if state is None:
            continue
        has_issue = any(span.holds(now) and span.issue not in untrusted for span in history.spans)
        if has_issue or any(skip.holds(now) for skip in history.skips):
            covering.add(history.id)
        if history.id in covering or not untrusted.keys() >= history.issues.keys():
            by_id[history.id] = history, state

    found = []
    for test, grid in grids.items():
        named_by = [by_id[target] for target in ids.get(test, []) if target in by_id]
        spans = [span for history, _ in named_by for span in history.spans]
        failing = FailingTest(
            repo=repo,
            policy=policy,
            test=test,
            grid=grid,
            named_by=named_by,
            spans=trusted_spans(reader, repo, spans, now),
            covered_by=[each for each in named_by if each[0].id in covering],
        )
        found.append(failing)
    return found


def _jobs_of(failing: FailingTest, breakages: list[Breakage]) -> list[CiJob]:
    return [failing.grid.jobs[breakage.row] for breakage in breakages]


def _broken_test(failing: FailingTest, breakages: list[Breakage]) -> BrokenTest:
    grid, test = failing.grid, failing.test
    jobs = _jobs_of(failing, breakages)
    row, columns = breakages[0]
    first = grid.runs[columns[0]]
    where = (
        jobs[0].label
        if len(jobs) == 1
        else f"{jobs[0].label} and {plural(len(jobs) - 1, 'other job')}"
    )

    # With no pass before them, the failures may have begun before the oldest stored result.
    has_passed = grid.passed[row, : columns[0]].any()
    action = "It has never passed there in the stored results. Fix the test or the job."
    if has_passed:
        change = f"commit {first.commit[:_SHORT_COMMIT]}" if first.commit else "that day's changes"
        action = f"It passed until then. Look for the cause in {change}."

    issues = {
        number: history.issues[number].url
        for history, state in failing.covered_by
        for number in state.issues
    }
    owners = {
        owner for _, state in failing.covered_by or failing.named_by for owner in state.owners
    }
    cost = cost_of([grid], failing.now)
    return BrokenTest(
        repo=failing.repo.name,
        name=test.full_name,
        suite=test.suite,
        file=test.file,
        issues=tuple(sorted(issues)),
        urls=tuple(issues[number] for number in sorted(issues)),
        owners=tuple(sorted(owners)),
        jobs=tuple(sorted(job.label for job in jobs)),
        platforms=failing.policy.platforms_to_name(jobs),
        since=first.at,
        commit=first.commit or None,
        failure_rate=cost.failure_rate if cost else None,
        red_runs=cost.red_runs if cost else 0,
        evidence=f"failed {len(columns):,} runs in a row in {where}, since {first.at:%Y-%m-%d}",
        action=action,
        url=grid.url(row, columns[0]),
    )
