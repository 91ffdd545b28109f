"""The parts of a filter that go by a target's state at the end of the period.

SQL finds the candidates and `state_of` decides, so they agree with the rows of `list`.
"""

from collections.abc import Iterator

from sqlalchemy import Text, func, or_, select, type_coerce

from tracker.history.state import TargetState, state_of
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Verdict
from tracker.history.views import View
from tracker.parsing import Kind
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import Condition, may_be_covered_or_skipped
from tracker.reports.query.reader import Reader
from tracker.reports.query.results import has_results, judgements
from tracker.store.tables import issues, spans
from tracker.text import storable


def verdicts_by_id(reader: Reader, where: Filter) -> dict[int, Verdict]:
    """Those of all targets, which are the same under any filter."""
    everything = where.unfiltered
    if not has_results(reader, everything):
        return {}
    may_be_judged = may_be_covered_or_skipped(reader.now(everything))
    judged = judgements(reader, everything, _histories(reader, may_be_judged))
    return {target: judgement.verdict for target, judgement in judged.items()}


def assignees_by_id(reader: Reader, where: Filter) -> dict[int, set[str]]:
    """In lower case, for each target that has one that could matter to the filter."""
    if where.wants_unassigned:
        may_matter = issues.c.assignees != ()
    else:
        as_text = func.lower(type_coerce(issues.c.assignees, Text))
        names = map(storable, where.assignee_logins)
        may_matter = or_(*(as_text.contains(name, autoescape=True) for name in names))

    assigned = spans.c.issue_id.in_(select(issues.c.id).where(may_matter))
    by_id = {}
    for history, state in _states(reader, where, assigned, where.view):
        mentions = [history.mentions[number] for number in state.issues]
        if logins := {name.lower() for mention in mentions for name in mention.assignees}:
            by_id[history.id] = logins
    return by_id


def ids_only_on(reader: Reader, where: Filter) -> list[int]:
    """The targets whose issues name some of the filter's platforms, and no other."""
    ids = []
    for history, state in _states(reader, where, spans.c.platform.in_(where.platforms), View()):
        named = set(state.platforms)
        if history.kind is Kind.JOB:
            # A job is on one machine: `linux-jammy-rocm` is on rocm alone.
            named = history.convention.narrowest(named)
        if named and named <= set(where.platforms):
            ids.append(history.id)
    return ids


def _histories(reader: Reader, on_span: Condition) -> list[TargetHistory]:
    query = select(spans.c.target_id).where(on_span).distinct()
    return reader.histories(reader.connection.scalars(query).all())


def _states(
    reader: Reader, where: Filter, on_span: Condition, view: View
) -> Iterator[tuple[TargetHistory, TargetState]]:
    now = reader.now(where)
    for history in _histories(reader, on_span):
        if state := state_of(history, now, view):
            yield history, state
