"""Views: a target's history as one platform sees it.

A test that leaves `windows` and stays on `mac` has ended an episode in one view and not in the
other. Episodes are stored for the usual views, so that the database can count them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from tracker.conventions import Convention
from tracker.conventions.identity import Kind
from tracker.conventions.platforms import ALL, KNOWN
from tracker.history.spans import Span

ANY = "any platform"  # the stored view that sees every span


@dataclass(frozen=True, slots=True)
class View:
    """The platforms that someone asks about."""

    platforms: tuple[str, ...] = ()  # empty: any
    named_only: bool = False

    def words(self, kind: Kind, convention: Convention) -> set[str]:
        """The platform words of the spans that count. Empty if all do."""
        words = set(self.platforms)
        if kind is Kind.TEST and not self.named_only:
            for platform in self.platforms:
                words |= convention.covering_platforms(platform)
        return words

    def stored_as(self, kind: Kind) -> list[str]:
        """The names of the stored views that together make this one."""
        if not self.platforms:
            return [ANY]
        if kind is Kind.JOB or self.named_only:
            return sorted({_naming(platform) for platform in self.platforms})
        names = set()
        for platform in self.platforms:
            if platform in KNOWN:
                names.add(platform)
            else:  # no convention has another word cover a platform that it does not know
                names.update([_naming(platform), _naming(ALL)])
        return sorted(names)


def stored_views(
    words: frozenset[str | None], kind: Kind, convention: Convention
) -> dict[frozenset[str | None], list[str]]:
    """The views to store for a target whose spans have these words, by the words that they see."""
    views = {words: [ANY]}
    for word in sorted(filter(None, words)):
        views.setdefault(frozenset({word}), []).append(_naming(word))
    if kind is Kind.TEST:
        for platform in KNOWN:
            if seen := words & convention.covering_platforms(platform):
                views.setdefault(seen, []).append(platform)
    return views


def platforms_named(spans: Iterable[Span]) -> tuple[str, ...]:
    """The platforms of these spans together. For a test, empty means all."""
    words = {span.platform for span in spans if span.platform}
    if ALL in words:
        return ()
    return tuple(sorted(words))


def _naming(word: str) -> str:
    """The stored view that sees only the spans with this word."""
    return f"named {word}"
