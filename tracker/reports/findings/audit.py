"""Runs the checks on every open issue, and filters the findings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracker.conventions.platforms import spellings
from tracker.conventions.rules import NO_OWNER, TRIAGED
from tracker.filters import Filter, label_key
from tracker.history.state import DISABLED_OR_UNSTABLE, WITH_OPEN_ISSUE, Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind, Problem, parse
from tracker.records import INTERNAL
from tracker.reports import search
from tracker.reports.evidence.results import judgements, results_of
from tracker.reports.export import open_issues
from tracker.reports.findings import checks
from tracker.reports.findings.checks import Limits as Limits
from tracker.reports.quarantine import ignored_issues
from tracker.reports.query import Query, select
from tracker.reports.reader import Reader
from tracker.reports.rows import standings
from tracker.store import missing
from tracker.store.tables import Repository

# Each code with its heading, the most urgent first.
CODES = {
    "list_short": "The published list is incomplete",
    "missing_from_list": "Missing from the published list",
    "only_in_list": "Only in the published list",
    "platforms_differ": "Different platforms in the published list",
    "title_ignored": "CI ignores the title",
    "line_ignored": "CI ignores a line of the list",
    "unreadable": "The title names no test or job",
    "template_left": "The template is not filled in",
    "untrusted_author": "The author is not trusted",
    "test_not_found": "The test is not in its file",
    "test_vanished": "The test has vanished from the results",
    "not_stopping": "The issue does not stop its test",
    "platforms_line_ignored": "CI ignores the platform line",
    "unknown_platform": "CI does not know a platform",
    "duplicate": "Duplicate issue",
    "overdue_job": "Job disabled or unstable for too long",
    "overdue_test": "Test disabled for too long",
    "no_owner": "No owner",
}
_RANK = {code: position for position, code in enumerate(CODES)}


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One thing that is wrong with one issue, and its fix."""

    repo: str
    issue: int | None
    code: str
    message: str
    fix: str
    title: str
    url: str
    owners: tuple[str, ...] = ()
    # Set only if the issue names no test or job, since a filter then has nothing else to match.
    labels: tuple[str, ...] | None = field(default=None, metadata=INTERNAL)
    disables_nothing: bool = field(default=False, metadata=INTERNAL)  # true of the whole issue
    can_paste: bool = field(default=False, metadata=INTERNAL)  # the fix is complete text to paste


def audit(reader: Reader, filters: Filter, limits: Limits) -> list[Finding]:
    """The findings that match a filter, the most urgent kind first."""
    # The audit is slow and filtering it is quick, so all filters share one cached audit.
    everything = filters.unfiltered
    findings = reader.remember(
        ("audit", everything, limits), lambda: _all_findings(reader, everything, limits)
    )
    return _narrowed(reader, filters, findings)


def _all_findings(reader: Reader, filters: Filter, limits: Limits) -> list[Finding]:
    findings: list[Finding] = []
    for repo in reader.repos(filters):
        findings += _audit_repo(reader, repo, filters, limits)
    return ranked(list(dict.fromkeys(findings)))


def _narrowed(reader: Reader, filters: Filter, findings: list[Finding]) -> list[Finding]:
    """The findings on issues that cover one of the filter's targets."""
    if filters == filters.unfiltered:
        return findings
    covering = _covering_issues(reader, filters)
    return [
        finding
        for finding in findings
        if (finding.repo, finding.issue) in covering or _matches_by_itself(reader, finding, filters)
    ]


def count_by_code(findings: list[Finding]) -> dict[str, int]:
    return dict(Counter(finding.code for finding in findings))


def disabling_nothing(findings: list[Finding]) -> list[Finding]:
    """The first finding of each issue that disables nothing."""
    first_by_issue: dict[tuple[str, int | None], Finding] = {}
    for finding in findings:
        if finding.disables_nothing:
            first_by_issue.setdefault((finding.repo, finding.issue), finding)
    return list(first_by_issue.values())


def ranked(findings: list[Finding]) -> list[Finding]:
    """Sort by kind, the most urgent first, and then by issue, the newest first."""
    return sorted(
        findings, key=lambda finding: (_RANK[finding.code], finding.repo, -(finding.issue or 0))
    )


def _audit_repo(
    reader: Reader, repo: Repository, filters: Filter, limits: Limits
) -> Iterator[Finding]:
    now = reader.now(filters)
    convention = repo.convention
    ignored = ignored_issues(reader, repo, now)
    about_targets = _target_problems(reader, repo, filters, limits, ignored)
    wants_owners = _has_owner_labels(reader, repo)
    for issue in open_issues(reader, repo, now):
        revision = issue.revision_at(now)
        parsed = parse(revision.title, revision.body, convention.rules, at=now)
        if parsed.kind is Kind.OTHER:
            continue
        problems = [
            *parsed.problems,
            checks.no_owner(issue, convention) if wants_owners else None,
            checks.untrusted_author(issue) if issue.number in ignored else None,
            checks.not_stopping(issue, convention, now),
            *about_targets[issue.number].values(),
        ]
        for problem in filter(None, problems):
            yield Finding(
                repo=repo.name,
                issue=issue.number,
                code=problem.code,
                message=problem.message,
                fix=problem.fix,
                title=revision.title,
                url=issue.url,
                owners=convention.owners(issue.labels),
                labels=None if parsed.targets else issue.labels,
                disables_nothing=not any(target.effective for target in parsed.targets),
                can_paste=problem.can_paste,
            )


