"""The counts that a monitor scrapes. A count that is unknown is left out, and is never 0."""

from sqlalchemy import func, select

from tracker.filters import Filter
from tracker.history.state import WITH_OPEN_ISSUE, WITH_VERDICT, Status
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.reports.query import Query, count, count_by
from tracker.reports.reader import Reader
from tracker.store.digest_tables import DeliveryState, deliveries
from tracker.store.tables import Repository

_UNSENT = (DeliveryState.PENDING, DeliveryState.HELD, DeliveryState.FAILED)
_FAILURES_BY_STATE = (
    select(deliveries.c.state, func.count())
    .where(deliveries.c.error != "")
    .group_by(deliveries.c.state)
)


def count_statuses(reader: Reader, repo: Repository, kind: Kind) -> dict[Status, int]:
    """The tests, or the jobs, that have an open issue or are skipped in source."""
    statuses = list(WITH_OPEN_ISSUE)
    if kind is Kind.TEST and repo.source_scanned_at:
        statuses.append(Status.SKIPPED_IN_SOURCE)
    return {status: count(reader, _query(repo, kind, status)) for status in statuses}


def count_verdicts(reader: Reader, repo: Repository, kind: Kind) -> dict[Verdict, int]:
    """The tests, or the jobs, with each verdict. Empty until at least one has a verdict."""
    counts = count_by(reader, _query(repo, kind, *WITH_VERDICT), "verdict")
    return {verdict: counts.get(verdict, 0) for verdict in Verdict} if counts else {}


def count_failed_deliveries(reader: Reader) -> dict[DeliveryState, int]:
    """The unsent deliveries whose last attempt failed, by what happens to them next."""
    counts = dict(reader.rows(_FAILURES_BY_STATE))
    return {state: counts.get(state, 0) for state in _UNSENT}


def _query(repo: Repository, kind: Kind, *statuses: Status) -> Query:
    return Query(Filter(repos=(repo.name,), kind=kind, statuses=statuses))
