"""Stores spans, and the targets that they are the first to name."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Table, select

from tracker.history.spans import Coverage, Span
from tracker.parsing import Job, Target, Test
from tracker.store import bulk, tables
from tracker.store.bulk import Values
from tracker.store.tables import Repository, issues, spans, targets, tests


def targets_of(connection: Connection, which_issues: ColumnElement[bool]) -> set[int]:
    return set(connection.scalars(select(spans.c.target_id).join(issues).where(which_issues)))


def save(connection: Connection, repo: Repository, coverages: Mapping[int, Coverage]) -> set[int]:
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
