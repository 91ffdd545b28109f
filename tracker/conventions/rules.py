"""A repository's choice of convention, and the two kinds of thing that its issues do."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

CiRules = Literal["pytorch", "none"]


class Action(StrEnum):
    """What a title's prefix asks of CI."""

    DISABLED = "disabled"
    UNSTABLE = "unstable"


@dataclass(frozen=True, slots=True)
class Rules:
    """How a repository's CI reads its issues. None stands for the convention's own choice."""

    ci_rules: CiRules = "pytorch"
    disabled_prefix: str = "DISABLED"
    unstable_prefix: str = "UNSTABLE"
    owner_labels: tuple[str, ...] | None = None  # how the labels that name an owner start
    platforms: tuple[str, ...] | None = None

    @property
    def strict(self) -> bool:
        """Whether CI ignores titles and platform words that are not exactly as it wants them."""
        return self.ci_rules == "pytorch"

    @property
    def prefixes(self) -> dict[Action, str]:
        return {Action.DISABLED: self.disabled_prefix, Action.UNSTABLE: self.unstable_prefix}
