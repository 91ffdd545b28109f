"""`show`: whether CI skips a test or a job, where, and the history behind that."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import select

from tracker.conventions import Convention
from tracker.conventions.identity import Identity, JobIdentity, TestIdentity
from tracker.conventions.platforms import ALL
from tracker.errors import NoDataError
from tracker.filters import Filter
from tracker.history.grids import Grid
from tracker.history.skips import Skip
from tracker.history.spans import Span
from tracker.history.target import TargetHistory
from tracker.parsing import Action, Kind
from tracker.parsing.titles import read_job
from tracker.records import INTERNAL
from tracker.reports import search
from tracker.reports.choices import own_platforms
from tracker.reports.detail import Detail, details_of
from tracker.reports.evidence.days import PlatformResults, results_by_day, results_of_unnamed
from tracker.reports.evidence.failures import failing_tests
from tracker.reports.evidence.summaries import ResultSummary, grids_covered_by, summary_of
from tracker.reports.no_answer import NoAnswer, why_nothing
from tracker.reports.reader import Reader
from tracker.reports.search import Subject, TargetIndex
from tracker.store.tables import Repository, suites, targets, tests
from tracker.text import storable

_MOST_TESTS = 50  # a name can cover a whole file


@dataclass(frozen=True, slots=True, kw_only=True)
class SkipStatus:
    """Whether an issue stops a test or a job on one platform."""

    repo: str
    name: str
    suite: str
    platform: str  # empty for a job whose name has no platform word
    skipped: bool
    issues: tuple[int, ...]  # the issues that disable it, or else those that mark it unstable
    skip: str | None  # the file and line of a skip in source that applies to this platform
    kind: Kind
    file: str  # set only if the file distinguishes the test from others of the same name
    unstable: bool  # it runs, and may fail
    urls: tuple[str, ...] = field(metadata=INTERNAL)


@dataclass(frozen=True, slots=True)
class Answer:
    """Where CI skips the test or job that was asked about, and the histories behind that."""

    as_of: datetime
    skipped: list[SkipStatus]
    targets: list[Detail]
    results: list[PlatformResults]
    tests: list[ResultSummary]  # of those that the name covers, the most troublesome first
    more_tests: int  # how many of them were left out


@dataclass(frozen=True, slots=True)
class _TestWithResults:
    repo: Repository
    test: TestIdentity
    grid: Grid
    summary: ResultSummary


def look_up(reader: Reader, filters: Filter, text: str) -> Answer:
    """The answer of `show`, for any text that `search` understands."""
    suite = filters.suites[0] if filters.suites else ""
    meaning = search.meaning_of(reader, filters, text, suite)
    found = []
    for repo in reader.repos(filters):
        names = [subject.identity for subject in meaning.subjects if subject.repo == repo.name]
        found += _tests_with_results(reader, filters, repo, names, text, suite)
    answer = _answer(reader, filters, meaning.targets, meaning.subjects, found)
    if not answer.targets and not answer.tests:
        why = why_nothing(reader, filters, text, meaning)
        if meaning.unnamed:
            why = replace(why, reason=f"{why.reason} There are no stored results for it.")
        raise NoDataError(str(why))
    return answer


def answer_search(reader: Reader, filters: Filter) -> list[SkipStatus]:
    """Where CI skips the test or job in the filter's search. Empty if the search is not a name."""
    if not filters.search.strip():
        return []
    meaning = search.meaning_of(reader, filters, filters.search)
    return skip_statuses(reader, filters, meaning.subjects)


def unanswered(reader: Reader, filters: Filter) -> NoAnswer | None:
    """What `answer_search` leaves unsaid. None if the search finds all that it asks for."""
    text = filters.search
    if not text.strip() or search.ids_with_words(reader, text):
        return None
    meaning = search.meaning_of(reader, filters, text)
    if answer_search(reader, filters) and not meaning.unnamed:
        return None
    if not meaning.unnamed:  # plain words also find the failing tests that have no issue
        everything = replace(filters.unfiltered, search=text)
        if any(each.matches(everything, []) for each in failing_tests(reader, everything)):
            return None
    return why_nothing(reader, filters, text, meaning)


