"""What the tracker has done on GitHub, read back from the markers that it left there."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from tracker.conventions.markers import START, Marker, Operation, marker_in
from tracker.filters import Filter
from tracker.history.reasons import own_changes
from tracker.records import Issue
from tracker.reports.query import Query
from tracker.reports.query import select as select_periods
from tracker.reports.reader import Reader
from tracker.reports.trust import marked_issues, untrusted_issues
from tracker.store import issues as stored
from tracker.store.tables import Repository, events, issues, spans


@dataclass(frozen=True, slots=True, kw_only=True)
class TakenAction:
    """One thing that the tracker did to an issue, for one test or job."""

    action: Operation
    repo: str
    issue: int
    name: str
    suite: str
    at: datetime
    url: str


def taken_actions(reader: Reader, filters: Filter) -> list[TakenAction]:
    """Those after the filter's `since` and up to its `until`, oldest first."""
    now = reader.now(filters)
    changes: dict[tuple[str, int], list[tuple[Marker, datetime]]] = {}
    for repo in reader.repos(filters):
        for issue in _written_to(reader, repo):
            for marker, at in _changes(reader, repo, issue):
                if at <= now and (filters.since is None or at > filters.since):
                    changes.setdefault((repo.name, issue.number), []).append((marker, at))
    if not changes:
        return []

    any_status = Query(replace(filters, statuses=filters.statuses or ("all",)))
    matching = set(select_periods(reader, any_status).targets.tolist())
    named = select(spans.c.target_id).join(issues)
    named = named.where(issues.c.number.in_({number for _, number in changes}))
    taken = []
    for history in reader.histories(matching.intersection(reader.connection.scalars(named))):
        for number, issue_named in history.issues.items():
            for marker, at in changes.get((history.repo, number), ()):
                if marker.is_about(history.identity.key):
                    action = TakenAction(
                        action=marker.operation,
                        repo=history.repo,
                        issue=number,
                        name=issue_named.name,
                        suite=history.suite,
                        at=at,
                        url=issue_named.url,
                    )
                    taken.append(action)
    return sorted(taken, key=lambda each: (each.at, each.issue, each.name))


def own_open_issues(reader: Reader, repo: Repository) -> list[int]:
    """The open issues that the tracker has opened or reopened."""
    opening = (Operation.OPEN, Operation.REOPEN)
    return [
        issue.number
        for issue in _written_to(reader, repo)
        if not issue.closed_at
        and not issue.deleted_at
        and any(marker.operation in opening for marker, _ in _changes(reader, repo, issue))
    ]


def _written_to(reader: Reader, repo: Repository) -> list[Issue]:
    def load() -> list[Issue]:
        commented = select(issues.c.number).join(events)
        commented = commented.where(issues.c.repo_id == repo.id, events.c.text.contains(START))
        numbers = {*marked_issues(reader, repo), *reader.connection.scalars(commented)}
        return stored.load_numbers(reader.connection, repo, numbers)

    return reader.remember(("written to", repo.id), load)


def _changes(reader: Reader, repo: Repository, issue: Issue) -> list[tuple[Marker, datetime]]:
    changes = [(change.marker, change.at) for change in own_changes(issue)]
    marker = marker_in(issue.revisions[0].body)
    if marker and issue.number not in untrusted_issues(reader, repo):
        changes.insert(0, (marker, issue.created_at))
    return changes
