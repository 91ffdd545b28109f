"""What PyTorch's CI does with open issues: the lists it publishes, and how it matches a test."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from tracker.conventions.platforms import CI_WORDS
from tracker.parsing import platform_lines
from tracker.parsing.body import listed_lines
from tracker.parsing.issue import MULTIPLE, split_listed
from tracker.parsing.model import Rules
from tracker.parsing.tests import ci_form
from tracker.records import Issue

TESTS = "disabled-tests-condensed"
DISABLED_JOBS = "disabled-jobs"
UNSTABLE_JOBS = "unstable-jobs"
LIST_NAMES = (TESTS, DISABLED_JOBS, UNSTABLE_JOBS)

_DEVICES = frozenset({"cpu", "cuda", "hpu", "lazy", "meta", "mps", "xla", "xpu"})
_DTYPES = frozenset(
    {"bool", "uint8", "int8", "int16", "int32", "int64"}
    | {"bfloat16", "float16", "float32", "float64", "complex64", "complex128"}
)

CiList = dict[str, list[Any]]


def build_lists(issues: Iterable[Issue], at: datetime, rules: Rules) -> dict[str, CiList]:
    """The three lists that CI's generator makes of these open issues, quirks included."""
    lists: dict[str, CiList] = {name: {} for name in LIST_NAMES}
    for issue in sorted(issues, key=lambda issue: issue.url):
        revision = issue.revision_at(at)
        body = revision.body or ""
        if (rest := _after(rules.unstable_prefix, revision.title)) is not None:
            _add_job(lists[UNSTABLE_JOBS], issue, rest)
        elif (rest := _after(rules.disabled_prefix, revision.title)) is None:
            continue
        elif rest.startswith(MULTIPLE):
            for line in listed_lines(body):
                _add_test(lists[TESTS], issue, *split_listed(line))
        elif ci_form(rest):
            _add_test(lists[TESTS], issue, rest, platform_lines.typed_words(body))
        else:
            _add_job(lists[DISABLED_JOBS], issue, rest)
    return lists


def covering_names(name: str) -> set[str]:
    """The names under which an issue skips the test of this name."""
    *head, last = name.split("_")
    if not head or last not in _DTYPES:
        return {name}
    return {name, "_".join(head[:-1] if head[-1] in _DEVICES else head)}


def covers_suite(disabled: str, running: str) -> bool:
    return running.startswith(disabled)


def _after(prefix: str, title: str) -> str | None:
    return title[len(prefix) + 1 :] if title.startswith(f"{prefix} ") else None


def _add_test(entries: CiList, issue: Issue, text: str, typed: list[str]) -> None:
    if not (accepted := ci_form(text)):
        return
    words = sorted(CI_WORDS.intersection(typed))
    entry = entries.setdefault("{} ({})".format(*accepted), [str(issue.number), issue.url, words])
    entry[2] = sorted({*entry[2], *words}) if entry[2] and words else []


def _add_job(entries: CiList, issue: Issue, text: str) -> None:
    parts = [part.strip() for part in text.split("/", 2)]
    author = issue.author.removesuffix("[bot]")
    entries[text.strip()] = [author, str(issue.number), issue.url, *[*parts, "", ""][:3]]
