"""Whether parsing stays linear on bodies and titles made to slow it down."""

import timeit
from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.rig import Plan
from tracker import parse

_LONGEST = 65_536  # GitHub's limit for a body
_GROWTH = 8

# Repeating any of these makes one of the parser's patterns start matching again and again.
_CHARACTERS = list("( *.,:/_\n1")
_FRAGMENTS = [
    "platform",
    "Platforms: a,",
    "**Platform:** x\n",
    "Platforms: x\n",
    "```",
    "(a.",
    "test_a (",
    "::",
    "test_a (m.T): x\n",
    "test_a(m.T\n",
    "Test file path: ",
    "Sample error message",
    "Error",
]


def measure(plan: Plan) -> Iterator[Figure]:
    growths = []
    for piece in [*_CHARACTERS, *_FRAGMENTS]:
        growth = Figure(
            what=f"Parse: the worst growth for {_GROWTH} times the text ({_GROWTH} is linear)",
            value=_milliseconds(piece, _LONGEST, plan.repeats),
            floor=_milliseconds(piece, _LONGEST // _GROWTH, plan.repeats),
            unit="ms",
            target=12,
        )
        growths.append(growth)

    yield Figure(
        what=f"Parse: the slowest hostile body of {_LONGEST:,} characters",
        value=max(growth.value for growth in growths),
        unit="ms",
    )
    yield max(growths, key=lambda growth: growth.ratio or 0)


def _milliseconds(piece: str, size: int, repeats: int) -> float:
    """The best time to parse `size` characters of the piece as a body, a list and a title."""
    text = (piece * size)[:size]

    def parse_in_each_place() -> None:
        parse("DISABLED test_a (__main__.TestA)", text)
        parse("DISABLED MULTIPLE", f"disable the following tests:\n```\n{text}```")
        parse(f"DISABLED {text}")

    return 1000 * min(timeit.repeat(parse_in_each_place, number=1, repeat=repeats))
