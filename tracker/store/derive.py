"""What follows from a target's spans: its episodes, its labels and how it is described."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, literal, select

from tracker.conventions.labels import NO_OWNER
from tracker.history.episodes import Episode, episodes_of
from tracker.history.target import TargetHistory
from tracker.history.spans import stored_views
from tracker.parsing import Kind
from tracker.store import bulk, histories
from tracker.store.bulk import Values
from tracker.store.tables import Repository, episodes, labels, targets, tests


def refresh(connection: Connection, repo: Repository, ids: Iterable[int]) -> None:
    """Bring these targets in line with their spans. One that has none left is deleted."""
    for chunk in bulk.chunks(sorted(ids)):
        connection.execute(episodes.delete().where(episodes.c.target_id.in_(chunk)))
        connection.execute(labels.delete().where(labels.c.target_id.in_(chunk)))

        loaded = histories.load(connection, [repo], chunk)
        if unnamed := [history.id for history in loaded if not history.spans]:
            connection.execute(targets.delete().where(targets.c.id.in_(unnamed)))

        named = [history for history in loaded if history.spans]
        _save_episodes(connection, repo, named)
        _save_labels(connection, named)
        _save_descriptions(connection, named)


def _save_episodes(connection: Connection, repo: Repository, named: list[TargetHistory]) -> None:
    """Most views of a target are alike, so one of them is inserted and SQL copies it."""
    rows = []
    copies: dict[tuple[str, str], list[int]] = defaultdict(list)
    for history in named:
        words = frozenset(span.platform for span in history.spans)
        for seen, (view, *alike) in stored_views(words, history.kind, history.convention).items():
            spans = [span for span in history.spans if span.platform in seen]
            for episode in episodes_of(spans, history.skips):
                rows.append(_episode_row(repo, history, view, episode))
            for other in alike:
                copies[view, other].append(history.id)
    bulk.insert(connection, episodes, rows)
    for (view, other), ids in copies.items():
        _copy_view(connection, ids, source=view, copy=other)


def _copy_view(connection: Connection, ids: list[int], *, source: str, copy: str) -> None:
    values = [literal(copy) if column.name == "view" else column for column in episodes.c]
    rows = select(*values).where(episodes.c.view == source, episodes.c.target_id.in_(ids))
    connection.execute(episodes.insert().from_select(episodes.c.keys(), rows))


def _episode_row(repo: Repository, history: TargetHistory, view: str, episode: Episode) -> Values:
    return {
        "view": view,
        "target_id": history.id,
        "repo_id": repo.id,
        "kind": history.kind,
        "number": episode.number,
        "issue": episode.issue,
        "start": episode.start,
        "end": episode.end,
        "reason": episode.ending and episode.ending.reason,
        "outcome": episode.ending and episode.ending.outcome,
        "resumed_at": episode.resumed_at,
        "next_start": episode.next_start,
    }


def _save_labels(connection: Connection, named: list[TargetHistory]) -> None:
    rows = []
    for history in named:
        owners = history.owners or (NO_OWNER,)
        for name in sorted(history.labels.union(owners)):
            rows.append({"target_id": history.id, "name": name, "is_owner": name in owners})
    bulk.insert(connection, labels, rows)


def _save_descriptions(connection: Connection, named: list[TargetHistory]) -> None:
    """Each target's name, module and file as its latest issue has them, and its words."""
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
