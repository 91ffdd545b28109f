"""What follows from a target's spans: its episodes, its labels and how it is described."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, String, bindparam, select

from tracker.conventions.labels import NO_OWNER, owners
from tracker.history.episodes import Episode
from tracker.history.views import episodes_by_view
from tracker.parsing import Kind
from tracker.store import bulk, histories, tables
from tracker.store.bulk import Values
from tracker.store.histories import History
from tracker.store.tables import Repository, episodes, targets, tests

_RENAME = targets.update().where(targets.c.id == bindparam("target"))
_DESCRIBE = tests.update().where(tests.c.target_id == bindparam("target"))
_COPY = episodes.insert().from_select(
    episodes.c.keys(),
    select(bindparam("copy", type_=String), *episodes.c[1:]).where(
        episodes.c.view == bindparam("source"), episodes.c.target_id.in_(bindparam("targets"))
    ),
)


def refresh(connection: Connection, repo: Repository, ids: Iterable[int]) -> None:
    """Bring these targets in line with their spans."""
    for chunk in bulk.chunks(sorted(ids)):
        for table in (episodes, tables.labels):
            connection.execute(table.delete().where(table.c.target_id.in_(chunk)))
        loaded = histories.load(connection, chunk)
        if unnamed := [history.id for history in loaded if not history.spans]:
            connection.execute(targets.delete().where(targets.c.id.in_(unnamed)))
        named = [history for history in loaded if history.spans]
        _save_episodes(connection, repo, named)
        bulk.insert(connection, tables.labels, [r for h in named for r in _labels(h)])
        _describe(connection, named)


def _save_episodes(connection: Connection, repo: Repository, named: list[History]) -> None:
    """Most views of a target are alike, so one of them is inserted and SQL copies it."""
    repo_id, rows, copies = repo.id, [], defaultdict(list)
    for history in named:
        alike = episodes_by_view(history.kind, history.spans, history.skips)
        for found, (view, *others) in alike.items():
            rows += [_episode_row(repo_id, history, view, episode) for episode in found]
            for other in others:
                copies[view, other].append(history.id)
    bulk.insert(connection, episodes, rows)
    for (view, other), ids in copies.items():
        connection.execute(_COPY, {"source": view, "copy": other, "targets": ids})


def _episode_row(repo_id: int, history: History, view: str, episode: Episode) -> Values:
    return {
        "view": view,
        "target_id": history.id,
        "repo_id": repo_id,
        "kind": history.kind,
        "number": episode.number,
        "issue": episode.issue,
        "start": episode.start,
        "end": episode.end,
        "reason": episode.ending and episode.ending.reason,
        "outcome": episode.ending and episode.ending.outcome,
        "back": episode.back,
        "next_start": episode.next_start,
    }


def _labels(history: History) -> list[Values]:
    names = history.labels
    owning = owners(names) or (NO_OWNER,)
    return [
        {"target_id": history.id, "name": name, "is_owner": name in owning}
        for name in sorted(names.union(owning))
    ]


def _describe(connection: Connection, named: list[History]) -> None:
    renames, details = [], []
    for history in named:
        name, file = history.name, history.file
        numbers = (f"#{number}" for number in sorted(history.mentions))
        text = " ".join([name, history.suite, file, *numbers]).lower()
        renames.append({"target": history.id, "name": name, "search_text": text})
        if history.kind is Kind.TEST:
            details.append({"target": history.id, "module": history.module, "file": file})
    bulk.execute(connection, _RENAME, renames)
    bulk.execute(connection, _DESCRIBE, details)
