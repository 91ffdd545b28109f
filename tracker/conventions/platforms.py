"""Platform words: the default set, and their other spellings."""

from collections.abc import Iterable

ALL = "all"  # used when a test's issue names no platform
KNOWN: tuple[str, ...] = (
    "asan",
    "dynamo",
    "inductor",
    "linux",
    "mac",
    "rocm",
    "slow",
    "windows",
    "xpu",
)
SYSTEMS = {"darwin": "mac", "ubuntu": "linux"}  # as runners and reports name them
# These run on Linux, but on special hardware, so a pass there does not count for linux.
OWN_HARDWARE = {"linux": {"rocm", "xpu"}}
_ALIASES = {"macos": "mac", "win": "windows"}


def canonical(word: str) -> str:
    """The spelling of a platform that is stored and shown."""
    word = word.strip().lower()
    return _ALIASES.get(word, word)


def normalise(words: Iterable[str]) -> tuple[str, ...]:
    """The canonical spellings, sorted and without duplicates."""
    return tuple(sorted({canonical(word) for word in words}))


def spellings(platforms: Iterable[str]) -> frozenset[str]:
    """Every way to write one of these platforms."""
    words = set(platforms)
    aliases = {alias for alias, platform in _ALIASES.items() if platform in words}
    return frozenset(words | aliases)