def find_target(reader: Reader, filters: Filter, name: str, suite: str, file: str = "") -> Answer:
    """The targets with exactly this name and suite, or else the tests that have results under it.

    `file` chooses among tests of the same name.
    """
    name, suite = storable(name), storable(suite)
    filters = replace(filters.unfiltered, kind=filters.kind)
    ids: list[int] = []
    subjects = []
    found = []
    for repo in reader.repos(filters):
        index = TargetIndex(reader, repo)
        stored = _stored_as(index, filters.kind, name, suite)
        stored = {each: target for each, target in stored.items() if _may_be_in(file, each)}
        ids += stored.values()
        subjects += index.subjects(stored)

        if stored or filters.kind is Kind.JOB:
            tests = _tests_with_results(reader, filters, repo, list(stored))
        else:
            exact = TestIdentity.of(name, (suite,) if suite else ())
            tests = _tests_with_results(reader, filters, repo, [exact], name, suite)
        found += [each for each in tests if _may_be_in(file, each.test)]
    if not ids and not found:  # another target may still cover it
        subjects = search.meaning_of(reader, filters, name, suite).subjects
    return _answer(reader, filters, ids, subjects, found)


def skip_statuses(reader: Reader, filters: Filter, subjects: list[Subject]) -> list[SkipStatus]:
    """A row for each subject and platform. The platforms are the filter's, or else all of CI's."""
    now = reader.now(filters)
    ids = {target for subject in subjects for target in subject.covered_by}
    histories = {history.id: history for history in reader.histories(sorted(ids))}

    statuses = []
    for subject in subjects:
        covering = [histories[target] for target in subject.covered_by]
        # Leave out a subject that no issue had named yet at that instant.
        if any(span.start <= now for history in covering for span in history.spans):
            repo = reader.repo_named(subject.repo)
            applying = _Covering(subject, repo.convention, covering, now)
            platforms = filters.platforms or applying.platforms(own_platforms(reader, repo))
            statuses += applying.statuses(platforms)
    return statuses


class _Covering:
    """The spans and skips that apply to one subject at one instant."""

    def __init__(
        self,
        subject: Subject,
        convention: Convention,
        histories: list[TargetHistory],
        now: datetime,
    ) -> None:
        self._subject = subject
        self._convention = convention
        self._spans: list[Span] = []
        self._urls: dict[int, str] = {}
        self._skips: list[tuple[Skip, set[str]]] = []  # each with its platform words
        for history in histories:
            self._spans += [span for span in history.spans if span.is_in_force(now)]
            self._urls.update({number: issue.url for number, issue in history.issues.items()})
            skips = [skip for skip in history.skips if skip.holds(now)]
            self._skips += [(skip, history.platforms_of(skip)) for skip in skips]

    def platforms(self, of_repo: tuple[str, ...]) -> tuple[str, ...]:
        """The repository's platforms, and any other that these spans and skips name."""
        named = {span.platform for span in self._spans if span.platform}
        named = named.union(*(words for _, words in self._skips))
        platforms = tuple(sorted(named.union(of_repo) - {ALL}))
        # With no fixed list, CI may also run on platforms that the tracker has not seen.
        if not self._convention.lists_platforms and (ALL in named or not platforms):
            return (*platforms, ALL)
        return platforms

    def statuses(self, platforms: tuple[str, ...]) -> list[SkipStatus]:
        identity = self._subject.identity
        if isinstance(identity, JobIdentity):
            # A job runs in one place, so every issue that covers it counts.
            in_name = self._convention.platforms_in(identity.full_name) or ("",)
            return [self._status(platform, self._spans) for platform in in_name]

        statuses = []
        for platform in platforms:
            words = self._convention.covering_platforms(platform)
            spans = [span for span in self._spans if span.platform in words]
            statuses.append(self._status(platform, spans))
        return statuses

    def _status(self, platform: str, spans: list[Span]) -> SkipStatus:
        identity = self._subject.identity
        test = identity if isinstance(identity, TestIdentity) else None
        disabling = [span for span in spans if span.action is Action.DISABLED]
        issues = tuple(sorted({span.issue for span in disabling or spans}))
        covering = self._convention.covering_platforms(platform)
        skips = [skip.place for skip, words in self._skips if words & covering]
        return SkipStatus(
            repo=self._subject.repo,
            name=identity.full_name,
            suite="::".join(test.classes) if test else "",
            platform=platform,
            skipped=bool(disabling),
            issues=issues,
            skip=skips[0] if skips else None,
            kind=identity.kind,
            file=test.file if test else "",
            unstable=bool(spans) and not disabling,
            urls=tuple(self._urls[number] for number in issues),
        )


