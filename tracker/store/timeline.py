"""Loads all stored periods as the timeline.

This is separate from `periods`, so that a process that only writes does not import NumPy.
"""

import json
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import BigInteger, Connection, Text, select, type_coerce

from tracker.conventions import convention_of
from tracker.conventions.rules import Rules
from tracker.history.columns import Column
from tracker.history.periods import Effect, State
from tracker.history.reasons import Outcome, Reason
from tracker.history.timeline import Effects, Names, Timeline
from tracker.parsing import Kind
from tracker.store.tables import Repository, periods

# Times and lists are read as they are stored. Decoding each distinct value once is much faster.
_PERIODS = select(
    periods.c.target_id,
    type_coerce(periods.c.start, BigInteger),
    *periods.c["repo_id", "kind", "suite", "effects"],
    *(type_coerce(names, Text) for names in periods.c["labels", "owners", "assignees"]),
).order_by(periods.c.target_id, periods.c.start)


class _Description(NamedTuple):
    """A row of `_PERIODS` without its target and its start. The lists are still JSON."""

    repo_id: int
    kind: str
    suite: str
    effects: str
    labels: str
    owners: str
    assignees: str


_BLANK = _Description(0, Kind.TEST, "", "[]", "[]", "[]", "[]")


def load_timeline(connection: Connection, repos: Sequence[Repository]) -> Timeline:
    names = {repo.id: repo.name for repo in repos}
    conventions = {repo.id: repo.convention for repo in repos}

    def effects_of(stored: tuple[int, str, str]) -> Effects:
        repo_id, kind, text = stored
        convention = conventions.get(repo_id) or convention_of(Rules())
        return Effects(convention, Kind(kind), tuple(map(_effect, json.loads(text))))

    # The periods have few distinct descriptions, so only those are kept while the rows stream by.
    targets, starts = [], []

    def descriptions() -> Iterator[tuple[Any, ...]]:
        for row in connection.execute(_PERIODS):
            targets.append(row[0])
            starts.append(row[1])
            yield row[2:]
        yield _BLANK

    described = Column.of(descriptions()).map(_Description._make)
    return Timeline(
        target=np.array(targets, dtype=np.int64),
        start=np.array(starts, dtype=np.int64),
        repo=described.map(lambda each: names.get(each.repo_id, "")),
        suite=described.map(lambda each: each.suite),
        effects=described.map(attrgetter("repo_id", "kind", "effects")).map(effects_of),
        labels=described.map(lambda each: each.labels).map(_names),
        owners=described.map(lambda each: each.owners).map(_names),
        assignees=described.map(lambda each: each.assignees).map(_names),
    )


def _names(text: str) -> Names:
    return tuple(json.loads(text))


def _effect(stored: tuple[int, str, str | None, str | None]) -> Effect:
    state, platform, reason, outcome = stored
    if reason and outcome:
        return Effect(State(state), platform, Reason(reason), Outcome(outcome))
    return Effect(State(state), platform)
