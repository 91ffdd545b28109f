"""Platform words, and which of them cover which."""

import re
from collections.abc import Iterable

ALL = "all"
KNOWN = ("asan", "dynamo", "inductor", "linux", "mac", "rocm", "slow", "windows", "xpu")
_ALIASES = {"macos": "mac", "win": "windows"}
_RUN_ON_LINUX = frozenset(KNOWN) - {"mac", "windows"}
CI_WORDS = frozenset({*KNOWN, *_ALIASES})


def canonical(word: str) -> str:
    word = word.strip().lower()
    return _ALIASES.get(word, word)


def normalise(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({canonical(word) for word in words}))


def covering(platform: str) -> frozenset[str]:
    """The words that switch a test off on this platform."""
    return frozenset({platform, ALL, "linux"} if platform in _RUN_ON_LINUX else {platform, ALL})


def covered(named: Iterable[str], among: Iterable[str] = KNOWN) -> set[str]:
    """The platforms on which a test with these words is off."""
    words = set(named)
    return {platform for platform in {*among, *words} - {ALL} if covering(platform) & words}


def mentioned(text: str) -> tuple[str, ...]:
    """The platforms that free text names, such as a job's `linux-jammy-rocm6.0`."""
    return normalise(CI_WORDS.intersection(re.findall("[a-z]+", text.lower())))
