"""Chooses the one row by which a digest shows each test and job: its state at the end."""

from collections import defaultdict
from typing import NamedTuple

from tracker.digest.facts import Digest, RowLists
from tracker.digest.ledger import Ledger
from tracker.history.reasons import Outcome
from tracker.parsing import Kind
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.rows import TargetRow, Transition

_STARTS = ("new", "again")
_SKIPS = ("skipped_in_source", "skips_added")
_ENDS = ("reenabled", "skips_removed")


class _Entry(NamedTuple):
    """A transition, with the name of the digest's list that has it."""

    list_name: str
    row: Transition


def end_states(digest: Digest, last: Ledger, current: Ledger) -> RowLists:
    """The digest's lists again, with each test and job in only one of them."""
    # For each target, a later assignment replaces an earlier one.
    chosen: dict[int, tuple[str, Transition | TargetRow]] = {}
    for change in digest.platform_changes:
        chosen[change.target] = ("platform_changes", change)
    for name in ("became_ready", "began_failing", "became_broken"):
        for row in getattr(digest, name):
            chosen[row.id] = (name, row)
    for target, entries in _entries_by_target(digest).items():
        entry = _final(entries, last, current)
        if _flakes_again(entry.row, digest.relapses + digest.candidates):
            continue  # the digest shows it among those
        chosen[target] = entry
    for row in digest.skips_found:
        chosen[row.id] = ("skips_found", row)

    lists: RowLists = defaultdict(list)
    for name, row in chosen.values():
        lists[name].append(row)
    return dict(lists)


def _entries_by_target(digest: Digest) -> dict[int, list[_Entry]]:
    """The transitions of each test and job, oldest first."""
    entries = [_Entry("jobs", row) for row in digest.jobs.changes]
    for name in (*_STARTS, *_SKIPS, *_ENDS, "stability_changes"):
        for row in getattr(digest, name):
            entries.append(_Entry("jobs" if row.kind is Kind.JOB else name, row))

    by_target = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.row.at):
        by_target[entry.row.target].append(entry)
    return by_target


def _final(entries: list[_Entry], last: Ledger, current: Ledger) -> _Entry:
    """The last transition that agrees with the totals. A correction can have any time."""
    target = entries[0].row.target
    if target in current.off:
        fitting = [entry for entry in entries if entry.row.step >= 0]
        fitting = [entry for entry in fitting if entry.list_name not in _SKIPS + _ENDS]
    elif target in current.skipped:
        fitting = [entry for entry in entries if entry.list_name in _SKIPS]
    else:
        fitting = [entry for entry in entries if entry.row.step <= 0]
        fitting = [entry for entry in fitting if entry.list_name not in _SKIPS]
    final = (fitting or entries)[-1]

    was_running = target not in last.off and target not in last.skipped
    runs_again = final.list_name == "skips_removed" or (
        final.list_name == "reenabled" and final.row.outcome is Outcome.REENABLED
    )
    if was_running and runs_again and len(entries) > 1:
        return _Entry("came_and_went", final.row)
    return final


def _flakes_again(row: Transition, candidates: list[Candidate]) -> bool:
    for candidate in candidates:
        is_namesake = (candidate.suite, candidate.name) == (row.suite, row.name)
        is_same_test = is_namesake and row.file in ("", candidate.file)
        if candidate.repo == row.repo and (is_same_test or candidate.reopen == row.issue):
            return True
    return False
