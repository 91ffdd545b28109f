"""Everything that the issues and the source code say about one test or job."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from tracker.conventions import Convention
from tracker.conventions.identity import Identity, Kind
from tracker.conventions.platforms import ALL
from tracker.history.skips import Skip
from tracker.history.spans import Span


@dataclass(frozen=True, slots=True, kw_only=True)
class IssueReference:
    """An issue that has named the test or job, and how it spelled the name."""

    number: int
    url: str
    labels: tuple[str, ...]
    assignees: tuple[str, ...]
    error_signature: str  # empty if the issue's sample error is from another test
    is_list: bool
    name: str
    module: str
    file: str


@dataclass(kw_only=True)
class TargetHistory:
    """A test or a job, with its spans, the issues behind them, and its skips in source."""

    id: int
    repo: str
    convention: Convention
    identity: Identity
    suite: str
    spans: list[Span] = field(default_factory=list)
    issues: dict[int, IssueReference] = field(default_factory=dict)  # by number
    skips: list[Skip] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        return self.identity.kind

    @property
    def name(self) -> str:
        """The name in the most recent issue. Issues can name one job with different shards."""
        return _first(issue.name for issue in self._by_recency)

    @property
    def module(self) -> str:
        return _first(issue.module for issue in self._by_recency)

    @property
    def file(self) -> str:
        return _first(issue.file for issue in self._by_recency)

    def commit_url(self, skip: Skip, commit: str) -> str | None:
        """The page of a commit, in the repository of the issue that the skip cites."""
        repository, is_an_issue, _ = self.issues[skip.issue].url.rpartition("/issues/")
        return f"{repository}/commit/{commit}" if commit and is_an_issue else None

    def platforms_of(self, skip: Skip) -> set[str]:
        """The platform words that a skip applies to.

        We never evaluate a skip's condition. We assume that it means the platforms that its issue
        named when the skip was added.
        """
        own = [span for span in self.spans if span.issue == skip.issue]
        at = max(skip.start, min(span.start for span in own))
        spans = [span for span in own if span.holds(at)]
        if not spans:
            closed_at = max(span.end for span in own if span.end and span.end <= at)
            spans = [span for span in own if span.end == closed_at]
        words = {span.platform for span in spans if span.platform}
        return words if skip.conditional else words | {ALL}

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
