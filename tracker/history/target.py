"""All that is known about one test or job."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from tracker.conventions import Convention
from tracker.conventions.identity import Identity, Kind
from tracker.history.episodes import Episode, episodes_of
from tracker.history.intervals import LONG_AGO, Interval, without
from tracker.history.skips import Skip
from tracker.history.spans import Span
from tracker.history.spans import View

_ANYWHERE = View()


@dataclass(frozen=True, slots=True, kw_only=True)
class IssueReference:
    """One issue that has named the target, and how it did."""

    number: int
    url: str
    labels: tuple[str, ...]
    assignees: tuple[str, ...]
    error_signature: str  # empty if the issue's sample error is another test's
    is_list: bool
    name: str
    module: str
    file: str


@dataclass(kw_only=True)
class TargetHistory:
    """A target with its spans, the issues behind them, and its skips in source."""

    id: int
    repo: str
    convention: Convention
    identity: Identity
    suite: str
    spans: list[Span] = field(default_factory=list)
    mentions: dict[int, IssueReference] = field(default_factory=dict)  # by issue number
    skips: list[Skip] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        return self.identity.kind

    @property
    def name(self) -> str:
        """As the most recent issue spells it. The spellings of a job differ in their shards."""
        return _first(mention.name for mention in self._by_recency)

    @property
    def module(self) -> str:
        return _first(mention.module for mention in self._by_recency)

    @property
    def file(self) -> str:
        return _first(mention.file for mention in self._by_recency)

    @cached_property
    def labels(self) -> set[str]:
        """Those of the open issues or else the last one, with the last known owners."""
        open_issues = {span.issue for span in self.spans if span.end is None}
        labels: set[str] = set()
        for mention in self._by_recency[: len(open_issues) or 1]:
            labels.update(mention.labels)
        for mention in self._by_recency:
            if owners := self.convention.owners(mention.labels):
                return labels.union(owners)
        return labels

    @property
    def owners(self) -> tuple[str, ...]:
        return self.convention.owners(self.labels)

    def commit_url(self, skip: Skip, commit: str) -> str | None:
        """The page of a commit, in the repository of the issue that the skip cites."""
        repository, is_an_issue, _ = self.issues[skip.issue].url.rpartition("/issues/")
        return f"{repository}/commit/{commit}" if commit and is_an_issue else None

    def spans_in(self, view: View) -> list[Span]:
        """The spans that count on the view's platforms."""
        if not view.platforms:
            return self.spans
        words = view.words(self.kind, self.convention)
        return [span for span in self.spans if span.platform in words]

    def episodes(self, view: View = _ANYWHERE) -> list[Episode]:
        return episodes_of(self.spans_in(view), self.skips)

    def in_source(self, view: View) -> list[Interval]:
        """When a skip kept it from running and no issue did, from the first span in the view on."""
        spans = self.spans_in(view)
        if not (self.skips and spans):
            return []
        before_any_issue = Interval(start=LONG_AGO, end=min(span.start for span in spans))
        return without(self.skips, [before_any_issue, *self.episodes(view)])

    @cached_property
    def _by_recency(self) -> list[IssueReference]:
        """The open issues, newest first, then the closed ones, last closed first."""
        spans = sorted(self.spans, key=_recency, reverse=True)
        numbers = dict.fromkeys(span.issue for span in spans)
        return [self.issues[number] for number in numbers]


def _recency(span: Span) -> tuple[object, ...]:
    return span.end is None, span.end or span.start, span.issue


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")
