"""Open issues that need a person."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from tracker.conventions import bots
from tracker.conventions.labels import NO_OWNER, TRIAGED, owners
from tracker.history.spans import coverage_of
from tracker.history.state import OFF, Status, TargetState
from tracker.history.views import platforms_named
from tracker.parsing import Kind, Parsed, Problem, parse
from tracker.records import INTERNAL, Issue
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader, owner_labels
from tracker.reports.state.export import open_issues
from tracker.reports.state.targets import covering_issues, target_states
from tracker.settings import Settings
from tracker.store.histories import History
from tracker.store.tables import Repository
from tracker.text import plural, shorten
from tracker.times import DAY

# Each code with its heading, the most pressing first.
CODES = {
    "list_short": "The published list is short",
    "missing_from_list": "Missing from the published list",
    "only_in_list": "Only in the published list",
    "platforms_differ": "Other platforms in the published list",
    "title_ignored": "CI ignores the title",
    "line_ignored": "CI ignores a line of the list",
    "unreadable": "The title names nothing",
    "template_left": "The template is not filled in",
    "not_stopping": "The issue does not stop its test",
    "platforms_line_ignored": "CI ignores the platform line",
    "unknown_platform": "CI does not know a platform",
    "duplicate": "Duplicate issue",
    "overdue_job": "Job off for too long",
    "overdue_test": "Test off for too long",
    "no_owner": "No owner",
}
_RANK = {code: position for position, code in enumerate(CODES)}


class Limits(NamedTuple):
    test_days: int
    job_days: int

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(settings.overdue_test_days, settings.overdue_job_days)


@dataclass(frozen=True, slots=True)
class Finding:
    repo: str
    issue: int | None
    code: str
    message: str
    fix: str
    title: str
    url: str
    labels: tuple[str, ...] | None = field(default=None, metadata=INTERNAL)

    def matches_by_itself(self, where: Filter) -> bool:
        """With no target to look at, a filter can still look at the labels and the title."""
        if self.labels is None or where.kind or where.platforms or where.suites or where.statuses:
            return False
        labels = {label.lower() for label in (*self.labels, *(owners(self.labels) or [NO_OWNER]))}
        wanted = (owner_labels(where.owners), [label.lower() for label in where.labels])
        text = f"{self.title} #{self.issue}".lower()
        return (
            all(labels.intersection(names) for names in wanted if names)
            and where.triaged in (None, TRIAGED in labels)
            and all(word in text for word in where.search.lower().split())
        )


def audit(reader: Reader, where: Filter, limits: Limits) -> list[Finding]:
    return narrow(reader, where, all_findings(reader, where.unfiltered, limits))


def all_findings(reader: Reader, where: Filter, limits: Limits) -> list[Finding]:
    """The slow part, which is the same for every filter of these repositories."""
    now = reader.now(where)
    found = (
        finding
        for repo in reader.repos(where)
        for finding in _audit_repo(reader, repo, now, limits)
    )
    return ranked(list(dict.fromkeys(found)))


def narrow(reader: Reader, where: Filter, findings: list[Finding]) -> list[Finding]:
    """The findings on issues that cover one of the filter's targets."""
    if where == where.unfiltered:
        return findings
    covering = covering_issues(reader, where)
    return [
        finding
        for finding in findings
        if (finding.repo, finding.issue) in covering or finding.matches_by_itself(where)
    ]


def count_by_code(findings: list[Finding]) -> dict[str, int]:
    return dict(Counter(finding.code for finding in findings))


def ranked(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (_RANK[f.code], f.repo, -(f.issue or 0)))


def _audit_repo(
    reader: Reader, repo: Repository, now: datetime, limits: Limits
) -> Iterator[Finding]:
    about_targets: dict[int, dict[str, Problem]] = defaultdict(dict)
    for history, standing in target_states(
        reader, Filter(repos=(repo.name,), statuses=OFF, until=now)
    ):
        for number, problem in _target_problems(history, standing, now, limits):
            about_targets[number].setdefault(problem.code, problem)
    for issue in open_issues(reader, repo, now):
        revision = issue.revision_at(now)
        parsed = parse(revision.title, revision.body, repo.rules)
        if parsed.kind is Kind.OTHER:
            continue
        about = (revision.title, issue.url, None if parsed.targets else issue.labels)
        for p in (
            *_issue_problems(issue, parsed, repo, now),
            *about_targets[issue.number].values(),
        ):
            yield Finding(repo.name, issue.number, p.code, p.message, p.fix, *about)


def _issue_problems(
    issue: Issue, parsed: Parsed, repo: Repository, now: datetime
) -> Iterator[Problem]:
    yield from parsed.problems
    if not owners(issue.labels):
        yield Problem("no_owner", "No label says whose it is.", "Add a module: or oncall: label.")
    warned = [
        event.at
        for event in issue.events
        if bots.read_comment(event.actor, event.text) is bots.BotMessage.NOT_STOPPED
        and event.at <= now
    ]
    if warned:
        starts = [s.start for _, s in coverage_of(issue, repo.rules).spans if s.holds(now)]
        if warned[-1] >= max(starts, default=now):
            message = f"The bot saw the test fail on {warned[-1]:%Y-%m-%d}, with this issue open."
            fix = "Add the failing job's platform to the Platforms: line, or skip it in its source."
            yield Problem("not_stopping", message, fix)


def _target_problems(
    history: History, standing: TargetState, now: datetime, limits: Limits
) -> Iterator[tuple[int, Problem]]:
    holding = [span for span in history.spans if span.effective and span.holds(now)]
    for action in {span.action for span in holding}:
        same = [span for span in holding if span.action is action]
        first, *others = sorted({span.issue for span in same})
        words = platforms_named(same)
        fix = f"Close it as a duplicate of #{first}."
        if words != platforms_named(span for span in same if span.issue == first):
            line = f"write 'Platforms: {', '.join(words)}'" if words else "remove the platforms"
            fix = f"In #{first}, {line}. Then close this one as its duplicate."
        message = f"#{first} already covers {shorten(history.name, 80)}."
        yield from ((number, Problem("duplicate", message, fix)) for number in others)
    is_test, days = history.kind is Kind.TEST, (now - standing.since) / DAY
    limit = limits.test_days if is_test else limits.job_days
    if days > limit:
        state = "unstable" if standing.status is Status.UNSTABLE else "off"
        name, age = shorten(history.name, 80), plural(int(days), "day")
        message = f"{name} has been {state} for {age}; the limit is {limit}."
        fix = f"Repair or delete the {history.kind}, then close the issue."
        yield standing.issues[0], Problem(f"overdue_{history.kind}", message, fix)
