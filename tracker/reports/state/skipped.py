"""CI's answer: is this test or job switched off, where, and by which issue?"""

from dataclasses import dataclass, field
from datetime import datetime

from tracker.conventions.identity import JobIdentity, TestIdentity
from tracker.conventions.platforms import ALL
from tracker.history.skips import skip_at
from tracker.history.spans import Span
from tracker.history.target import TargetHistory
from tracker.parsing import Action, Kind
from tracker.records import INTERNAL
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.query.search import Subject


@dataclass(frozen=True, slots=True, kw_only=True)
class SkipStatus:
    """Whether an issue stops a test or a job on one platform."""

    repo: str
    name: str
    suite: str
    platform: str  # empty for a job whose name has no platform word
    skipped: bool
    issues: tuple[int, ...]  # those that stop it, or else those that let it fail
    skip: str | None  # a skip in source, whose conditions are not read
    kind: Kind
    file: str  # only where the file tells the test from its namesakes
    unstable: bool  # it runs, and may fail
    urls: tuple[str, ...] = field(metadata=INTERNAL)


def skip_statuses(reader: Reader, where: Filter, subjects: list[Subject]) -> list[SkipStatus]:
    """A row for each subject and platform: the filter's platforms, or else all that CI has."""
    now = reader.now(where)
    ids = {target for subject in subjects for target in subject.covered_by}
    histories = {history.id: history for history in reader.histories(sorted(ids))}

    statuses = []
    for subject in subjects:
        covering = [histories[target] for target in subject.covered_by]
        # At an earlier instant, the issues that will name it say nothing yet.
        if any(span.start <= now for history in covering for span in history.spans):
            statuses += _Covering(subject, covering, now).statuses(where.platforms)
    return statuses


class _Covering:
    """All that the targets which cover one subject ask of CI at one instant."""

    def __init__(self, subject: Subject, histories: list[TargetHistory], now: datetime) -> None:
        self._subject = subject
        self._convention = histories[0].convention
        self._spans: list[Span] = []
        self._urls: dict[int, str] = {}
        skips = []
        for history in histories:
            self._spans += [span for span in history.spans if span.is_in_force(now)]
            self._urls.update({number: issue.url for number, issue in history.mentions.items()})
            skips += history.skips
        self._skip = skip_at(skips, now)

    def statuses(self, asked: tuple[str, ...]) -> list[SkipStatus]:
        identity = self._subject.identity
        if isinstance(identity, JobIdentity):
            # A job runs in one place, so every issue that covers it counts.
            platforms = self._convention.platforms_in(identity.full_name) or ("",)
            return [self._status(platform, self._spans) for platform in platforms]

        named = {span.platform for span in self._spans if span.platform} - {ALL}
        statuses = []
        for platform in asked or sorted(named.union(self._convention.platforms)):
            words = self._convention.covering_platforms(platform)
            spans = [span for span in self._spans if span.platform in words]
            statuses.append(self._status(platform, spans))
        return statuses

    def _status(self, platform: str, spans: list[Span]) -> SkipStatus:
        identity = self._subject.identity
        test = identity if isinstance(identity, TestIdentity) else None
        disabling = [span for span in spans if span.action is Action.DISABLED]
        issues = tuple(sorted({span.issue for span in disabling or spans}))
        return SkipStatus(
            repo=self._subject.repo,
            name=identity.full_name,
            suite="::".join(test.classes) if test else "",
            platform=platform,
            skipped=bool(disabling),
            issues=issues,
            skip=self._skip.place if self._skip else None,
            kind=identity.kind,
            file=test.file if test else "",
            unstable=bool(spans) and not disabling,
            urls=tuple(self._urls[number] for number in issues),
        )
