"""Open issues that need a person."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from tracker.history.spans import coverage_of
from tracker.history.standing import OFF, Standing, Status
from tracker.history.views import platforms_named
from tracker.parsing import Kind, Parsed, Problem, comments, parse
from tracker.parsing.ci import TESTS, CiList
from tracker.parsing.labels import NO_OWNER, TRIAGED, owners
from tracker.records import Issue
from tracker.reports.export import ci_lists, open_issues
from tracker.reports.filter import Filter
from tracker.reports.reader import Reader, owner_labels
from tracker.reports.targets import standings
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
_SHORT_LIST = 0.8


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


def audit(reader: Reader, where: Filter, limits: Limits) -> list[Finding]:
    now = reader.now(where)
    found = [
        finding
        for repo in reader.repos(where)
        for finding in _audit_repo(reader, repo, replace(where, repos=(repo.name,)), now, limits)
    ]
    return _ranked(list(dict.fromkeys(found)))


def count_by_code(findings: list[Finding]) -> dict[str, int]:
    return dict(Counter(finding.code for finding in findings))


def against(reader: Reader, where: Filter, published: CiList) -> list[Finding]:
    """Where a published test list disagrees with the open issues."""
    repo, ours = reader.repo(where).name, ci_lists(reader, where)[TESTS]
    wait = "The list is rebuilt every 15 minutes. If this stays, look at its generator."
    found = []
    for name in sorted(ours.keys() | published.keys()):
        number, url, words = ours.get(name) or published[name]
        if name not in published:
            code, message = "missing_from_list", "An open issue disables it, but the list does not."
        elif name not in ours:
            code, message = "only_in_list", "The list disables it, but no open issue does."
        elif set(words) != set(theirs := published[name][2]):
            sides = (", ".join(side) or "all" for side in (words, theirs))
            code, message = "platforms_differ", "The issues say {}, the list {}.".format(*sides)
        else:
            continue
        found.append(Finding(repo, int(number), code, f"{name}: {message}", wait, name, url))
    if len(published) < _SHORT_LIST * len(ours):
        message = f"The list has {len(published):,} of {len(ours):,} tests; CI runs the rest."
        found.append(Finding(repo, None, "list_short", message, "Run its generator again.", "", ""))
    return _ranked(found)


def _ranked(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (_RANK[f.code], f.repo, -(f.issue or 0)))


def _audit_repo(
    reader: Reader, repo: Repository, where: Filter, now: datetime, limits: Limits
) -> Iterator[Finding]:
    about_targets: dict[int, dict[str, Problem]] = {}
    for history, standing in standings(reader, where):
        for number in standing.issues:
            about_targets.setdefault(number, {})
        if standing.status in OFF:
            for number, problem in _target_problems(history, standing, now, limits):
                about_targets.setdefault(number, {}).setdefault(problem.code, problem)
    for issue in open_issues(reader, repo, now):
        revision = issue.revision_at(now)
        parsed = parse(revision.title, revision.body, repo.rules)
        unreadable = parsed.kind is Kind.UNREADABLE
        if issue.number in about_targets or (unreadable and _matches(issue, revision.title, where)):
            own = _issue_problems(issue, parsed, repo, now)
            for p in (*own, *about_targets.get(issue.number, {}).values()):
                yield Finding(
                    repo.name, issue.number, p.code, p.message, p.fix, revision.title, issue.url
                )


def _matches(issue: Issue, title: str, where: Filter) -> bool:
    """For an issue that names no target, the filter can look only at the issue itself."""
    labels = {label.lower() for label in (*issue.labels, *(owners(issue.labels) or [NO_OWNER]))}
    wanted = (owner_labels(where.owners), [label.lower() for label in where.labels])
    return (
        not (where.kind or where.platforms or where.suites or where.statuses)
        and all(labels.intersection(names) for names in wanted if names)
        and where.triaged in (None, TRIAGED in labels)
        and all(word in f"{title} #{issue.number}".lower() for word in where.search.lower().split())
    )


def _issue_problems(
    issue: Issue, parsed: Parsed, repo: Repository, now: datetime
) -> Iterator[Problem]:
    yield from parsed.problems
    if not owners(issue.labels):
        yield Problem("no_owner", "No label says whose it is.", "Add a module: or oncall: label.")
    warned = [
        event.at
        for event in issue.events
        if comments.verdict(event.actor, event.text) is comments.Verdict.NOT_STOPPED
        and event.at <= now
    ]
    if warned:
        starts = [s.start for _, s in coverage_of(issue, repo.rules).spans if s.holds(now)]
        if warned[-1] >= max(starts, default=now):
            message = f"The bot saw the test fail on {warned[-1]:%Y-%m-%d}, with this issue open."
            fix = "Add the failing job's platform to the Platforms: line, or skip it in its source."
            yield Problem("not_stopping", message, fix)


def _target_problems(
    history: History, standing: Standing, now: datetime, limits: Limits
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
