"""Changes of verdict for a digest: what became ready, and what began failing."""

from dataclasses import dataclass

from tracker.digest.ledger import KnownVerdict, verdict_key
from tracker.filters import Filter
from tracker.history.state import TargetState
from tracker.history.verdicts import FAILING, Verdict
from tracker.parsing import Kind
from tracker.reports.evidence.results import Judgement, judgements
from tracker.reports.reader import Reader
from tracker.reports.rows import Standing, TargetRow, target_rows

_WAS_PASSING = (Verdict.PASSING, Verdict.READY)


@dataclass(frozen=True, slots=True, kw_only=True)
class VerdictNews:
    """The verdict changes that a digest reports, and the verdicts to store in its ledger."""

    became_ready: list[TargetRow]
    began_failing: list[TargetRow]
    known: dict[str, KnownVerdict]


def verdict_news(
    reader: Reader, filters: Filter, states: list[Standing], reported: dict[str, KnownVerdict]
) -> VerdictNews:
    """Compare today's verdicts with the reported ones.

    With no `until`, the newest results count.
    """
    judged = judgements(reader, filters, [history for history, _ in states])

    ready = []
    failing = []
    known = {}
    for history, state in states:
        key = verdict_key(history)
        before = _known_in_this_episode(reported.get(key), state)
        after = _known_after(before, judged.get(history.id))
        if after is None:
            continue
        known[key] = KnownVerdict(verdict=after, off_since=state.stopped_running_at)
        if after is Verdict.READY and before is not Verdict.READY:
            ready.append((history, state))
        # A test is disabled because it failed, so failing is news only after it has passed.
        if after in FAILING and before in _WAS_PASSING:
            failing.append((history, state))

    return VerdictNews(
        became_ready=sorted(target_rows(reader, filters, ready), key=_order),
        began_failing=sorted(target_rows(reader, filters, failing), key=_order),
        known=known,
    )


def carried_over(
    reported: dict[str, KnownVerdict], at_cutoff: dict[str, KnownVerdict]
) -> dict[str, KnownVerdict]:
    """The verdicts for a rebuilt ledger: those reported, or else those at the cutoff.

    A `passing` verdict that no digest reported is left out, because the oldest results of a
    backfill make many flaky tests look as if they passed.
    """
    settled = {key: old for key, old in at_cutoff.items() if old.verdict is not Verdict.PASSING}
    return settled | reported


def _known_in_this_episode(known: KnownVerdict | None, state: TargetState) -> Verdict | None:
    if known is None or known.off_since < state.stopped_running_at:
        return None
    return known.verdict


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


def _order(row: TargetRow) -> tuple[object, ...]:
    """Jobs come first, since tests would crowd them out. Then the lowest relapse risk."""
    return row.kind is Kind.TEST, row.relapse_risk or 0, row.repo, row.suite, row.name, row.file
