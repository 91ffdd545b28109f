"""What a subscription's readers have been told, so that each change is told exactly once.

Periods alone cannot promise that: a poll may learn of a change after its period has been sent,
and a reopen within the hour undoes an end that has been announced.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel

from tracker.reports.change.moves import Change
from tracker.times import DAY

_MEMORY = 90 * DAY  # a change learnt later than this still shows, as a correction

Told = tuple[int, int, datetime]  # target, +1 or -1, and when


class Ledger(BaseModel):
    scope: str  # the filter; the ledger of another one says nothing
    horizon: datetime  # changes up to here are not news
    cutoff: datetime  # where the last digest ended
    off: dict[int, tuple[str, ...]]  # each target that was off then, with its platforms
    skipped: set[int]  # the targets that were skipped in source then
    jobs: set[int]  # which of `off` are jobs
    findings: set[str]
    told: list[Told] = []

    def untold(self, changes: Iterable[Change]) -> list[Change]:
        """Leave out what was told, even if its time has since been learnt more exactly."""
        times: dict[tuple[int, int], list[datetime]] = defaultdict(list)
        for target, step, at in self.told:
            times[target, step].append(at)
        inexact = []
        for change in changes:
            if change.at in (known := times[change.target, change.change.step]):
                known.remove(change.at)
            else:
                inexact.append(change)
        news = []
        for change in inexact:
            if change.at <= self.cutoff and (known := times[change.target, change.change.step]):
                known.pop(0)
            else:
                news.append(change)
        return news

    def followed_by(self, state: "Ledger", changes: Iterable[Change]) -> "Ledger":
        """The ledger after a digest that ended in this state, with these changes in its history."""
        horizon = max(self.horizon, state.cutoff - _MEMORY)
        told = {*self.told, *((c.target, c.change.step, c.at) for c in changes)}
        kept = sorted(entry for entry in told if entry[2] > horizon)
        return state.model_copy(update={"horizon": horizon, "told": kept})
