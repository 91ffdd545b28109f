"""Sentences that say where CI skips a test or a job, for commands and pages."""

from dataclasses import dataclass
from itertools import groupby

from tracker.conventions.platforms import ALL
from tracker.parsing import Kind
from tracker.presentation.wording import node_id
from tracker.reports.lookup import SkipStatus


@dataclass(frozen=True, slots=True)
class IssueSentence:
    """A sentence that may end in "by", followed by the issues that it is about."""

    words: str
    issues: tuple[int, ...] = ()
    urls: tuple[str, ...] = ()

    def __str__(self) -> str:
        numbers = ", ".join(f"#{number}" for number in self.issues)
        return f"{self.words} {numbers}".strip()


@dataclass(frozen=True, slots=True)
class Statement:
    """All the sentences about one test or job."""

    repo: str
    subject: str
    is_affected: bool  # some issue or skip applies to it
    sentences: list[IssueSentence]


def statements(statuses: list[SkipStatus]) -> list[Statement]:
    """A statement for each test or job. Those with an issue or a skip come first."""
    found = []
    for (repo, subject), group in groupby(statuses, lambda row: (row.repo, _subject(row))):
        rows = list(group)
        is_affected = any(row.issues or row.skip for row in rows)
        sentences = [_about_job(rows[0])] if rows[0].kind is Kind.JOB else _about_test(rows)
        found.append(Statement(repo, subject, is_affected, sentences))
    return sorted(found, key=lambda statement: not statement.is_affected)


def _subject(row: SkipStatus) -> str:
    return node_id(row.file, row.suite, row.name)


def _about_job(row: SkipStatus) -> IssueSentence:
    if row.skipped:
        return IssueSentence("Disabled by", row.issues, row.urls)
    if row.unstable:
        return IssueSentence("It runs and may fail: marked unstable by", row.issues, row.urls)
    return IssueSentence("No issue disables it or marks it unstable")


def _about_test(rows: list[SkipStatus]) -> list[IssueSentence]:
    """A sentence for each set of platforms that the same issues or the same skip apply to."""
    by_cause: dict[tuple[tuple[int, ...], str], list[SkipStatus]] = {}
    for row in rows:
        skip = "" if row.skipped else row.skip or ""
        by_cause.setdefault((row.issues, skip), []).append(row)

    sentences = []
    for issues, skip in sorted(by_cause, reverse=True):
        alike = by_cause[issues, skip]
        platforms = _platforms_in_words(alike, are_all=len(by_cause) == 1)
        if alike[0].skipped:
            sentences.append(IssueSentence(f"Skipped on {platforms} by", issues, alike[0].urls))
        elif skip:
            sentences.append(IssueSentence(f"Skipped on {platforms} in source, at {skip}"))
        elif alike[0].unstable:
            sentences.append(
                IssueSentence(f"Allowed to fail on {platforms} by", issues, alike[0].urls)
            )
        else:
            sentences.append(IssueSentence(f"Not skipped on {platforms}"))
    if also := next((row.skip for row in rows if row.skipped and row.skip), None):
        sentences.append(IssueSentence(f"It also has a skip in source, at {also}"))
    return sentences


def _platforms_in_words(rows: list[SkipStatus], *, are_all: bool) -> str:
    """`are_all` says whether these rows are all that the test has."""
    named = ", ".join(row.platform for row in rows if row.platform != ALL)
    if all(row.platform != ALL for row in rows):
        return named
    if named:
        return f"{named} and any other platform"
    return "any platform" if are_all else "any other platform"
