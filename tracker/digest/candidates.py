"""Flaky tests for a digest: new candidates, and tests that flake again after their issue closed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from tracker.digest.ledger import Ledger, candidate_key
from tracker.filters import Filter
from tracker.history.flakes import RECENT
from tracker.reports.evidence.candidates import Candidate, candidates
from tracker.reports.reader import Reader


@dataclass(frozen=True, slots=True, kw_only=True)
class CandidateNews:
    """The candidates that a digest reports, and those to store in its ledger."""

    new: list[Candidate]
    relapses: list[Candidate]
    known: dict[str, datetime]


def candidate_news(reader: Reader, filters: Filter, last: Ledger) -> CandidateNews:
    """Compare today's candidates with the reported ones. Both lists keep the order of `triage`."""
    current = candidates(reader, filters)
    known = last.candidates
    if current and last.horizon > last.cutoff - RECENT:
        # Results from before the horizon are not news, even if they arrive after it.
        at_horizon = last_flakes(candidates(reader, filters.at(last.horizon)))
        known = _still_recent(at_horizon, last.cutoff) | known

    news = [row for row in current if _is_news(row, known.get(candidate_key(row)))]
    return CandidateNews(
        new=[row for row in news if row.reopen is None],
        relapses=[row for row in news if row.reopen is not None],
        known=_still_recent(known, reader.now(filters)) | last_flakes(current),
    )


def last_flakes(rows: Iterable[Candidate]) -> dict[str, datetime]:
    """The candidates as a ledger stores them."""
    return {candidate_key(row): row.last_seen for row in rows}


def _is_news(row: Candidate, known_flake: datetime | None) -> bool:
    if known_flake is None:
        return True
    # An issue can be opened and closed between two digests, so that neither sees the test covered.
    return row.last_close is not None and known_flake <= row.last_close


def _still_recent(known: dict[str, datetime], now: datetime) -> dict[str, datetime]:
    """A test that flakes rarely keeps leaving the list, so only a month with no flake ends it."""
    return {key: last_flake for key, last_flake in known.items() if last_flake > now - RECENT}
