"""Stores spans, and adds any new targets that they name."""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, select

from tracker.history.spans import Coverage, Span
from tracker.parsing import ParsedJob, ParsedTarget, ParsedTest
from tracker.store import bulk
from tracker.store.bulk import Values
from tracker.store.tables import Repository, issues, jobs, platforms, spans, suites, targets, tests


def targets_of(connection: Connection, which_issues: ColumnElement[bool]) -> set[int]:
    """The ids of the targets that these issues have named."""
    return set(connection.scalars(select(spans.c.target_id).join(issues).where(which_issues)))


def save(connection: Connection, repo: Repository, coverages: Mapping[int, Coverage]) -> set[int]:
    """Store the spans of these issues, by issue id, and return the targets that they cover."""
    named: dict[str, ParsedTarget] = {}
    for coverage in coverages.values():
        named.update(coverage.targets)
    target_ids = _ensure_targets(connection, repo, named)

    rows = []
    for issue_id, coverage in coverages.items():
        for key, target in coverage.targets.items():
            rows += [_span_row(issue_id, target_ids[key], s, target) for s in coverage.spans[key]]
    words = sorted({row["platform"] for row in rows} - {None})
    bulk.insert_missing(connection, platforms, [{"name": word} for word in words])
    bulk.insert(connection, spans, rows)
    return set(target_ids.values())


def _ensure_targets(
    connection: Connection, repo: Repository, named: Mapping[str, ParsedTarget]
) -> dict[str, int]:
    """Each target's id by its key. Those that are new are added."""
    ids = bulk.ids_by(connection, targets.c.key, repo.id, named)
    new = {key: target for key, target in named.items() if key not in ids}
    rows = [
        {"repo_id": repo.id, "key": key, "kind": target.kind, "name": "", "search_text": ""}
        for key, target in new.items()
    ]
    bulk.insert(connection, targets, rows)
    ids.update(bulk.ids_by(connection, targets.c.key, repo.id, new))

    new_tests = {ids[key]: test for key, test in new.items() if isinstance(test, ParsedTest)}
    new_jobs = {ids[key]: job for key, job in new.items() if isinstance(job, ParsedJob)}
    _add_tests(connection, repo, new_tests)
    _add_jobs(connection, new_jobs)
    return ids


def _add_tests(connection: Connection, repo: Repository, new: dict[int, ParsedTest]) -> None:
    names = sorted({test.suite for test in new.values()})
    bulk.insert_missing(connection, suites, [{"repo_id": repo.id, "name": name} for name in names])
    suite_ids = bulk.ids_by(connection, suites.c.name, repo.id, names)
    rows = [
        {"target_id": target_id, "suite_id": suite_ids[test.suite], "module": "", "file": ""}
        for target_id, test in new.items()
    ]
    bulk.insert(connection, tests, rows)


def _add_jobs(connection: Connection, new: dict[int, ParsedJob]) -> None:
    rows = [
        {
            "target_id": target_id,
            "workflow": job.workflow,
            "platform": job.platform,
            "job": job.job,
            "config": job.config,
        }
        for target_id, job in new.items()
    ]
    bulk.insert(connection, jobs, rows)


def _span_row(issue_id: int, target_id: int, span: Span, target: ParsedTarget) -> Values:
    ending = span.ending
    test = target if isinstance(target, ParsedTest) else None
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
