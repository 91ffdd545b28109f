"""Tests that are flaky and have no issue yet, each with an issue to file."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlencode

from sqlalchemy import and_, func, select

from tracker.conventions import Convention
from tracker.conventions.base import CoverIndex
from tracker.conventions.identity import TestIdentity, identity_of
from tracker.filters import Filter
from tracker.history.state import NOT_RUNNING, WITH_OPEN_ISSUE
from tracker.history.verdicts import Result
from tracker.parsing import Kind, parse
from tracker.reports.evidence.public import holds_url, public_error, public_test
from tracker.reports.evidence.results import extent, results_by_test, select_results
from tracker.reports.reader import Reader
from tracker.reports.rows import standings
from tracker.reports.search import has_words, named_test
from tracker.store.result_tables import results, runs
from tracker.store.tables import Repository, issues
from tracker.text import code_span, one_line, plural

_LONGEST_TITLE = 256  # GitHub's limit


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """A test that passed and failed in one run, and that no open issue or skip covers."""

    repo: str
    name: str
    suite: str
    file: str
    issues: tuple[int, ...] = ()  # always empty; here so that all of triage's rows have it
    platforms: tuple[str, ...]  # where it failed; empty if that is not known
    evidence: str
    last_seen: datetime
    action: str
    title: str  # empty if no title could disable it
    body: str
    url: str  # opens a new issue with that title and body


def candidates(reader: Reader, filters: Filter) -> list[Candidate]:
    """The flaky tests that need an issue, the most recently seen first."""
    if filters.kind is Kind.JOB or filters_needing_an_issue(filters):
        return []

    rows = []
    for repo in reader.repos(filters):
        flaky = _flaky_tests(reader, repo, extent(reader, repo, filters.until).now)
        if not flaky:
            continue
        with_an_issue = _with_an_issue(reader, repo, filters)
        site = _site_of(reader, repo)
        # Tests that differ only in a URL in their parameters share one issue.
        to_file: dict[TestIdentity, list[Result]] = defaultdict(list)
        for test, own in flaky.items():
            if not with_an_issue.covering(test) and _matches(repo, test, own, filters):
                to_file[public_test(test)] += own
        publish_errors = reader.publishes_errors(repo.name)
        for test, own in to_file.items():
            rows.append(_candidate(repo, site, test, own, publish_errors=publish_errors))
    rows.sort(key=lambda row: (row.repo, row.file, row.suite, row.name))
    return sorted(rows, key=lambda row: row.last_seen, reverse=True)


def filters_needing_an_issue(filters: Filter) -> list[str]:
    """The URL parameters of the filters that are set and that only an issue can match."""
    needs_an_issue = {
        "owner": filters.owners and "none" not in map(str.lower, filters.owners),
        "assignee": filters.assignees and not filters.wants_unassigned,
        "label": filters.labels,
        "status": filters.statuses,
        "verdict": filters.verdicts,
        "triaged": filters.triaged,
    }
    return [key for key, needs in needs_an_issue.items() if needs]


def _flaky_tests(
    reader: Reader, repo: Repository, now: datetime
) -> dict[TestIdentity, list[Result]]:
    """Each test's results from the runs in which it passed and failed on the same platforms."""
    place = (results.c.run_id, results.c.test_key, results.c.platforms)
    mixed = (
        select(*place)
        .join(runs)
        .where(runs.c.repo_id == repo.id, results.c.at <= now)
        .group_by(*place)
        .having(func.sum(results.c.passed) > 0, func.sum(results.c.failed) > 0)
        .subquery()
    )
    is_mixed = and_(*(column == mixed.c[column.name] for column in place))
    query = select_results().join(mixed, is_mixed).where(results.c.at <= now)
    flaky = {}
    for key, own in results_by_test(reader, query).items():
        test = identity_of(key)
        assert isinstance(test, TestIdentity)
        flaky[test] = own
    return flaky


def _with_an_issue(reader: Reader, repo: Repository, filters: Filter) -> CoverIndex:
    covered = Filter(
        repos=(repo.name,), statuses=(*WITH_OPEN_ISSUE, *NOT_RUNNING), until=filters.until
    )
    targets = [history.identity for history, _ in standings(reader, covered.tests)]
    return CoverIndex(repo.convention, targets)


def _site_of(reader: Reader, repo: Repository) -> str:
    """The repository's URL. It is taken from an issue, so it is right on Enterprise Server too."""
    url = reader.connection.scalar(select(issues.c.url).where(issues.c.repo_id == repo.id).limit(1))
    site, is_an_issue, _ = (url or "").rpartition("/issues/")
    return site if is_an_issue else f"https://github.com/{repo.name}"


def _matches(repo: Repository, test: TestIdentity, own: list[Result], filters: Filter) -> bool:
    if filters.suites and test.suite.lower() not in map(str.lower, filters.suites):
        return False
    failed_on = {word for result in own if result.failed for word in result.platforms}
    if filters.platforms and failed_on.isdisjoint(filters.platforms):
        return False
    if filters.only and not repo.convention.narrowest(failed_on) <= set(filters.platforms):
        return False
    has_the_words = has_words(f"{test.full_name} {test.suite} {test.file}", filters.search)
    return has_the_words or repo.convention.covers(named_test(repo, filters.search), test)


def _candidate(
    repo: Repository, site: str, test: TestIdentity, own: list[Result], *, publish_errors: bool
) -> Candidate:
    failures = [result for result in own if result.failed]
    latest = max(failures, key=lambda result: (result.at, result.url, result.error))
    platforms = _where_to_disable(failures, repo.convention)
    flaky_runs = plural(len({result.run for result in own}), "run")
    evidence = f"passed and failed in {flaky_runs}, last on {latest.at:%Y-%m-%d}"

    title = _title(test, repo.convention)
    body = _body(platforms, evidence, latest, publish_errors=publish_errors) if title else ""
    action = "No issue title can disable a test of this name. Rename it, or skip it in the source."
    url = ""
    if title:
        action = f"{title}\n\n{body}"
        url = f"{site}/issues/new?{urlencode({'title': title, 'body': body})}"
    return Candidate(
        repo=repo.name,
        name=test.full_name,
        suite=test.suite,
        file=test.file,
        platforms=platforms,
        evidence=evidence,
        last_seen=latest.at,
        action=action,
        title=title,
        body=body,
        url=url,
    )


def _where_to_disable(failures: list[Result], convention: Convention) -> tuple[str, ...]:
    """The platforms of the failures. Empty, which means all, if any platform is not known."""
    words: set[str] = set()
    for result in failures:
        if not result.platforms:
            return ()
        words |= convention.narrowest(result.platforms)
    return tuple(sorted(words))


def _title(test: TestIdentity, convention: Convention) -> str:
    """An issue title for the test, or "" if no valid title would disable it."""
    title = f"{convention.rules.disabled_prefix} {convention.spelling(test) or ''}"
    if len(title) > _LONGEST_TITLE or title != one_line(title) or holds_url(title):
        return ""
    for target in parse(title, "", convention.rules).targets:
        if target.effective and convention.covers(target.identity, test):
            return title
    return ""


def _body(
    platforms: tuple[str, ...], evidence: str, failure: Result, *, publish_errors: bool
) -> str:
    lines = [f"Platforms: {', '.join(platforms)}"] if platforms else []
    lines.append(f"This test {evidence}. {failure.url}".strip())
    if failure.error:
        error = public_error(failure.error, publish_errors=publish_errors)
        # In the middle of a line, an error cannot be read as a `Platforms:` line.
        lines.append(f"It failed with {code_span(error)}")
    return "\n\n".join(lines)
