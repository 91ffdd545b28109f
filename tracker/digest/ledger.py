"""What a subscription's digests have reported, so that each change is reported exactly once.

Periods alone cannot promise that: a poll may learn of a change after its period has been sent,
and a reopen within the hour undoes an end that has been announced.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

from tracker.filters import Filter
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.reports.findings.audit import Finding
from tracker.reports.reader import Reader
from tracker.reports.rows import Transition
from tracker.times import DAY

_MEMORY = 90 * DAY  # a change learnt later than this still shows, as a correction


@dataclass(frozen=True, slots=True)
class Scope:
    """A digest's filter, its repositories, and how the issues of each were read.

    A change to any of these changes what the past looks like, which is not news.
    """

    readings: list[str]  # for each repository: its name, a space, and how it was read
    query: dict[str, list[str]]  # the filter

    @classmethod
    def of(cls, reader: Reader, filters: Filter) -> "Scope":
        """The scope that a digest with this filter has now."""
        readings = []
        for repo in reader.repos(filters):
            # New prefixes clear `access` until the scan for their issues begins.
            is_complete = repo.scanned_at is not None and repo.access != ""
            rules = json.dumps(asdict(repo.rules), sort_keys=True)
            readings.append(f"{repo.name} {is_complete} {repo.parser_version} {rules}")
        return cls(readings=readings, query=filters.between(None, None).parameters())

    @classmethod
    def from_text(cls, text: str) -> "Scope":
        readings, query = json.loads(text)
        return cls(readings=readings, query=query)

    def to_text(self) -> str:
        """The form in which a ledger stores it."""
        return json.dumps([self.readings, self.query])

    @property
    def repos(self) -> list[str]:
        return [_repo_of(reading) for reading in self.readings]

    def provisional(self) -> "Scope":
        """A changed scope, which forces the ledger to be rebuilt next time."""
        readings = [f"{reading} provisional" for reading in self.readings]
        return Scope(readings=readings, query=self.query)

    def without(self, repo: str) -> "Scope":
        """The scope that the same digest has once that repository is gone."""
        readings = [reading for reading in self.readings if _repo_of(reading) != repo]
        query = dict(self.query)
        if "repo" in query:
            query["repo"] = [name for name in query["repo"] if name != repo]
        return Scope(readings=readings, query=query)


class Reported(NamedTuple):
    """A transition that a digest has reported. A tuple, since it is stored as a JSON list."""

    target: int
    step: int  # +1 for a start, -1 for an end, and 0 for any other
    at: datetime

    @classmethod
    def of(cls, change: Transition) -> "Reported":
        return cls(target=change.target, step=change.step, at=change.at)


class KnownVerdict(BaseModel):
    """The verdict that the next one is compared with."""

    verdict: Verdict
    off_since: datetime  # it says nothing of a later episode


class Ledger(BaseModel):
    """How things stood at the last digest's end, and the changes reported up to then."""

    # The names of these fields are stored in the database.
    scope: str  # a `Scope`, as text
    horizon: datetime  # changes up to here are not news
    cutoff: datetime  # where the last digest ended
    off: dict[int, tuple[str, ...]]  # what issues disabled then, with its platforms
    skipped: set[int]  # the targets that were skipped in source then
    jobs: set[int]  # which of `off` are jobs
    findings: set[str]  # each one's `finding_key`
    told: list[Reported] = []
    verdicts: dict[str, KnownVerdict] = {}  # by `verdict_key`

    def counted(self, kind: Kind) -> set[int]:
        """The tests, or the jobs, that the last digest's total counted."""
        if kind is Kind.JOB:
            return self.jobs
        return self.off.keys() - self.jobs

    def reported_end_after(self, target: int, instant: datetime) -> bool:
        """Whether a digest has said that the target came back, later than that instant."""
        for entry in self.told:
            if entry.target == target and entry.step < 0 and entry.at > instant:
                return True
        return False

    def unreported(self, changes: Iterable[Transition]) -> list[Transition]:
        """Leave out what was reported, even if its time has since been learnt more exactly."""
        # Each reported time, by target and step, may account for one change.
        unclaimed_times: dict[tuple[int, int], list[datetime]] = defaultdict(list)
        for entry in self.told:
            unclaimed_times[entry.target, entry.step].append(entry.at)

        # Exact matches go first, so that a looser one cannot take their entry.
        unmatched = []
        for change in changes:
            times = unclaimed_times[change.target, change.step]
            if change.at in times:
                times.remove(change.at)
            else:
                unmatched.append(change)

        news = []
        for change in unmatched:
            times = unclaimed_times[change.target, change.step]
            if times and change.at <= self.cutoff:
                times.pop(0)
            else:
                news.append(change)
        return news

    def followed_by(self, state: "Ledger", changes: Iterable[Transition]) -> "Ledger":
        """The ledger after a digest that ended in this state, with these changes in its history."""
        horizon = max(self.horizon, state.cutoff - _MEMORY)
        reported = set(self.told)
        for change in changes:
            reported.add(Reported.of(change))
        remembered = sorted(entry for entry in reported if entry.at > horizon)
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


def _repo_of(reading: str) -> str:
    return reading.split()[0]