def _target_problems(
    reader: Reader, repo: Repository, filters: Filter, limits: Limits, ignored: set[int]
) -> dict[int, dict[str, Problem]]:
    """Problems by issue and code. An issue with many targets gets each kind of problem once."""
    problems: dict[int, dict[str, Problem]] = defaultdict(dict)
    now = reader.now(filters)
    in_force = standings(
        reader, Filter(repos=(repo.name,), statuses=DISABLED_OR_UNSTABLE, until=now)
    )
    results = results_of(reader, filters, [history for history, _ in in_force])
    not_found = missing.known(reader.connection, repo, now)
    for history, state in in_force:
        # A test that is not in its file has also left the results, and one finding is enough.
        gone = checks.not_found(history, not_found.get(history.identity.key))
        gone = gone or checks.vanished(history, results[history.id], reader.thresholds)
        if gone:
            for number in state.issues:
                problems[number].setdefault(gone.code, gone)
        for number, duplicate in checks.duplicates(history, now, ignored=ignored):
            problems[number].setdefault(duplicate.code, duplicate)
        if overdue := checks.overdue(history, state, now, limits):
            judgement = judgements(reader, filters, [history]).get(history.id)
            if judgement and judgement.verdict is Verdict.READY:
                fix = f"The {history.kind} has passed often enough. Re-enable it, as triage says."
                overdue = replace(overdue, fix=fix)
            problems[state.issues[0]].setdefault(overdue.code, overdue)
    return problems


def _has_owner_labels(reader: Reader, repo: Repository) -> bool:
    """Whether issues should have owners: the settings or convention say so, or some issue does."""
    rules = repo.rules
    if rules.owner_labels is not None:
        return bool(rules.owner_labels)
    if repo.convention.is_strict:
        return True
    timeline = reader.timeline
    return bool((timeline.repo.is_in(repo.name) & timeline.owners.where(bool)).any())


def _covering_issues(reader: Reader, filters: Filter) -> set[tuple[str, int]]:
    """The repository and number of each open issue of one of the filter's tests and jobs."""
    now = reader.now(filters)
    # A test that is skipped in source can also have an open issue that CI ignores.
    statuses = (*WITH_OPEN_ISSUE, Status.SKIPPED_IN_SOURCE)
    everything = replace(filters.unfiltered, statuses=statuses)
    listed = reader.remember(("standings", everything), lambda: standings(reader, everything))
    chosen = select(reader, Query(replace(filters, statuses=filters.statuses or statuses)))
    chosen_ids = set(chosen.targets.tolist())

    covering = set()
    for history, _ in listed:
        if history.id not in chosen_ids:
            continue
        for span in history.spans:
            in_view = filters.view.includes(span.platform, history.kind, history.convention)
            if in_view and span.holds(now):
                covering.add((history.repo, span.issue))
    return covering


def _matches_by_itself(reader: Reader, finding: Finding, filters: Filter) -> bool:
    """Match an issue that names no test or job against the filter, by its labels and title."""
    needs_a_target = (
        filters.kind or filters.only or filters.everywhere or filters.suites or filters.statuses
    )
    if finding.labels is None or needs_a_target or filters.verdicts or filters.assignees:
        return False
    convention = reader.repo_named(finding.repo).convention
    owners = convention.owners(finding.labels) or (NO_OWNER,)
    own_labels = {label.lower() for label in (*finding.labels, *owners)}
    wanted_owners = filters.owner_labels(convention.owner_prefixes)

    if filters.platforms and not _mentions([finding.title, *finding.labels], filters.platforms):
        return False
    if filters.owners and own_labels.isdisjoint(wanted_owners):
        return False
    if filters.labels and own_labels.isdisjoint(map(label_key, filters.labels)):
        return False
    if filters.triaged is not None and filters.triaged != (TRIAGED in own_labels):
        return False
    issue = search.issue_in(search.tidy(filters.search))
    if issue and issue.number == finding.issue and issue.repo in (None, finding.repo):
        return True
    return search.has_words(f"{finding.title} #{finding.issue}", filters.search)


def _mentions(texts: list[str], platforms: tuple[str, ...]) -> bool:
    """Whether one of the texts has one of the platforms as a word."""
    words = re.findall(r"[a-z0-9]+", " ".join(texts).lower())
    return not spellings(platforms).isdisjoint(words)
