"""Short answers from the verdicts, for headlines and summaries."""

from dataclasses import replace

from tracker.history.verdicts import Verdict
from tracker.reports.evidence.words import bound_in_words
from tracker.reports.query.conditions import one_of
from tracker.filters import Filter
from tracker.reports.reader import Reader
from tracker.reports.evidence.results import WITH_VERDICT, judgements
from tracker.reports.query.states import has_status, histories_with, target_states
from tracker.store.tables import spans


def ready_test_ids(reader: Reader, filters: Filter) -> list[int]:
    """The filter's tests that could come back."""
    ready_tests = replace(filters.tests, verdicts=(Verdict.READY,))
    return [history.id for history, _ in target_states(reader, ready_tests)]


def count_among(reader: Reader, filters: Filter, ids: list[int]) -> int:
    """How many of these targets match the filter, its verdicts aside."""
    now = reader.now(filters)
    filters = replace(filters, verdicts=(), statuses=filters.statuses or WITH_VERDICT)
    histories = histories_with(reader, filters, one_of(spans.c.target_id, ids))
    return sum(has_status(history, filters, now) for history in histories)


def bound_of(reader: Reader, filters: Filter, target_id: int) -> str:
    """How rarely a judged target fails, in a sentence."""
    judged = judgements(reader, filters, reader.histories([target_id]))
    return bound_in_words(judged[target_id].evidence)
