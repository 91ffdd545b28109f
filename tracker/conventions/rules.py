"""A repository's rules for reading its issues: prefixes, owner labels and trusted authors."""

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
    """How a repository's CI reads its issues. A field that is None takes the default."""

    ci_rules: CiRules = "pytorch"
    disabled_prefix: str = "DISABLED"
    unstable_prefix: str = "UNSTABLE"
    owner_labels: tuple[str, ...] | None = None  # the prefixes of the labels that name an owner
    platforms: tuple[str, ...] | None = None

    @property
    def strict(self) -> bool:
        """Whether CI ignores titles and platform words that are not in its exact format."""
        return self.ci_rules == "pytorch"

    @property
    def prefixes(self) -> dict[Action, str]:
        return {Action.DISABLED: self.disabled_prefix, Action.UNSTABLE: self.unstable_prefix}
