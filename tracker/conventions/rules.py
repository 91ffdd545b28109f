"""A repository's rules for reading its issues: prefixes, owner labels and trusted authors."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

CiRules = Literal["pytorch", "none"]

TRIAGED = "triaged"
HIGH_PRIORITY = "high priority"

NO_OWNER = "(no owner)"  # shown as the owner of a test or a job that has none
OWNER_PREFIXES: tuple[str, ...] = ("module: ", "oncall: ")
NOT_OWNERS = frozenset({"module: flaky-tests", "module: unknown"})

INSIDERS = frozenset({"OWNER", "MEMBER", "COLLABORATOR"})
# Every value of GitHub's `authorAssociation`.
ASSOCIATIONS = INSIDERS | {
    "CONTRIBUTOR",
    "FIRST_TIME_CONTRIBUTOR",
    "FIRST_TIMER",
    "MANNEQUIN",
    "NONE",
}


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


def is_trusted(author: str, association: str, trusted_authors: Collection[str]) -> bool:
    """Whether this author's issues may disable a test, in a repository with no bot to check.

    `trusted_authors` must be in lower case. Only a bot's login can end in `[bot]`.
    """
    return association in INSIDERS or author.lower() in trusted_authors
