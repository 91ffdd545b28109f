"""Loads all stored periods as the timeline.

This is separate from `periods`, so that a process that only writes does not import NumPy.
"""

import json
from collections.abc import Sequence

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
_BLANK_ROW = (0, 0, None, Kind.TEST, "", "[]", "[]", "[]", "[]")


def load_timeline(connection: Connection, repos: Sequence[Repository]) -> Timeline:
    names = {repo.id: repo.name for repo in repos}
    conventions = {repo.id: repo.convention for repo in repos}

    def effects_of(stored: tuple[int, str, str]) -> Effects:
        repo_id, kind, text = stored
        convention = conventions.get(repo_id) or convention_of(Rules())
        return Effects(convention, Kind(kind), tuple(map(_effect, json.loads(text))))

    rows = [*connection.execute(_PERIODS), _BLANK_ROW]
    target, start, repo_id, kind, suite, effects, labels, owners, assignees = zip(
        *rows, strict=True
    )
    return Timeline(
        target=np.array(target[:-1], dtype=np.int64),
        start=np.array(start[:-1], dtype=np.int64),
        repo=Column.of(repo_id).map(lambda each: names.get(each, "")),
        suite=Column.of(suite),
        effects=Column.of(zip(repo_id, kind, effects, strict=True)).map(effects_of),
        labels=Column.of(labels).map(_names),
        owners=Column.of(owners).map(_names),
        assignees=Column.of(assignees).map(_names),
    )


def _names(text: str) -> Names:
    return tuple(json.loads(text))


def _effect(stored: tuple[int, str, str | None, str | None]) -> Effect:
    state, platform, reason, outcome = stored
    if reason and outcome:
        return Effect(State(state), platform, Reason(reason), Outcome(outcome))
    return Effect(State(state), platform)
