"""A digest's rows, sorted into sections. A digest and the Changes page both show these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import TypeAdapter

from tracker.digest import lines
from tracker.digest.facts import Counted
from tracker.digest.lines import Line, Row
from tracker.history.reasons import Outcome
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
    advice: str = ""
    group: Callable[[Any], list[Line]] | None = None  # combines similar rows into one line

    def lines(self) -> list[Line]:
        """The section's lines, in the order in which a digest shows them."""
        if self.group:
            return self.group(self.rows)
        return [self.line_of(row) for row in self.rows]


@dataclass(frozen=True, slots=True)
class Closes:
    """A digest's `reenabled` rows, by what became of each test."""

    came_back: list[Transition]
    removed_or_renamed: list[Transition]
    left_the_filter: list[Transition]

    @classmethod
    def of(cls, reenabled: list[Transition]) -> "Closes":
        ends = cls(came_back=[], removed_or_renamed=[], left_the_filter=[])
        for change in reenabled:
            if change.outcome is None:
                ends.left_the_filter.append(change)
            elif change.outcome is Outcome.REENABLED:
                ends.came_back.append(change)
            else:
                ends.removed_or_renamed.append(change)
        return ends


def listings(facts: Facts) -> list[Listing]:
    """The non-empty sections, the most urgent first.

    They are read from the JSON even for a new digest, so that it agrees with its stored copy.
    """
    ends = Closes.of(_changes(facts, "reenabled"))
    broken = _targets(facts, "became_broken")
    job_changes = []
    for move in _MOVES:
        job_changes += _changes(facts["jobs"], move)
    job_changes.sort(key=lambda change: change.at)

    sections = [
        _with_waves("again", "Disabled again", _changes(facts, "again")),
        _with_waves("new", "Newly disabled", _changes(facts, "new"), "Triage these."),
        Listing(
            "relapses",
            "Flaky again",
            _CANDIDATES.validate_python(facts["relapses"]),
            lines.of_candidate,
            advice="They have flaked since their issues were closed. Reopen those.",
        ),
        Listing(
            "candidates",
            "Newly flaky",
            _CANDIDATES.validate_python(facts["candidates"]),
            lines.of_candidate,
            advice="No issue covers them. Fix or disable them.",
        ),
        Listing(
            "became_broken",
            "Became broken",
            broken,
            lines.of_verdict,
            advice="They now fail every time, which CI does not show. Look for a regression.",
        ),
        Listing(
            "became_ready",
            "Became ready",
            _targets(facts, "became_ready"),
            lines.of_verdict,
            advice="These can be re-enabled.",
        ),
        Listing(
            "began_failing",
            "Began failing",
            failing_but_not_broken(_targets(facts, "began_failing"), broken),
            lines.of_verdict,
            advice="They had been passing. Keep them disabled.",
        ),
        Listing(
            "platform_changes",
            "Platform changes",
            _changes(facts, "platform_changes"),
            lines.of_change,
        ),
        _with_waves("reenabled", "Re-enabled", ends.came_back),
        _with_waves(
            "removed",
            "Removed or renamed",
            ends.removed_or_renamed,
            "Their issues ended, but they do not run under these names.",
        ),
        Listing("left", "No longer in this digest", ends.left_the_filter, lines.of_change),
        _with_waves(
            "skipped_in_source",
            "Moved to source",
            _changes(facts, "skipped_in_source"),
            "Their issues ended, but the source code still skips them.",
        ),
        Listing(
            "skips_added",
            "Newly skipped in source",
            _changes(facts, "skips_added"),
            lines.of_added_skip,
            advice="They ran until a skip was added.",
        ),
        Listing(
            "skips_found",
            "Found in source",
            _targets(facts, "skips_found"),
            lines.of_found_skip,
            advice="Skipped before this period, and found only now.",
        ),
        Listing(
            "skips_removed",
            "Skips removed from source",
            _changes(facts, "skips_removed"),
            lines.of_removed_skip,
        ),
        Listing("jobs", "Jobs", job_changes, lines.of_status),
        Listing(
            "stability_changes",
            "To or from unstable",
            _changes(facts, "stability_changes"),
            lines.of_status,
        ),
        Listing(
            "findings",
            "New audit findings",
            _FINDINGS.validate_python(facts["findings"]),
            lines.of_finding,
            group=lines.of_findings,
        ),
        Listing(
            "oldest",
            "Disabled the longest",
            _targets(facts, "oldest"),
            lines.of_old_test,
            advice="Fix or delete.",
        ),
    ]
    return [section for section in sections if section.rows]


def failing_but_not_broken(failing: list[TargetRow], broken: list[TargetRow]) -> list[TargetRow]:
    """A test that went from passing to broken is shown once, as broken."""
    return [row for row in failing if row not in broken]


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
    return Listing(total, title, rows, lines.of_counted, advice="At the end of the period.")


def _with_waves(name: str, title: str, changes: list[Transition], advice: str = "") -> Listing:
    return Listing(name, title, changes, lines.of_change, advice=advice, group=lines.of_changes)


def _changes(facts: Facts, key: str) -> list[Transition]:
    return _CHANGES.validate_python(facts[key])


def _targets(facts: Facts, key: str) -> list[TargetRow]:
    return _TARGETS.validate_python(facts[key])