def _answer(
    reader: Reader,
    filters: Filter,
    ids: list[int],
    subjects: list[Subject],
    found: list[_TestWithResults],
) -> Answer:
    now = reader.now(filters)
    found = sorted(found, key=_most_troublesome_first)
    listed = found[:_MOST_TESTS]

    # The results can show tests that the issues' names did not lead to.
    ids, subjects = list(ids), list(subjects)
    for each in listed:
        covering = each.repo.convention.covering(each.test)
        if not any(one.repo == each.repo.name and one.identity in covering for one in subjects):
            for subject in TargetIndex(reader, each.repo).subjects([each.test]):
                subjects.append(subject)
                ids += subject.covered_by

    histories = reader.histories(dict.fromkeys(ids))
    histories = [each for each in histories if reader.view().state_at(each, now)]
    skipped = skip_statuses(reader, filters, subjects)
    results = results_by_day(reader, filters, histories)
    for each in listed:
        repo, covering = each.repo, each.repo.convention.covering(each.test)
        if not any(one.repo == repo.name and one.identity in covering for one in histories):
            no_issue = _Covering(Subject(repo.name, each.test, []), repo.convention, [], now)
            ran_on = sorted({word for job in each.grid.jobs for word in job.platforms})
            platforms = no_issue.platforms(tuple(ran_on) or own_platforms(reader, repo))
            skipped += no_issue.statuses(filters.platforms or platforms)
            results += results_of_unnamed(repo, filters, each.test, each.grid)
    return Answer(
        as_of=now,
        skipped=skipped,
        targets=details_of(reader, filters, histories),
        results=results,
        tests=[each.summary for each in listed],
        more_tests=len(found) - len(listed),
    )


def _tests_with_results(
    reader: Reader,
    filters: Filter,
    repo: Repository,
    names: list[Identity],
    text: str = "",
    suite: str = "",
) -> list[_TestWithResults]:
    """The tests that these names cover, and those that the text means."""
    grids = grids_covered_by(reader, filters, repo, names)
    for selector in search.selectors_in(repo, search.tidy(text), suite):
        meant = grids_covered_by(
            reader, filters, repo, map(repo.convention.identify, selector.names)
        )
        grids.update({test: grid for test, grid in meant.items() if selector.admits(test)})
    return [
        _TestWithResults(repo, test, grid, summary_of(reader, filters, repo, test, grid))
        for test, grid in grids.items()
    ]


def _most_troublesome_first(found: _TestWithResults) -> tuple[object, ...]:
    return -found.summary.red_runs, -found.summary.failed_runs, found.repo.name, found.test


def _may_be_in(file: str, identity: Identity) -> bool:
    return not file or not isinstance(identity, TestIdentity) or identity.file in ("", file)


def _stored_as(index: TargetIndex, kind: Kind | None, name: str, suite: str) -> dict[Identity, int]:
    if kind is Kind.JOB:
        job = read_job(name, Action.UNSTABLE, index.convention)
        return index.namesakes([job.identity]) if job else {}
    in_suite = select(tests.c.target_id).join(suites).where(suites.c.name == suite)
    return index.where((targets.c.name == name) & targets.c.id.in_(in_suite))
