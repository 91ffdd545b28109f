"""The counts that a monitor scrapes."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from tracker.filters import Filter
from tracker.history.state import WITH_OPEN_ISSUE, Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.reports.reader import Reader
from tracker.reports.rows import list_targets
from tracker.store.digest_tables import DeliveryState, deliveries
from tracker.store.tables import Repository

# A delivery in one of these states, with an error, has failed and has not gone through since.
_UNSENT = (DeliveryState.PENDING, DeliveryState.HELD, DeliveryState.FAILED)


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetCounts:
    """A repository's tests, or its jobs. What is unknown has no entry, and so never reads as 0."""

    by_status: dict[Status, int]
    by_verdict: dict[Verdict, int]


def count_targets(reader: Reader, repo: Repository, kind: Kind) -> TargetCounts:
    """Those that an open issue covers, and those that the source skips."""
    statuses = list(WITH_OPEN_ISSUE)
    if kind is Kind.TEST and repo.source_scanned_at:
        statuses.append(Status.SKIPPED_IN_SOURCE)
    rows = list_targets(reader, Filter(repos=(repo.name,), kind=kind, statuses=tuple(statuses)))

    in_status = Counter(row.status for row in rows)
    with_verdict = Counter(row.verdict for row in rows if row.verdict)
    verdicts = list(Verdict) if with_verdict else []
    return TargetCounts(
        by_status={status: in_status[status] for status in statuses},
        by_verdict={verdict: with_verdict[verdict] for verdict in verdicts},
    )


def count_failed_deliveries(reader: Reader) -> dict[DeliveryState, int]:
    """The deliveries whose last try failed, by what happens to them next."""
    query = select(deliveries.c.state, func.count()).where(deliveries.c.error != "")
    in_state = Counter(dict(reader.rows(query.group_by(deliveries.c.state))))
    return {state: in_state[state] for state in _UNSENT}
