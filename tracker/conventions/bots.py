"""Recognises the comments of PyTorch's bots."""

import re
from enum import StrEnum

from tracker.conventions.markers import ACTIONS_BOT, marker_in

# Only a GitHub App's login can end in [bot], so a person cannot impersonate a bot.
_TRUSTED_BOTS = frozenset({"pytorch-bot[bot]", ACTIONS_BOT})
_RERUNS = re.compile(r"after (\d[\d,]{0,8}) reruns", re.IGNORECASE)


class BotMessage(StrEnum):
    """What a bot's comment means."""

    PASSED_RERUNS = "passed_reruns"
    TEST_GONE = "test_gone"
    NOT_STOPPED = "not_stopped"
    FLAKED_AGAIN = "flaked_again"
    REFUSED = "refused"


# The first match wins, because the NOT_STOPPED comment also contains FLAKED_AGAIN's words.
_KEY_WORDS = {
    "disable bot might be broken": BotMessage.NOT_STOPPED,
    "another case of trunk flakiness": BotMessage.FLAKED_AGAIN,
    "not flaky anymore": BotMessage.PASSED_RERUNS,
    "no longer flaky": BotMessage.PASSED_RERUNS,
    "cannot find any mention of this test": BotMessage.TEST_GONE,
    "don't have permission": BotMessage.REFUSED,
}


def is_bot(login: str) -> bool:
    """Whether this is any GitHub App, trusted or not."""
    return login.endswith("[bot]")


def read_comment(author: str, comment: str) -> BotMessage | None:
    """What a comment means, or None unless a trusted bot wrote it and we recognise it."""
    # The tracker's own comments quote names of tests, which could hold any of the key words.
    if author not in _TRUSTED_BOTS or marker_in(comment):
        return None
    text = comment.lower()
    for words, message in _KEY_WORDS.items():
        if words in text:
            return message
    return None


def reruns(comment: str) -> int | None:
    """How many reruns the comment says that the test has passed."""
    match = _RERUNS.search(comment)
    if match is None:
        return None
    return int(match[1].replace(",", ""))
