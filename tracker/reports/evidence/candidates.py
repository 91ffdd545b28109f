"""Flaky tests that no issue covers, each with the issue to open or to reopen."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlencode

from sqlalchemy import select

from tracker.conventions import Convention
from tracker.conventions.identity import TestIdentity
from tracker.filters import Filter
from tracker.history.flakes import Flake, cost_of, flakes_of_a_candidate
from tracker.history.grids import Grid
from tracker.history.periods import platforms_named
from tracker.history.policy import Move, Policy, last_end, was_declined
from tracker.history.reasons import Reason
from tracker.history.spans import Span
from tracker.history.target import TargetHistory
from tracker.parsing import Action, parse
from tracker.parsing.editing import platform_line
from tracker.records import INTERNAL, Issue
from tracker.reports.evidence.failures import (
    FailingTest,
    failing_tests,
    names_one_test,
)
from tracker.reports.evidence.public import holds_url, public_error, public_test
from tracker.reports.reader import Reader
from tracker.reports.trust import trusted_spans
from tracker.store.issues import load_numbers
from tracker.store.tables import Repository, issues
from tracker.text import code_span, one_line, plural, web_link

_LONGEST_TITLE = 256  # GitHub's limit
_MOST_LINKS = 5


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
    # The rest is for `act`. There is no move unless the policy calls for one.
    move: Move | None = field(default=None, metadata=INTERNAL)
    key: str = field(default="", metadata=INTERNAL)  # of the test, as its issue names it
    closed_at: datetime | None = field(default=None, metadata=INTERNAL)
    comment: str = field(default="", metadata=INTERNAL)
    owners: tuple[str, ...] = field(default=(), metadata=INTERNAL)


class _ClosedIssue(NamedTuple):
    """An issue that would disable a test again if it were reopened."""

    history: TargetHistory
    number: int
    spans: list[Span]  # those that its close ended


def candidates(reader: Reader, filters: Filter) -> list[Candidate]:
    """Those that turned the most runs red come first."""
    return reader.remember(("candidates", filters), lambda: _candidates(reader, filters))


def _candidates(reader: Reader, filters: Filter) -> list[Candidate]:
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
    rows = [
        _candidate(reader, test, found, sites[repo]) for (repo, test), found in by_issue.items()
    ]
    rows.sort(key=lambda row: (row.repo, row.file, row.suite, row.name))
    return sorted(
        rows, key=lambda row: (row.red_runs, row.failure_rate, row.last_seen), reverse=True
    )


def links_to_runs(flakes: list[tuple[Grid, Flake]]) -> str:
    """A Markdown list of the latest runs in which these flakes happened."""
    runs = {}
    for grid, flake in flakes:
        column = flake.columns[0]
        if url := web_link(grid.url(flake.row, column)):
            runs[column] = f"- {grid.runs[column].at:%Y-%m-%d}: {url}"
    return "\n".join(runs[column] for column in sorted(runs)[-_MOST_LINKS:])


def _candidate(
    reader: Reader, test: TestIdentity, found: list[tuple[FailingTest, list[Flake]]], site: str
) -> Candidate:
    failing, own_flakes = found[0]
    repo = failing.repo
    cells = [
        (column, flake.row, each.grid)
        for each, flakes in found
        for flake in flakes
        for column in flake.columns
    ]
    cells.sort(key=lambda cell: cell[:2])
    jobs = [grid.jobs[row] for _, row, grid in cells]
    platforms = failing.policy.platforms_to_name(jobs)
    column, row, grid = cells[-1]
    last_seen = grid.runs[column].at

    cost = cost_of([each.grid for each, _ in found], failing.now)
    assert cost is not None
    flaky_runs = len({column for column, _, _ in cells})
    evidence = f"flaked in {flaky_runs:,} of {plural(cost.runs, 'recent run')}"
    evidence += f", last on {last_seen:%Y-%m-%d}"

    sentences = [f"This test {evidence}."]
    if error := grid.attempts(row, column).error:
        # In the middle of a line, an error cannot be read as a `Platforms:` line.
        shown = public_error(error, publish_errors=reader.publishes_errors(repo.name))
        sentences.append(f"It failed with {code_span(shown)}.")
    links = links_to_runs([(each.grid, flake) for each, flakes in found for flake in flakes])
    comment = f"{' '.join(sentences)}\n\n{links}".strip()
    title = _title(test, repo.convention)
    body = f"{platform_line(platforms)}\n\n{comment}" if platforms else comment

    closed = _closed_issue(reader, failing)
    move = failing.policy.disable(
        failing.grid, own_flakes, failing.spans, closed.spans if closed else ()
    )
    if closed:
        key, url = closed.history.identity.key, closed.history.issues[closed.number].url
        action = _advice_to_reopen(failing.policy, closed, platforms, comment)
    elif title:
        key, url = _key_of(title, repo.convention), f"{site}/issues/new?"
        url += urlencode({"title": title, "body": body})
        action = f"{title}\n\n{body}"
    else:
        key, url = "", ""
        action = (
            "No issue title can disable a test of this name. Rename it, or skip it in the source."
        )
    # Without its parameters, the title would also disable the test's other cases.
    can_act = closed or (title and test == failing.test)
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
        body=body if title else "",
        url=url,
        reopen=closed.number if closed else None,
        red_runs=cost.red_runs,
        failure_rate=cost.failure_rate,
        jobs=tuple(sorted({job.label for job in jobs})),
        commit=grid.runs[cells[0][0]].commit or None,
        run_url=grid.url(row, column),
        last_close=_last_close(failing),
        move=move if can_act else None,
        key=key,
        closed_at=closed.spans[0].end if closed else None,
        comment=comment,
        owners=tuple(sorted({owner for _, state in failing.named_by for owner in state.owners})),
    )


def _advice_to_reopen(
    policy: Policy, closed: _ClosedIssue, platforms: tuple[str, ...], comment: str
) -> str:
    if was_declined(closed.spans):
        return f"#{closed.number} was closed as not planned. Fix the test, or reopen the issue."
    before = platforms_named(span.platform for span in closed.spans)
    after = policy.widened(before, platforms)
    edit = ""
    if after != before:
        edit = f" Give it the line `{platform_line(after)}`." if after else " Remove its platforms."
    return f"Reopen #{closed.number}.{edit} Comment:\n\n{comment}"


def _last_close(failing: FailingTest) -> datetime | None:
    """When an issue or a skip last stopped covering it."""
    skips = [skip for history, _ in failing.named_by for skip in history.skips]
    return last_end([*failing.spans, *skips], failing.now)


def _closed_issue(reader: Reader, failing: FailingTest) -> _ClosedIssue | None:
    """The issue that was closed last, among those that would disable this test and few others."""
    choices = []
    for history, _ in failing.named_by:
        if not names_one_test(history, failing.test):
            continue
        spans = trusted_spans(reader, failing.repo, history.spans, failing.now)
        numbers = {span.issue for span in spans if span.action is Action.DISABLED}
        for issue in load_numbers(reader.connection, failing.repo, numbers):
            close = issue.close_in_force(failing.now)
            if close is None:
                continue
            own = [span for span in spans if (span.issue, span.end) == (issue.number, close.at)]
            if own and _is_unchanged(issue, close.at, history, failing):
                is_original = close.state_reason != Reason.DUPLICATE
                choices.append(((is_original, close.at), _ClosedIssue(history, issue.number, own)))
    return max(choices, key=lambda choice: choice[0])[1] if choices else None


def _is_unchanged(
    issue: Issue, closed_at: datetime, history: TargetHistory, failing: FailingTest
) -> bool:
    """Whether a closed issue still exists, and still names the test in its title."""
    is_retitled = issue.revision_at(failing.now).title != issue.revision_at(closed_at).title
    return not (
        is_retitled or issue.is_deleted(failing.now) or history.issues[issue.number].is_list
    )


def _key_of(title: str, convention: Convention) -> str:
    return parse(title, "", convention.rules).targets[0].key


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
