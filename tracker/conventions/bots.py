"""What the bots' comments say."""

import re
from enum import StrEnum

# Only a GitHub App's login can end in [bot], so a person cannot pass for one.
_BOTS = frozenset({"pytorch-bot[bot]", "github-actions[bot]"})
_RERUNS = re.compile(r"after (\d[\d,]{0,8}) reruns", re.IGNORECASE)


class BotMessage(StrEnum):
    PASSED_RERUNS = "passed_reruns"
    TEST_GONE = "test_gone"
    NOT_STOPPED = "not_stopped"
    FLAKED_AGAIN = "flaked_again"


_KEY_WORDS = {
    "disable bot might be broken": BotMessage.NOT_STOPPED,
    "another case of trunk flakiness": BotMessage.FLAKED_AGAIN,
    "not flaky anymore": BotMessage.PASSED_RERUNS,
    "no longer flaky": BotMessage.PASSED_RERUNS,
    "cannot find any mention of this test": BotMessage.TEST_GONE,
}


def is_bot(login: str) -> bool:
    return login.endswith("[bot]")


def read_comment(author: str, comment: str) -> BotMessage | None:
    if author not in _BOTS:
        return None
    text = comment.lower()
    return next((meaning for words, meaning in _KEY_WORDS.items() if words in text), None)


def reruns(comment: str) -> int | None:
    match = _RERUNS.search(comment)
    return int(match[1].replace(",", "")) if match else None
