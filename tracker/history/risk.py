"""The chance that a test, if it were re-enabled now, would soon be disabled again."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Risk:
    """A chance, and the sentence that says where it comes from."""

    chance: float
    explanation: str
