"""A digest's rows, sorted into sections. A digest and the Changes page both show these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter

from tracker.digest import lines
from tracker.digest.facts import Counted, DigestWave
from tracker.digest.lines import Line, Row
from tracker.history.reasons import Outcome
from tracker.parsing import Kind
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.findings.audit import Finding
from tracker.reports.rows import TargetRow, Transition

Facts = Mapping[str, Any]  # a digest's JSON

_MOVES = ("new", "again", "reenabled", "skipped_in_source")
_CHANGES = TypeAdapter(list[Transition])
_TARGETS = TypeAdapter(list[TargetRow])
_CANDIDATES = TypeAdapter(list[Candidate])
_FINDINGS = TypeAdapter(list[Finding])
_COUNTED = TypeAdapter(Counted)
_WAVES = TypeAdapter(list[DigestWave])


class Total(StrEnum):
    """A digest's headline numbers. Links use these values to name the rows of each number."""

    NOT_RUNNING = "not_running"
    BY_ISSUE = "by_issue"
    IN_SOURCE = "in_source"
    JOBS = "jobs_off"  # digests that were already sent link to this name


@dataclass(frozen=True, slots=True)
class Listing:
    """One section of a digest, with all its rows."""

    name: str  # identifies the section in a link
    title: str
    rows: Sequence[Row]
    line_of: Callable[[Any], Line]

    @property
    def is_of_jobs(self) -> bool:
        return self.name.startswith("jobs")


def listings(facts: Facts) -> list[Listing]:
    """The non-empty sections: tests, then issues, then jobs.

    They are read from the JSON even for a new digest, so that it agrees with its stored copy.
    """
    lists = facts["at_end"] if "at_end" in facts else _every_change(facts)

    def changes(name: str, title: str, line_of: Callable[[Any], Line] = lines.of_change) -> Listing:
        return Listing(name, title, _CHANGES.validate_python(lists.get(name, [])), line_of)

    def closes(name: str, title: str, *outcomes: Outcome | None) -> Listing:
        ends = _CHANGES.validate_python(lists.get("reenabled", []))
        rows = [row for row in ends if row.outcome in outcomes]
        return Listing(name, title, rows, lines.of_change)

    def verdicts(key: str, title: str, kind: Kind = Kind.TEST) -> Listing:
        rows = [row for row in _TARGETS.validate_python(lists.get(key, [])) if row.kind is kind]
        return Listing(key if kind is Kind.TEST else f"jobs_{key}", title, rows, lines.of_verdict)

    def flaky(name: str, title: str) -> Listing:
        return Listing(name, title, _CANDIDATES.validate_python(facts[name]), lines.of_candidate)

    found = _TARGETS.validate_python(lists.get("skips_found", []))
    findings = _FINDINGS.validate_python(facts["findings"])
    sections = [
        changes("new", "Newly disabled"),
        changes("again", "Disabled again"),
        closes("reenabled", "Re-enabled", Outcome.REENABLED),
        verdicts("became_broken", "Became broken"),
        flaky("relapses", "Flaky again"),
        flaky("candidates", "Newly flaky"),
        changes("skipped_in_source", "Issue closed, but still skipped in source"),
        closes("removed", "Removed or renamed", Outcome.REMOVED, Outcome.RENAMED),
        changes("skips_added", "Newly skipped in source", lines.of_added_skip),
        Listing("skips_found", "Older skips found in source", found, lines.of_found_skip),
        changes("skips_removed", "No longer skipped in source", lines.of_removed_skip),
        changes("came_and_went", "Disabled, then re-enabled"),
        verdicts("became_ready", "Became ready to re-enable"),
        verdicts("began_failing", "Began failing"),
        changes("platform_changes", "Platforms changed"),
        changes("stability_changes", "To or from unstable", lines.of_status),
        closes("left", "No longer in this digest", None),
        Listing("findings", "New problems with issues", findings, lines.of_finding),
        changes("jobs", "Jobs that changed", lines.of_status),
        verdicts("became_ready", "Jobs that became ready", Kind.JOB),
        verdicts("began_failing", "Jobs that began failing", Kind.JOB),
    ]
    return [section for section in sections if section.rows]


def _every_change(facts: Facts) -> Facts:
    """The lists of a digest that was stored without `at_end`, as it showed every change."""
    job_changes = [row for move in _MOVES for row in facts["jobs"][move]]
    return {**facts, "jobs": sorted(job_changes, key=lambda row: row["at"])}


def waves_of(facts: Facts) -> list[DigestWave]:
    return _WAVES.validate_python(facts.get("waves", []))


def listing_of_total(facts: Facts, total: Total) -> Listing | None:
    """The rows that a total counts. None if the digest was stored without them."""
    if facts["counted"] is None:
        return None
    counted = _COUNTED.validate_python(facts["counted"])
    match total:
        case Total.NOT_RUNNING:
            title = "Not running"
            rows = counted.by_issue + counted.in_source
        case Total.BY_ISSUE:
            title = "Disabled by an issue"
            rows = counted.by_issue
        case Total.IN_SOURCE:
            title = "Skipped in source"
            rows = counted.in_source
        case Total.JOBS:
            title = "Disabled or unstable"
            rows = counted.jobs
    return Listing(total, f"{title} at the end", rows, lines.of_counted)
