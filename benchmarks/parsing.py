"""Whether parsing stays linear on bodies and titles made to slow it down."""

import timeit
from collections.abc import Iterator

from benchmarks.rig import Figure, Rig
from tracker import parse

_LONGEST = 65_536
_LIST = "disable the following tests:\n```\n"
_PIECES = [
    *"( *.,:/_\n",
    *(
        "platform",
        "Platforms: a,",
        "**Platform:** x\n",
        "Platforms: x\n",
        "```",
        "(a.",
        "test_a (",
        "::",
    ),
    *(
        "test_a (m.T): x\n",
        "test_a(m.T\n",
        "Test file path: ",
        "Sample error message",
        "1",
        "Error",
    ),
]


def measure(_small: Rig, _large: Rig | None) -> Iterator[Figure]:
    times = [(_time(piece, _LONGEST), _time(piece, _LONGEST // 8)) for piece in _PIECES]
    yield Figure("Parse: the slowest hostile body of 65,536 characters", max(times)[0], "ms")
    long, short = max(times, key=lambda pair: pair[0] / pair[1])
    yield Figure(
        "Parse: the worst growth for 8 times the text (8 is linear)", long, "ms", short, 12
    )


def _time(piece: str, size: int) -> float:
    text = (piece * size)[:size]

    def read() -> None:
        parse("DISABLED test_a (__main__.TestA)", text)
        parse("DISABLED MULTIPLE", f"{_LIST}{text}```")
        parse(f"DISABLED {text}")

    return min(timeit.repeat(read, number=1, repeat=7)) * 1000
