"""Views: a target's history as one platform sees it.

A test that leaves `windows` and stays on `mac` has ended an episode in one view and not in the
other. Episodes are stored for every view, so that the database can count them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tracker.history.spans import Span
from tracker.parsing import Kind
from tracker.parsing.platforms import ALL, KNOWN, covering

ANY = "any platform"


@dataclass(frozen=True, slots=True)
class View:
    platforms: tuple[str, ...] = ()  # empty: any
    named_only: bool = False

    def words(self, kind: Kind) -> frozenset[str]:
        """The platform words of the spans that count."""
        if self.named_only or kind is Kind.JOB:
            return frozenset(self.platforms)
        return frozenset(word for platform in self.platforms for word in covering(platform))

    def select(self, spans: Iterable[Span], kind: Kind) -> tuple[Span, ...]:
        words = self.words(kind)
        return tuple(span for span in spans if not words or span.platform in words)

    def stored_as(self, kind: Kind) -> list[str]:
        """The stored views that together make this one."""
        if not self.platforms:
            return [ANY]
        if kind is Kind.TEST and not self.named_only and set(self.platforms) <= set(KNOWN):
            return sorted(set(self.platforms))
        return sorted(named(word) for word in self.words(kind))


def named(word: str) -> str:
    return f"named {word}"


_COVERING = {platform: covering(platform) for platform in KNOWN}


def stored_views(spans: Sequence[Span], kind: Kind) -> Iterator[tuple[str, frozenset[str | None]]]:
    """Each view in which the target has a history, with the words of the spans that count."""
    words = frozenset(span.platform for span in spans)
    yield ANY, words
    for word in filter(None, words):
        yield named(word), frozenset({word})
    if kind is Kind.TEST:
        yield from ((view, words & wanted) for view, wanted in _COVERING.items() if words & wanted)


def platforms_named(spans: Iterable[Span]) -> tuple[str, ...]:
    """The platforms of these spans together. For a test, empty means all."""
    words = {span.platform for span in spans if span.platform}
    return () if ALL in words else tuple(sorted(words))
