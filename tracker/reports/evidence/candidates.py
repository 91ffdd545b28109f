"""Flaky tests that no issue covers, each with the issue to open or to reopen."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlencode

from sqlalchemy import select

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity
from tracker.filters import Filter
from tracker.history.flakes import Flake, cost_of, flakes_of_a_candidate
from tracker.history.reasons import Reason
from tracker.history.state import Status
from tracker.history.target import IssueReference
from tracker.parsing import parse
from tracker.records import INTERNAL
from tracker.reports.evidence.failures import (
    FailingTest,
    failing_tests,
    platforms_to_name,
)
from tracker.reports.evidence.public import holds_url, public_error, public_test
from tracker.reports.reader import Reader
from tracker.store.tables import Repository, issues
from tracker.text import code_span, one_line, plural

_LONGEST_TITLE = 256  # GitHub's limit


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A test that has flaked in the last 30 days, and that no open issue or skip covers."""

    repo: str
    name: str
    suite: str
    file: str
    issues: tuple[int, ...] = ()  # always empty; here so that all of triage's rows have it
    platforms: tuple[str, ...]  # where it flaked; empty if that is not known
    evidence: str
    last_seen: datetime
    action: str
    title: str  # empty if no title could disable it
    body: str
    url: str  # of its closed issue, or else one that opens a new issue with that title and body
    reopen: int | None  # its closed issue
    red_runs: int
    failure_rate: float
    jobs: tuple[str, ...]
    commit: str | None  # of its first flake in those days
    run_url: str  # of its last flake
    last_close: datetime | None = field(default=None, metadata=INTERNAL)  # of any issue for it


def candidates(reader: Reader, filters: Filter) -> list[Candidate]:
    """Those that turned the most runs red come first."""
    # Tests that differ only in a URL in their parameters share one issue.
    by_issue = defaultdict(list)
    for failing in failing_tests(reader, filters):
        if failing.covered_by:
            continue
        last_close = _last_close(failing)
        flakes = flakes_of_a_candidate(failing.grid, reader.thresholds, failing.now, last_close)
        if flakes and failing.matches(filters, [failing.grid.jobs[flake.row] for flake in flakes]):
            by_issue[failing.repo.name, public_test(failing.test)].append((failing, flakes))

    sites = {repo.name: _site_of(reader, repo) for repo in reader.repos(filters)}
    rows = []
    for (repo, test), found in by_issue.items():
        rows.append(
            _candidate(test, found, sites[repo], publish_errors=reader.publishes_errors(repo))
        )
    rows.sort(key=lambda row: (row.repo, row.file, row.suite, row.name))
    return sorted(
        rows, key=lambda row: (row.red_runs, row.failure_rate, row.last_seen), reverse=True
    )


def _candidate(
    test: TestIdentity,
    found: list[tuple[FailingTest, list[Flake]]],
    site: str,
    *,
    publish_errors: bool,
) -> Candidate:
    failing = found[0][0]
    repo = failing.repo
    cells = [
        (column, flake.row, each.grid)
        for each, flakes in found
        for flake in flakes
        for column in flake.columns
    ]
    cells.sort(key=lambda cell: cell[:2])
    jobs = [grid.jobs[row] for _, row, grid in cells]
    platforms = tuple(sorted(platforms_to_name(repo, jobs)))
    column, row, grid = cells[-1]
    last_seen = grid.runs[column].at

    cost = cost_of([each.grid for each, _ in found], failing.now)
    assert cost is not None
    flaky_runs = len({column for column, _, _ in cells})
    evidence = f"flaked in {flaky_runs:,} of {plural(cost.runs, 'recent run')}"
    evidence += f", last on {last_seen:%Y-%m-%d}"

    lines = [f"Platforms: {', '.join(platforms)}"] if platforms else []
    lines.append(f"This test {evidence}. {grid.url(row, column)}".strip())
    if error := grid.attempts(row, column).error:
        # In the middle of a line, an error cannot be read as a `Platforms:` line.
        lines.append(
            f"It failed with {code_span(public_error(error, publish_errors=publish_errors))}"
        )
    title = _title(test, repo.convention)
    body = "\n\n".join(lines) if title else ""

    closed = _closed_issue(failing)
    if closed:
        action, url = f"Reopen #{closed.number}, with this comment:\n\n{body}", closed.url
    elif title:
        action = f"{title}\n\n{body}"
        url = f"{site}/issues/new?{urlencode({'title': title, 'body': body})}"
    else:
        action = (
            "No issue title can disable a test of this name. Rename it, or skip it in the source."
        )
        url = ""
    return Candidate(
        repo=repo.name,
        name=test.full_name,
        suite=test.suite,
        file=test.file,
        platforms=platforms,
        evidence=evidence,
        last_seen=last_seen,
        action=action,
        title=title,
        body=body,
        url=url,
        reopen=closed.number if closed else None,
        red_runs=cost.red_runs,
        failure_rate=cost.failure_rate,
        jobs=tuple(sorted({job.label for job in jobs})),
        commit=grid.runs[cells[0][0]].commit or None,
        run_url=grid.url(row, column),
        last_close=_last_close(failing),
    )


def _last_close(failing: FailingTest) -> datetime | None:
    closes = [state.since for _, state in failing.named_by if state.status is Status.REENABLED]
    return max(closes, default=None)


def _closed_issue(failing: FailingTest) -> IssueReference | None:
    """The issue that was closed last, among those that would disable this test and few others."""
    closed = []
    for history, state in failing.named_by:
        issue = history.issues[state.issues[-1]]
        ending = state.ending
        can_reopen = ending and ending.reason not in (Reason.DELETED, Reason.EDITED)
        names_one_test = isinstance(history.identity, TestIdentity) and history.identity.name
        if can_reopen and names_one_test and not issue.is_list:
            closed.append((state.since, issue))
    return max(closed, key=lambda each: each[0])[1] if closed else None


def _site_of(reader: Reader, repo: Repository) -> str:
    """The repository's URL. It is taken from an issue, so it is right on Enterprise Server too."""
    url = reader.connection.scalar(select(issues.c.url).where(issues.c.repo_id == repo.id).limit(1))
    site, is_an_issue, _ = (url or "").rpartition("/issues/")
    return site if is_an_issue else f"https://github.com/{repo.name}"


def _title(test: TestIdentity, convention: Convention) -> str:
    """An issue title for the test, or "" if no valid title would disable it."""
    title = f"{convention.rules.disabled_prefix} {convention.spelling(test) or ''}"
    if len(title) > _LONGEST_TITLE or title != one_line(title) or holds_url(title):
        return ""
    for target in parse(title, "", convention.rules).targets:
        if target.effective and convention.covers(target.identity, test):
            return title
    return ""
