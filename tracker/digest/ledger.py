"""What a subscription's readers have been told, so that each change is told exactly once.

Periods alone cannot promise that: a poll may learn of a change after its period has been sent,
and a reopen within the hour undoes an end that has been announced.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

from tracker.digest.scope import Scope
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.reports.change.moves import Change
from tracker.reports.findings.audit import Finding
from tracker.times import DAY

_MEMORY = 90 * DAY  # a change learnt later than this still shows, as a correction


class ToldChange(NamedTuple):
    """A start or an end that a digest has told. A tuple, since it is stored as a JSON list."""

    target: int
    step: int  # +1 for a start, -1 for an end
    at: datetime

    @classmethod
    def of(cls, change: Change) -> "ToldChange":
        return cls(target=change.target, step=change.change.step, at=change.at)


class KnownVerdict(BaseModel):
    """The verdict that the next one is compared with."""

    verdict: Verdict
    off_since: datetime  # it says nothing of a later episode


class Ledger(BaseModel):
    """How things stood at the last digest's end, and the changes told up to then."""

    scope: str  # a `Scope`, as text
    horizon: datetime  # changes up to here are not news
    cutoff: datetime  # where the last digest ended
    off: dict[int, tuple[str, ...]]  # each target that was off then, with its platforms
    skipped: set[int]  # the targets that were skipped in source then
    jobs: set[int]  # which of `off` are jobs
    findings: set[str]  # each one's `finding_key`
    told: list[ToldChange] = []
    verdicts: dict[str, KnownVerdict] = {}  # by `verdict_key`

    def off_targets(self, kind: Kind) -> set[int]:
        """The tests, or the jobs, that were off at the cutoff."""
        if kind is Kind.JOB:
            return self.jobs
        return self.off.keys() - self.jobs

    def told_end_after(self, target: int, instant: datetime) -> bool:
        """Whether a digest has said that the target came back, later than that instant."""
        for entry in self.told:
            if entry.target == target and entry.step < 0 and entry.at > instant:
                return True
        return False

    def untold(self, changes: Iterable[Change]) -> list[Change]:
        """Leave out what was told, even if its time has since been learnt more exactly."""
        # Each told time, by target and step, may account for one change.
        unclaimed_times: dict[tuple[int, int], list[datetime]] = defaultdict(list)
        for entry in self.told:
            unclaimed_times[entry.target, entry.step].append(entry.at)

        # Exact matches go first, so that a looser one cannot take their entry.
        unmatched = []
        for change in changes:
            times = unclaimed_times[change.target, change.change.step]
            if change.at in times:
                times.remove(change.at)
            else:
                unmatched.append(change)

        news = []
        for change in unmatched:
            times = unclaimed_times[change.target, change.change.step]
            if times and change.at <= self.cutoff:
                times.pop(0)
            else:
                news.append(change)
        return news

    def followed_by(self, state: "Ledger", changes: Iterable[Change]) -> "Ledger":
        """The ledger after a digest that ended in this state, with these changes in its history."""
        horizon = max(self.horizon, state.cutoff - _MEMORY)
        told = set(self.told)
        for change in changes:
            told.add(ToldChange.of(change))
        remembered = sorted(entry for entry in told if entry.at > horizon)
        return state.model_copy(update={"horizon": horizon, "told": remembered})

    def without(self, repo: str, other_targets: set[int]) -> "Ledger":
        """The ledger with no trace of a repository, given the targets of all the others."""
        return Ledger(
            scope=Scope.from_text(self.scope).without(repo).to_text(),
            horizon=self.horizon,
            cutoff=self.cutoff,
            off={target: self.off[target] for target in self.off.keys() & other_targets},
            skipped=self.skipped & other_targets,
            jobs=self.jobs & other_targets,
            findings={key for key in self.findings if not key.startswith(f"{repo} ")},
            told=[entry for entry in self.told if entry.target in other_targets],
            verdicts={
                key: known for key, known in self.verdicts.items() if not key.startswith(f"{repo} ")
            },
        )


def verdict_key(history: TargetHistory) -> str:
    """Which test or job it is. Unlike its id, this holds when the issues are read anew."""
    return f"{history.repo} {history.identity.key}"


def finding_key(finding: Finding) -> str:
    """What makes a finding the same from one digest to the next, whatever its words."""
    return f"{finding.repo} {finding.issue} {finding.code}"
