"""Derives and stores the periods of each test and job."""

import json
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam

from tracker.history.periods import periods_of
from tracker.history.target import TargetHistory
from tracker.parsing import Kind
from tracker.store import bulk, histories
from tracker.store.tables import Repository, periods, repositories, targets, tests


def refresh(connection: Connection, repo: Repository, ids: Iterable[int]) -> None:
    """Rebuild the periods of these targets from their spans and skips.

    A target that has no spans left is deleted.
    """
    for chunk in bulk.chunks(sorted(ids)):
        this = repositories.update().where(repositories.c.id == repo.id)
        connection.execute(this.values(periods_version=repositories.c.periods_version + 1))
        connection.execute(periods.delete().where(periods.c.target_id.in_(chunk)))

        loaded = histories.load(connection, [repo], chunk)
        if unnamed := [history.id for history in loaded if not history.spans]:
            connection.execute(targets.delete().where(targets.c.id.in_(unnamed)))

        named = [history for history in loaded if history.spans]
        _save_periods(connection, repo, named)
        _save_descriptions(connection, named)


def _save_periods(connection: Connection, repo: Repository, named: list[TargetHistory]) -> None:
    rows = []
    for history in named:
        for period in periods_of(history):
            row = {
                "target_id": history.id,
                "start": period.start,
                "repo_id": repo.id,
                "kind": history.kind,
                "suite": history.suite,
                "effects": json.dumps(period.effects),
                "labels": period.labels,
                "owners": period.owners,
                "assignees": period.assignees,
            }
            rows.append(row)
    bulk.insert(connection, periods, rows)


def _save_descriptions(connection: Connection, named: list[TargetHistory]) -> None:
    """Save each target's search words, and its name, module and file from its latest issue."""
    target_rows = []
    test_rows = []
    for history in named:
        numbers = [f"#{number}" for number in sorted(history.issues)]
        words = " ".join([history.name, history.suite, history.file, *numbers]).lower()
        target_rows.append({"target": history.id, "name": history.name, "search_text": words})
        if history.kind is Kind.TEST:
            test_rows.append({"target": history.id, "module": history.module, "file": history.file})
    bulk.execute(
        connection, targets.update().where(targets.c.id == bindparam("target")), target_rows
    )
    bulk.execute(
        connection, tests.update().where(tests.c.target_id == bindparam("target")), test_rows
    )
