"""Views: a target's history as one platform sees it.

A test that leaves `windows` and stays on `mac` has ended an episode in one view and not in the
other. Episodes are stored for every view, so that the database can count them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tracker.conventions.platforms import ALL, KNOWN, covering
from tracker.history.episodes import Episode, Skip, episodes_of
from tracker.history.spans import Span
from tracker.parsing import Kind

ANY = "any platform"
_Words = frozenset[str | None]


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


def episodes_by_view(
    kind: Kind, spans: Sequence[Span], skips: Sequence[Skip]
) -> dict[tuple[Episode, ...], list[str]]:
    """Each of a target's distinct histories, with the views that see it."""
    found: dict[tuple[Episode, ...], list[str]] = {}
    for words, views in _views_of(frozenset(span.platform for span in spans), kind).items():
        episodes = episodes_of([span for span in spans if span.platform in words], skips)
        found.setdefault(tuple(episodes), []).extend(views)
    return found


@lru_cache(maxsize=1000)
def _views_of(words: _Words, kind: Kind) -> dict[_Words, list[str]]:
    """The views in which spans with these words make a history, by the words that they see."""
    views = {words: [ANY]}
    for word in sorted(filter(None, words)):
        views.setdefault(frozenset({word}), []).append(named(word))
    for platform in KNOWN if kind is Kind.TEST else ():
        if seen := words & covering(platform):
            views.setdefault(seen, []).append(platform)
    return views


def platforms_named(spans: Iterable[Span]) -> tuple[str, ...]:
    """The platforms of these spans together. For a test, empty means all."""
    words = {span.platform for span in spans if span.platform}
    return () if ALL in words else tuple(sorted(words))
