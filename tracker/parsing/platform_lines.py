"""The `Platforms:` lines of a body: what CI reads from them, and what the author meant."""

import re
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches

from tracker.conventions import Convention, generator
from tracker.conventions.platforms import ALL, normalise
from tracker.parsing.model import Problem
from tracker.text import shorten

_LOOKALIKE = re.compile(
    r"[\W_]{0,8}platform(?:s|\(s\))?[*_`\s]{0,8}(?P<colon>[:=])?[*_`\s]{0,8}(?P<words>.*)"
)
_PLAIN_WORDS = re.compile(r"[a-z0-9 ]{1,30}")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)])\s+(?:\[(?P<tick>[ x])\])?(?P<words>.*)")
_NEGATION = re.compile(r"(?<![a-z])(?:no[nt]?|except|but|excluding|without|besides|other)\b|!|^-\w")
_JOINING_WORDS = frozenset({"and", "or", "only", "on", "both"})
_MAX_GUESSES = 10


@dataclass(frozen=True, slots=True)
class Platforms:
    """The platforms on which a test is disabled, and any problems with how they were written."""

    names: tuple[str, ...]  # empty means all
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True, slots=True)
class PlatformReader:
    """Reads platform words as CI did at a given time, or as it does today."""

    convention: Convention
    at: datetime | None

    def read_body(self, body: str) -> Platforms:
        """The platforms of an issue that names its test in the title."""
        typed = generator.platform_words(body)
        overlooked = self._on_lookalike_lines(body) + self._in_bullets(body)
        if not self.convention.is_strict:
            return self.read_words(typed or overlooked)

        read = self.read_words(typed)
        if not overlooked:
            return read
        if typed and normalise([*read.names, *self._guess(overlooked)]) == read.names:
            return read
        message = f"CI reads only the line that starts with 'Platforms:', so {_effect(read.names)}."
        problem = self._problem("platforms_line_ignored", message, read.names, overlooked)
        return Platforms(read.names, (*read.problems, problem))

    def read_words(self, words: list[str], start: str = "Platforms:") -> Platforms:
        """One list of platforms. `start` is the text before the words on their line."""
        valid = [word for word in words if self.convention.reads_platform(word, self.at)]
        dropped = [word for word in words if not self.convention.reads_platform(word, self.at)]
        names = () if ALL in valid else normalise(valid)
        if not dropped or words == [ALL]:
            return Platforms(names)

        if any("fill this in" in word for word in dropped):
            message = f"The platform line still holds the template's text, so {_effect(names)}."
            return Platforms(names, (Problem("template_left", message, self._advice(start)),))

        shown = shorten(", ".join(map(repr, dropped)), 80)
        message = f"CI does not know the platform {shown}, so {_effect(names)}."
        problem = self._problem("unknown_platform", message, names, dropped, start)
        return Platforms(names, (problem,))

    def _on_lookalike_lines(self, body: str) -> list[str]:
        """The words on lines such as `Platform: rocm` and `**Platforms:** rocm`."""
        overlooked: list[str] = []
        for line in body.lower().splitlines():
            line = line.strip()
            match = _LOOKALIKE.fullmatch(line)
            if match is None or line.startswith(generator.PLATFORM_LINE):
                continue
            words = [word.strip("*_`. ") for word in generator.split_words(match["words"])]
            if match["colon"]:
                overlooked += filter(_PLAIN_WORDS.fullmatch, words)
            elif self.convention.platform_words.issuperset(words):  # otherwise it is prose
                overlooked += words
        return overlooked

    def _in_bullets(self, body: str) -> list[str]:
        """The items of a bulleted list under an empty `Platforms:` line."""
        items: list[str] = []
        is_under_heading = False
        for line in filter(None, map(str.strip, body.lower().splitlines())):
            bullet = _BULLET.fullmatch(line)
            if is_under_heading and bullet:
                if bullet["tick"] != " ":
                    items += generator.split_words(bullet["words"].strip("*_`. "))
            else:
                heading = _LOOKALIKE.fullmatch(line)
                is_under_heading = heading is not None and not heading["words"]
        return items if self._guess(items) else []  # otherwise it lists something else

    def _guess(self, words: list[str]) -> list[str]:
        """The valid words in phrases such as `rocm and xpu`, or the closest ones to typos."""
        guesses: list[str] = []
        for word in words[:_MAX_GUESSES]:
            mentioned = self.convention.platforms_in(word)
            nearest = get_close_matches(word[:20], self.convention.platforms, n=1, cutoff=0.75)
            guesses += mentioned or nearest
        return [guess for guess in guesses if self.convention.reads_platform(guess, self.at)]

    def _is_understood(self, phrase: str) -> bool:
        """Whether the phrase only names platforms, unlike `works on linux`."""
        words = set(re.findall(r"[\w.-]+", phrase)) - _JOINING_WORDS
        return 0 < len(words) <= _MAX_GUESSES and all(self._guess([word]) for word in words)

    def _problem(
        self,
        code: str,
        message: str,
        read: tuple[str, ...],
        unread: list[str],
        start: str = "Platforms:",
    ) -> Problem:
        """Build a problem. It suggests a corrected line only if that loses none of the meaning."""
        if any(map(_NEGATION.search, unread)):
            return Problem(code, f"{message} It has no way to say 'except'. {self._advice(start)}")
        if len(unread) > _MAX_GUESSES or not all(map(self._is_understood, unread)):
            return Problem(code, message, self._advice(start))
        meant = normalise([*read, *self._guess(unread)])
        return Problem(code, message, f"{start} {', '.join(meant)}", can_paste=True)

    def _advice(self, start: str) -> str:
        words = sorted(self.convention.platform_words)
        valid = [word for word in words if self.convention.reads_platform(word, self.at)]
        return f"After '{start}', name only the failing platforms, out of: {', '.join(valid)}."


def _effect(names: tuple[str, ...]) -> str:
    return f"the test is disabled on {', '.join(names) or 'every platform'}"
