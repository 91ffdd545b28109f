"""The targets that are off or skipped at one instant."""

from dataclasses import dataclass, replace

from tracker.digest.facts import Counted, CountedRow
from tracker.history.state import Status, TargetState
from tracker.history.target import TargetHistory
from tracker.parsing import Kind
from tracker.filters import Filter
from tracker.reports.reader import Reader
from tracker.reports.evidence.results import WITH_VERDICT
from tracker.reports.query.states import target_states

Targets = list[tuple[TargetHistory, TargetState]]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """They are read once, for all the parts of a digest. Each list has the oldest first."""

    off: Targets  # tests and jobs, by an issue
    skipped: Targets  # tests, in source

    @classmethod
    def of(cls, reader: Reader, filters: Filter) -> "Snapshot":
        """The filter's targets at its "now"."""
        wanted = replace(filters, statuses=WITH_VERDICT)
        targets = sorted(target_states(reader, wanted), key=_age_and_name)
        snapshot = cls(off=[], skipped=[])
        for history, state in targets:
            if state.status is Status.SKIPPED_IN_SOURCE:
                snapshot.skipped.append((history, state))
            else:
                snapshot.off.append((history, state))
        return snapshot

    @property
    def everything(self) -> Targets:
        return self.off + self.skipped

    @property
    def skipped_ids(self) -> set[int]:
        return {history.id for history, _ in self.skipped}

    def off_of(self, kind: Kind) -> Targets:
        """The tests, or the jobs, that an issue keeps off."""
        return [(history, state) for history, state in self.off if history.kind is kind]

    def counted(self) -> Counted:
        """The rows behind a digest's totals."""
        return Counted(
            by_issue=_counted_rows(self.off_of(Kind.TEST)),
            in_source=_counted_rows(self.skipped),
            jobs=_counted_rows(self.off_of(Kind.JOB)),
        )


def _counted_rows(targets: Targets) -> list[CountedRow]:
    rows = []
    for history, state in targets:
        mention = history.issues[state.issues[-1]]
        row = CountedRow(
            repo=history.repo,
            kind=history.kind,
            name=mention.name,
            suite=history.suite,
            platforms=state.platforms,
            status=state.status,
            since=state.since,
            issue=mention.number,
            url=mention.url,
        )
        rows.append(row)
    return rows


def _age_and_name(target: tuple[TargetHistory, TargetState]) -> tuple[object, ...]:
    history, state = target
    name = history.issues[state.issues[-1]].name
    return state.since, name, history.repo, history.suite, history.identity.key
