"""The derived tables: targets, spans, labels and episodes, written only for what changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, String, Table, bindparam, select

from tracker.history.episodes import Episode
from tracker.history.spans import Coverage, Span
from tracker.history.views import episodes_by_view
from tracker.parsing import Job, Kind, Target, Test
from tracker.parsing.labels import NO_OWNER, owners
from tracker.store import bulk, histories, tables
from tracker.store.bulk import Values
from tracker.store.histories import History
from tracker.store.tables import Repository, episodes, issues, spans, targets, tests

_RENAME = targets.update().where(targets.c.id == bindparam("target"))
_DESCRIBE = tests.update().where(tests.c.target_id == bindparam("target"))
_COPY = episodes.insert().from_select(
    episodes.c.keys(),
    select(bindparam("copy", type_=String), *episodes.c[1:]).where(
        episodes.c.view == bindparam("source"), episodes.c.target_id.in_(bindparam("targets"))
    ),
)


def targets_of(connection: Connection, which_issues: ColumnElement[bool]) -> set[int]:
    return set(connection.scalars(select(spans.c.target_id).join(issues).where(which_issues)))


def save_spans(
    connection: Connection, repo: Repository, coverages: Mapping[int, Coverage]
) -> set[int]:
    """Store the spans of these issues, by issue id, and return the targets that they cover."""
    named = {key: target for c in coverages.values() for key, target in c.targets.items()}
    ids = _ensure_targets(connection, repo, named)
    rows = [
        _span_row(issue_id, ids[key], span, coverage.targets[key])
        for issue_id, coverage in coverages.items()
        for key, span in coverage.spans
    ]
    words = sorted({row["platform"] for row in rows} - {None})
    bulk.insert_missing(connection, tables.platforms, [{"name": word} for word in words])
    bulk.insert(connection, spans, rows)
    return set(ids.values())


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


def _ensure_targets(
    connection: Connection, repo: Repository, named: Mapping[str, Target]
) -> dict[str, int]:
    rows = {
        key: {"kind": target.kind, "name": target.name, "search_text": ""}
        for key, target in named.items()
    }
    ids, new = _ensure(connection, repo, targets, "key", rows)
    new_tests = {ids[key]: t for key in new if isinstance(t := named[key], Test)}
    new_jobs = {ids[key]: j for key in new if isinstance(j := named[key], Job)}
    suites, _ = _ensure(
        connection, repo, tables.suites, "name", {test.suite: {} for test in new_tests.values()}
    )
    test_rows = [
        {"target_id": key, "suite_id": suites[test.suite], "module": "", "file": ""}
        for key, test in new_tests.items()
    ]
    job_rows = [
        {"target_id": key, "workflow": j.workflow, "platform": j.platform}
        | {"job": j.job, "config": j.config}
        for key, j in new_jobs.items()
    ]
    bulk.insert(connection, tests, test_rows)
    bulk.insert(connection, tables.jobs, job_rows)
    return ids


def _ensure(
    connection: Connection, repo: Repository, table: Table, key: str, rows: Mapping[str, Values]
) -> tuple[dict[str, int], list[str]]:
    """Each row's id by its key, and the keys of the rows that had to be added."""
    ids = bulk.ids_by(connection, table.c[key], repo.id, rows)
    new = [name for name in rows if name not in ids]
    bulk.insert(connection, table, [{"repo_id": repo.id, key: name, **rows[name]} for name in new])
    return ids | bulk.ids_by(connection, table.c[key], repo.id, new), new


def _span_row(issue_id: int, target_id: int, span: Span, target: Target) -> Values:
    ending, test = span.ending, target if isinstance(target, Test) else None
    return {
        "issue_id": issue_id,
        "target_id": target_id,
        "platform": span.platform,
        "action": span.action,
        "effective": span.effective,
        "start": span.start,
        "end": span.end,
        "reason": ending and ending.reason,
        "outcome": ending and ending.outcome,
        "evidence_url": ending and ending.evidence_url,
        "evidence": ending and ending.evidence,
        "job_name": None if test else target.name,
        "module": test and test.module,
        "file": test and test.file,
    }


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
