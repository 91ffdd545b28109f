"""Spans: one issue covers one target on one platform, from a start to an end."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from tracker.conventions.platforms import ALL
from tracker.history.reasons import Ending, Outcome, Reason, explain_close
from tracker.parsing import Action, Kind, Parsed, Rules, Target, parse
from tracker.records import EventKind, Issue, Revision

_DELETED = Ending(Reason.DELETED, evidence="the issue was deleted or transferred")


class Span(NamedTuple):
    issue: int
    platform: str | None  # None for a job whose name has no platform word
    action: Action
    effective: bool
    start: datetime
    end: datetime | None = None
    ending: Ending | None = None

    def holds(self, at: datetime) -> bool:
        return self.start <= at and (self.end is None or at < self.end)


@dataclass(slots=True)
class Coverage:
    """All that one issue has ever covered, by target key."""

    latest: Parsed
    targets: dict[str, Target] = field(default_factory=dict)
    spans: list[tuple[str, Span]] = field(default_factory=list)


class _Cover(NamedTuple):
    key: str
    platform: str | None
    action: Action
    effective: bool


def coverage_of(issue: Issue, rules: Rules) -> Coverage:
    """Walk the issue's changes in time order, and cut a span wherever what it covers changes."""
    parsed = {r: parse(r.title, r.body, rules) for r in issue.revisions}
    covers = {revision: _covers(found) for revision, found in parsed.items()}
    coverage = Coverage(parsed[issue.revisions[-1]])
    running: dict[_Cover, datetime] = {}
    previous = issue.revisions[0]
    for at in _changes(issue):
        revision, shut = issue.revision_at(at), _shut(issue, at)
        named = covers[revision]
        for cover in [cover for cover in running if shut or cover not in named]:
            edited = cover not in named and not issue.is_deleted(at)
            ending = _edit(issue, cover, previous, revision, named) if edited else shut
            span = Span(issue.number, *cover[1:], running.pop(cover), at, ending)
            coverage.spans.append((cover.key, span))
        for cover, target in () if shut else named.items():
            running.setdefault(cover, at)
            coverage.targets[cover.key] = target
        previous = revision
    coverage.spans += [(c.key, Span(issue.number, *c[1:], start)) for c, start in running.items()]
    return coverage


def _changes(issue: Issue) -> list[datetime]:
    instants = {revision.at for revision in issue.revisions}
    instants.update(event.at for event in issue.events if event.kind is not EventKind.COMMENTED)
    instants.add(issue.deleted_at or issue.created_at)
    return sorted(at for at in instants if at >= issue.created_at)


def _covers(parsed: Parsed) -> dict[_Cover, Target]:
    unnamed = ALL if parsed.kind is Kind.TEST else None
    return {
        _Cover(target.key, platform, parsed.action, target.effective): target
        for target in parsed.targets
        for platform in target.platforms or (unnamed,)
        if parsed.action
    }


def _edit(
    issue: Issue, cover: _Cover, before: Revision, after: Revision, named: dict[_Cover, Target]
) -> Ending:
    if before.title == after.title:
        return Ending(Reason.EDITED, Outcome.REENABLED, issue.url, "the body was edited")
    renamed = named and all(other.key != cover.key for other in named)
    outcome = Outcome.RENAMED if renamed else Outcome.REENABLED
    return Ending(Reason.EDITED, outcome, issue.url, f"retitled to {after.title}")


def _shut(issue: Issue, at: datetime) -> Ending | None:
    """Why the issue covers nothing at this instant; None while it is open."""
    if close := issue.close_in_force(at):
        return explain_close(issue, close)
    return _DELETED if issue.is_deleted(at) else None
