"""Changes of verdict for a digest: what became ready, began failing or became broken."""

from dataclasses import dataclass
from datetime import datetime

from tracker.digest.ledger import RULES_VERSION, KnownVerdict, Ledger, verdict_key
from tracker.filters import Filter
from tracker.history.flakes import RECENT, breakages_of
from tracker.history.state import TargetState
from tracker.history.target import TargetHistory
from tracker.history.verdicts import FAILING, Verdict
from tracker.parsing import Kind
from tracker.reports.evidence.results import Judgement, judgements, results_of
from tracker.reports.reader import Reader
from tracker.reports.rows import Standing, TargetRow, target_rows

_WAS_PASSING = (Verdict.PASSING, Verdict.READY)


@dataclass(frozen=True, slots=True, kw_only=True)
class VerdictNews:
    """The verdict changes that a digest reports, and the verdicts to store in its ledger."""

    became_ready: list[TargetRow]
    began_failing: list[TargetRow]
    became_broken: list[TargetRow]
    known: dict[str, KnownVerdict]


def verdict_news(
    reader: Reader, filters: Filter, states: list[Standing], last: Ledger
) -> VerdictNews:
    """Compare today's verdicts with the ledger's.

    With no `until`, the newest results count.
    """
    judged = judgements(reader, filters, [history for history, _ in states])
    now = reader.now(filters)

    ready = []
    failing = []
    broken = []
    known = {}
    for history, state in states:
        key = verdict_key(history)
        previous = _known_in_this_episode(last.verdicts.get(key), state)
        before = previous.verdict if previous else None
        judgement = judged.get(history.id)
        after = _known_after(before, judgement)
        if after is None:
            continue
        broken_at = _last_seen_broken(previous, judgement, now)
        known[key] = KnownVerdict(
            verdict=after, off_since=state.stopped_running_at, broken_at=broken_at
        )
        if after is Verdict.READY and before is not Verdict.READY:
            ready.append((history, state))
        # A test is disabled because it failed, so failing is news only after it has passed.
        if after in FAILING and before in _WAS_PASSING:
            failing.append((history, state))
        if broken_at and history.kind is Kind.TEST:
            if previous:
                is_news = previous.broken_at is None
            else:
                since = max(state.stopped_running_at, last.horizon)
                is_news = _broke_after_passing(reader, filters, history, since)
            if is_news:
                broken.append((history, state))

    return VerdictNews(
        became_ready=sorted(target_rows(reader, filters, ready), key=_order),
        began_failing=sorted(target_rows(reader, filters, failing), key=_order),
        became_broken=sorted(target_rows(reader, filters, broken), key=_order),
        known=known,
    )


def carried_over(last: Ledger, at_cutoff: dict[str, KnownVerdict]) -> dict[str, KnownVerdict]:
    """The verdicts for a rebuilt ledger: those reported, or else those at the cutoff.

    A `passing` verdict that no digest reported is left out, because the oldest results of a
    backfill make many flaky tests look as if they passed.
    """
    settled = {key: old for key, old in at_cutoff.items() if old.verdict is not Verdict.PASSING}
    if last.rules_version == RULES_VERSION:
        return settled | last.verdicts
    # Where the new rules judge the same results differently, nothing has happened to the test.
    return last.verdicts | settled


def _known_in_this_episode(known: KnownVerdict | None, state: TargetState) -> KnownVerdict | None:
    if known is None or known.off_since < state.stopped_running_at:
        return None
    return known


def _known_after(before: Verdict | None, judgement: Judgement | None) -> Verdict | None:
    """The verdict to remember.

    Only `ready` and failing replace it, so missing runs are not news.
    """
    if judgement is None or judgement.verdict is Verdict.NOT_RUN:
        return before
    if judgement.verdict is not Verdict.PASSING:
        return judgement.verdict
    has_passed = any(evidence.runs for evidence in judgement.evidence)
    if before is None and has_passed:
        return Verdict.PASSING
    return before


def _last_seen_broken(
    previous: KnownVerdict | None, judgement: Judgement | None, now: datetime
) -> datetime | None:
    """When a digest last saw the test broken, or None if it has recovered since."""
    verdict = judgement.verdict if judgement else Verdict.NOT_RUN
    if verdict is Verdict.BROKEN:
        return now
    if previous is None or previous.broken_at is None or verdict in _WAS_PASSING:
        return None
    # A test that fails most of its runs is `flaky` for a while after each lucky pass.
    has_recovered = verdict is Verdict.FLAKY and previous.broken_at <= now - RECENT
    return None if has_recovered else previous.broken_at


def _broke_after_passing(
    reader: Reader, filters: Filter, history: TargetHistory, since: datetime
) -> bool:
    """Whether a job that now always fails the test has passed it after that instant."""
    results = results_of(reader, filters, [history])[history.id]
    for grid in results.tests.values():
        for breakage in breakages_of(grid, reader.thresholds, results.now):
            if grid.passed[breakage.row, grid.after(since)].any():
                return True
    return False


def _order(row: TargetRow) -> tuple[object, ...]:
    """Jobs come first, since tests would crowd them out. Then the lowest relapse risk."""
    return row.kind is Kind.TEST, row.relapse_risk or 0, row.repo, row.suite, row.name, row.file
