"""What a subscription's digests have reported, so that each change is reported exactly once.

Date ranges alone cannot guarantee that: a poll may find a change after the digest for its date was
sent, and a reopen within the hour undoes an end that was already reported.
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
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.findings.audit import Finding
from tracker.reports.reader import Reader
from tracker.reports.rows import Transition
from tracker.times import DAY

RULES_VERSION = 2  # raise it when the same results would get other verdicts

_MEMORY = 90 * DAY  # a change that is found later than this still appears, as a correction


@dataclass(frozen=True, slots=True)
class Scope:
    """A digest's filter, its repositories, and how the issues of each were read.

    Changing any of these changes how the past looks, and that must not be reported as news.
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
        """The scope of the same digest after that repository is removed."""
        readings = [reading for reading in self.readings if _repo_of(reading) != repo]
        query = dict(self.query)
        if "repo" in query:
            query["repo"] = [name for name in query["repo"] if name != repo]
        return Scope(readings=readings, query=query)


class Reported(NamedTuple):
    """A transition that a digest has reported. A tuple, since it is stored as a JSON list."""

    target: int
    step: int  # +1 for a start, -1 for an end, and 0 for any other change
    at: datetime

    @classmethod
    def of(cls, change: Transition) -> "Reported":
        return cls(target=change.target, step=change.step, at=change.at)


class KnownVerdict(BaseModel):
    """The last verdict that a digest recorded, to compare the next verdict with."""

    verdict: Verdict
    off_since: datetime  # when it was disabled; the verdict does not apply to a later episode
    broken_at: datetime | None = None  # when a digest last saw it broken, until it recovers


class Ledger(BaseModel):
    """The state at the end of the last digest, and the changes reported up to then."""

    # The names of these fields are stored in the database.
    scope: str  # a `Scope`, as text
    horizon: datetime  # changes up to here are not news
    cutoff: datetime  # where the last digest ended
    off: dict[int, tuple[str, ...]]  # the platforms of each target that issues disabled then
    skipped: set[int]  # the targets that were skipped in source then
    jobs: set[int]  # which of `off` are jobs
    findings: set[str]  # the `finding_key` of each finding
    told: list[Reported] = []  # the changes after the horizon that were reported
    verdicts: dict[str, KnownVerdict] = {}  # by `verdict_key`
    candidates: dict[str, datetime] = {}  # the last flake of each, by `candidate_key`
    rules_version: int = 1  # of the rules that gave `verdicts`

    def counted(self, kind: Kind) -> set[int]:
        """The tests, or the jobs, that the last digest's total counted."""
        if kind is Kind.JOB:
            return self.jobs
        return self.off.keys() - self.jobs

    def reported_end_after(self, target: int, instant: datetime) -> bool:
        """Whether a digest reported that the target's issues ended after that instant."""
        for entry in self.told:
            if entry.target == target and entry.step < 0 and entry.at > instant:
                return True
        return False

    def unreported(self, changes: Iterable[Transition]) -> list[Transition]:
        """The changes not reported yet. A reported change is recognised even if its time moved."""
        # Each reported time, by target and step, may account for one change.
        unclaimed_times: dict[tuple[int, int], list[datetime]] = defaultdict(list)
        for entry in self.told:
            unclaimed_times[entry.target, entry.step].append(entry.at)

        # Match exact times first, so that an inexact match cannot use up their entry.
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
        """The ledger after a digest that ended in this state and reported these changes."""
        horizon = max(self.horizon, state.cutoff - _MEMORY)
        reported = set(self.told)
        for change in changes:
            reported.add(Reported.of(change))
        remembered = sorted(entry for entry in reported if entry.at > horizon)
        return state.model_copy(update={"horizon": horizon, "told": remembered})

    def without(self, repo: str, other_targets: set[int]) -> "Ledger":
        """The ledger without a repository.

        `other_targets` are the ids of all other repositories.
        """

        def is_kept(key: str) -> bool:
            return not key.startswith(f"{repo} ")

        return Ledger(
            scope=Scope.from_text(self.scope).without(repo).to_text(),
            horizon=self.horizon,
            cutoff=self.cutoff,
            off={target: self.off[target] for target in self.off.keys() & other_targets},
            skipped=self.skipped & other_targets,
            jobs=self.jobs & other_targets,
            findings={key for key in self.findings if is_kept(key)},
            told=[entry for entry in self.told if entry.target in other_targets],
            verdicts={key: known for key, known in self.verdicts.items() if is_kept(key)},
            candidates={key: at for key, at in self.candidates.items() if is_kept(key)},
            rules_version=self.rules_version,
        )


def verdict_key(history: TargetHistory) -> str:
    """Identifies a test or a job. Unlike its id, this survives parsing the issues again."""
    return f"{history.repo} {history.identity.key}"


def candidate_key(candidate: Candidate) -> str:
    """Identifies a candidate, which has no id."""
    return f"{candidate.repo} {candidate.file}\n{candidate.suite}\n{candidate.name}"


def finding_key(finding: Finding) -> str:
    """Identifies a finding from one digest to the next, even if its wording changes."""
    return f"{finding.repo} {finding.issue} {finding.code}"


def _repo_of(reading: str) -> str:
    return reading.split()[0]
