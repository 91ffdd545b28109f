"""The `Platforms:` lines of a body: what CI takes from them, and what was meant."""

import re
from difflib import get_close_matches

from tracker.conventions import platforms
from tracker.parsing.model import Problem, Rules
from tracker.text import shorten

_START = "platforms:"
_LOOKALIKE = re.compile(r"[\W_]{0,8}platform(?:s|\(s\))?[*_`\s]{0,8}([:=])?[*_`\s]{0,8}(.*)")
_WORD = re.compile(r"[a-z0-9][a-z0-9_.+-]{0,39}")
_VALID = ", ".join(sorted(platforms.CI_WORDS))
_MOST_GUESSES = 10

Reading = tuple[tuple[str, ...], list[Problem]]


def split(text: str) -> list[str]:
    return [word for part in text.lower().split(",") if (word := part.strip())]


def typed_words(body: str) -> list[str]:
    """Everything between commas on the lines that CI reads."""
    lines = (line for line in _about_platforms(body) if line.startswith(_START))
    return [word for line in lines for word in split(line[len(_START) :])]


def read_body(body: str, rules: Rules) -> Reading:
    typed, overlooked = typed_words(body), _lookalike_words(body)
    if not rules.strict:
        return read_words(typed or overlooked, rules)
    found, problems = read_words(typed, rules)
    meant = platforms.normalise([*found, *_guess(overlooked)]) if overlooked else found
    if meant != found or (overlooked and not typed):
        message = f"CI reads only a line that starts with 'Platforms:', so {_effect(found)}."
        problems.append(Problem("platforms_line_ignored", message, _line(meant)))
    return found, problems


def read_words(words: list[str], rules: Rules, start: str = "Platforms:") -> Reading:
    """Read the words of one platform list. `start` is what stands before them on their line."""
    valid = [word for word in words if _counts(word, rules)]
    found = () if platforms.ALL in valid else platforms.normalise(valid)
    dropped = [word for word in words if not _counts(word, rules)]
    if not dropped or words == [platforms.ALL]:
        return found, []
    if any("fill this in" in word for word in dropped):
        message = f"The platform line still holds the template's text, so {_effect(found)}."
        return found, [Problem("template_left", message, _line((), start))]
    shown = shorten(", ".join(map(repr, dropped)), 80)
    message = f"CI does not know the platform {shown}, so {_effect(found)}."
    meant = platforms.normalise([*found, *_guess(dropped)])
    return found, [Problem("unknown_platform", message, _line(meant, start))]


def _about_platforms(body: str) -> list[str]:
    return [line.strip() for line in body.lower().splitlines() if "platform" in line]


def _counts(word: str, rules: Rules) -> bool:
    return word in platforms.CI_WORDS if rules.strict else bool(_WORD.fullmatch(word))


def _lookalike_words(body: str) -> list[str]:
    """The words on lines such as `Platform: rocm` and `**Platforms:** rocm`."""
    found: list[str] = []
    for line in _about_platforms(body):
        if not line.startswith(_START) and (match := _LOOKALIKE.fullmatch(line)):
            words = [word.strip("*_`. ") for word in split(match[2])]
            if match[1]:
                found += [word for word in words if re.fullmatch(r"[a-z0-9 ]{1,30}", word)]
            elif platforms.CI_WORDS.issuperset(words):
                found += words
    return found


def _guess(words: list[str]) -> list[str]:
    """The valid words in phrases such as `rocm and xpu`, or nearest to typos."""
    return [
        guess
        for word in words[:_MOST_GUESSES]
        for guess in platforms.mentioned(word)
        or get_close_matches(word[:20], platforms.KNOWN, n=1, cutoff=0.75)
    ]


def _effect(found: tuple[str, ...]) -> str:
    return f"the test is off on {', '.join(found) or 'every platform'}"


def _line(meant: tuple[str, ...], start: str = "Platforms:") -> str:
    if meant:
        return f"{start} {', '.join(meant)}"
    return f"After '{start}', name only the failing platforms, out of: {_VALID}."
