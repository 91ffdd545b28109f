"""Compares a published test list with the open issues."""

from dataclasses import replace

from tracker.conventions import Convention
from tracker.conventions.lists import TESTS, CiList
from tracker.conventions.platforms import ALL, normalise
from tracker.filters import Filter
from tracker.parsing import Kind
from tracker.parsing.titles import read_test
from tracker.reports import search
from tracker.reports.export import ci_lists
from tracker.reports.findings.audit import Finding, ranked
from tracker.reports.reader import Reader
from tracker.reports.rows import standings

_SHORT_LIST = 0.8  # a list with less than this share of its tests is reported as incomplete
_WAIT = "The list is rebuilt every 15 minutes. If the difference remains, check its generator."


def against(reader: Reader, filters: Filter, published: CiList) -> list[Finding]:
    """The differences between the published list and the open issues, for the filter's tests."""
    repo = reader.repo(filters)
    ours = ci_lists(reader, filters)[TESTS]
    if filters.kind is Kind.JOB:
        return []  # the list holds only tests
    chosen = _Chosen(reader, filters, repo.convention)

    findings = []
    for entry in sorted(ours.keys() | published.keys()):
        sides = [side[entry] for side in (ours, published) if entry in side]
        difference = _difference(entry, ours, published)
        if difference and chosen.holds(entry, [words for _, _, words in sides]):
            code, message = difference
            number, url, _ = sides[0]
            finding = Finding(
                repo=repo.name,
                issue=int(number),
                code=code,
                message=f"{entry}: {message}",
                fix=_WAIT,
                title=entry,
                url=url,
            )
            findings.append(finding)

    if len(published) < _SHORT_LIST * len(ours):  # this is about the whole list, under any filter
        short = Finding(
            repo=repo.name,
            issue=None,
            code="list_short",
            message=f"The list has {len(published):,} of {len(ours):,} tests; CI runs the rest.",
            fix="Run its generator again.",
            title="",
            url="",
        )
        findings.append(short)
    return ranked(findings)


def _difference(entry: str, ours: CiList, published: CiList) -> tuple[str, str] | None:
    """The code and the message of a finding, if the two sides differ on this entry."""
    if entry not in published:
        return "missing_from_list", "An open issue disables it, but the list does not."
    if entry not in ours:
        return "only_in_list", "The list disables it, but no open issue does."
    _, _, our_words = ours[entry]
    _, _, their_words = published[entry]
    if set(our_words) == set(their_words):
        return None
    issues_say = ", ".join(our_words) or ALL
    list_says = ", ".join(their_words) or ALL
    return "platforms_differ", f"The issues say {issues_say}, but the list says {list_says}."


class _Chosen:
    """Matches the entries of a list against the filter, even if no issue ever named them."""

    def __init__(self, reader: Reader, filters: Filter, convention: Convention) -> None:
        self._filters = filters
        self._convention = convention
        self._keys: set[str] = set()
        self._needs_an_issue = (
            bool(
                filters.owners
                or filters.assignees
                or filters.labels
                or filters.verdicts
                or filters.only
                or filters.everywhere
            )
            or filters.triaged is not None
        )
        if self._needs_an_issue or filters.search:
            platforms = filters.platforms if filters.only else ()
            anywhere = replace(filters, platforms=platforms, statuses=("all",))
            self._keys = {history.identity.key for history, _ in standings(reader, anywhere)}

    def holds(self, entry: str, words_of_each_side: list[list[str]]) -> bool:
        filters = self._filters
        test = read_test(entry)
        suite = test.suite if test else ""
        if filters.suites and suite.lower() not in map(str.lower, filters.suites):
            return False
        if filters.platforms and not any(map(self._is_in_view, words_of_each_side)):
            return False
        if test and test.key in self._keys:
            return True
        return not self._needs_an_issue and search.has_words(entry, filters.search)

    def _is_in_view(self, words: list[str]) -> bool:
        seen = self._filters.view.words(Kind.TEST, self._convention)
        return not seen.isdisjoint(normalise(words) or [ALL])
