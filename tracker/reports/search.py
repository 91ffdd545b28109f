"""Interprets text that a user typed or pasted: an issue, a name, a line of a log or a command.

`show`, `--search` and the search box all use this module, so they give the same answer.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from sqlalchemy import ColumnElement, select

from tracker.conventions import Convention
from tracker.conventions.identity import Identity, JobIdentity, TestIdentity, identity_of
from tracker.errors import UsageError
from tracker.filters import Filter
from tracker.parsing import Action, Kind, parse
from tracker.parsing.pasted import Selector, read_pasted, without_colours
from tracker.parsing.titles import read_job, read_prefix, read_test
from tracker.reports.evidence.results import extent
from tracker.reports.evidence.stored import stored_results
from tracker.reports.reader import Reader
from tracker.store import bulk
from tracker.store.tables import Repository, issues, revisions, spans, targets, tests
from tracker.text import storable

_ISSUE = re.compile(
    r"(?:#|(?P<short>[\w.-]+/[\w.-]+)#|(?:https?://)?[^/\s]+/(?P<long>[^/]+/[^/]+)/issues/)?"
    r"(?P<number>[0-9]{1,9})/?(?:[?#].*)?"
)
_JOB = re.compile(r"\w[\w .-]{0,60}(?: / \w[\w .,()+-]*)+")
_LONGEST_TEXT = 20_000  # a failure with its traceback
_LONGEST_WORD = 1000
_MOST_WORDS = 20
_MOST_TESTS = 50


@dataclass(frozen=True, slots=True)
class IssueNumber:
    """An issue's number, and its repository if the text gives that."""

    number: int
    repo: str | None


@dataclass(frozen=True, slots=True)
class Subject:
    """A test or a job that someone asks about, with the ids of the targets that cover it."""

    repo: str
    identity: Identity
    covered_by: list[int]


@dataclass(slots=True)
class Meaning:
    """The ids of the targets that a text refers to, and the tests and jobs that it can mean."""

    targets: list[int] = field(default_factory=list)
    subjects: list[Subject] = field(default_factory=list)
    unnamed: list[Selector] = field(default_factory=list)  # understood, but covered by no target


def search_words(text: str) -> list[str]:
    """The words that must all be in a target's name, suite, file or issue numbers."""
    return [word[:_LONGEST_WORD] for word in storable(text).lower().split()[:_MOST_WORDS]]


def has_words(text: str, search: str) -> bool:
    """Whether the text contains every word of the search. For text that is not in the database."""
    return all(word in text.lower() for word in search_words(search))


def ids_with_words(reader: Reader, text: str) -> list[int]:
    """The targets that contain every word of the text."""
    words = [targets.c.search_text.contains(word, autoescape=True) for word in search_words(text)]
    query = select(targets.c.id).where(*words)
    return reader.remember(("with words", text), lambda: list(reader.connection.scalars(query)))


def ids_found_by(reader: Reader, text: str) -> list[int]:
    """The targets that contain every word of the text, and those that cover what it means."""
    return [*ids_with_words(reader, text), *meaning_of(reader, Filter(), text).targets]


def meaning_of(reader: Reader, filters: Filter, text: str, suite: str = "") -> Meaning:
    """Interpret any text. `suite` is the suite of a bare name."""
    key = ("meaning", filters.repos, text, suite)
    return reader.remember(key, lambda: _meaning(reader, reader.repos(filters), tidy(text), suite))


def _meaning(reader: Reader, repos: list[Repository], text: str, suite: str) -> Meaning:
    meaning = Meaning()
    is_named: dict[Selector, bool] = {}
    for repo in repos:
        index = TargetIndex(reader, repo)
        if (which_issues := _issues_meant(repo, text)) is not None:
            named = index.named_by(which_issues)
            meaning.targets += named.values()
            meaning.subjects += index.subjects(named)
            continue
        subjects = []
        is_understood = _is_understood(repo, text)
        for selector in selectors_in(repo, text, suite):
            own = _tests_meant(reader, index, selector)
            subjects += [subject for subject in own if subject not in subjects]
            if is_understood:
                is_named[selector] = bool(own) or is_named.get(selector, False)
        subjects = subjects or _jobs_meant(index, text)
        meaning.subjects += subjects
        for subject in subjects:
            meaning.targets += subject.covered_by
    meaning.targets = list(dict.fromkeys(meaning.targets))
    # Two repositories can read one name differently, and then one answer is enough.
    if not meaning.subjects or len(read_pasted(text)) > 1:
        meaning.unnamed = [selector for selector, named in is_named.items() if not named]
    return meaning


def tidy(text: str) -> str:
    """Remove colours, and the quotes and spaces around the text, but not around one part of it."""
    if len(text) > _LONGEST_TEXT:  # half of a name would be another name
        text = text[:_LONGEST_TEXT].rpartition(" ")[0] or text[:_LONGEST_TEXT]
    text = without_colours(storable(text)).strip().strip("`")
    for quote in "'\"":
        if quote not in text.strip(quote):
            text = text.strip(quote)
    return text.strip()


def issue_in(text: str) -> IssueNumber | None:
    """The issue that the whole text refers to, by number or by URL."""
    match = _ISSUE.fullmatch(text)
    if match is None:
        return None
    repo = match["short"] or match["long"]
    return IssueNumber(int(match["number"]), repo and repo.lower())


def job_in(repo: Repository, text: str) -> str:
    """The name of a job, if the text can be nothing else."""
    name = _without_prefix(repo.convention, text)
    return name if _JOB.fullmatch(name) else ""


def selectors_in(repo: Repository, text: str, suite: str = "") -> list[Selector]:
    """The tests that tidy text means. Text in no known form is taken as a bare name."""
    selectors = []
    for selector in _read(repo.convention, text):
        if suite and selector.is_one_test and not selector.test.classes:
            selectors.append(replace(selector, test=replace(selector.test, classes=(suite,))))
        else:
            selectors.append(selector)
    return selectors


def means_test(repo: Repository, text: str, test: TestIdentity) -> bool:
    """Whether the text means this test, which need not have an issue."""
    convention = repo.convention
    for selector in selectors_in(repo, tidy(text)):
        is_named = convention.covers(convention.identify(selector.test), test)
        if (is_named and selector.admits(test)) or _runs(selector, test):
            return True
    return False


@lru_cache(maxsize=32)  # reports ask about one search for each of their tests
def _read(convention: Convention, text: str) -> list[Selector]:
    name = _without_prefix(convention, text)
    selectors = read_pasted(name)
    if len(selectors) > _MOST_TESTS:
        raise UsageError(
            f"The text names {len(selectors):,} tests. Give at most {_MOST_TESTS} at a time."
        )
    if selectors:
        return selectors
    test = read_test(name, any_runner=not convention.is_strict)
    return [Selector(test.identity if test else TestIdentity.of(name))] if name else []


def _is_understood(repo: Repository, text: str) -> bool:
    """Whether the text clearly means tests. `read_test` also makes guesses, for titles."""
    name = _without_prefix(repo.convention, text)
    if read_pasted(name):
        return True
    test = read_test(name, any_runner=not repo.convention.is_strict)
    if test is None:
        return False
    if test.path:
        return True
    is_whole_text = bool(test.suite) or name.removesuffix("()") == test.name
    return is_whole_text and not re.search(r"\s|\.py", test.identity.name)


def _without_prefix(convention: Convention, text: str) -> str:
    prefixed = read_prefix(text, convention.rules)
    return prefixed.rest.strip() if prefixed else text


class TargetIndex:
    """Finds one repository's targets by identity, loading only those that are asked for."""

    def __init__(self, reader: Reader, repo: Repository) -> None:
        self.repo = repo
        self.convention = repo.convention
        self._reader = reader

    def where(self, condition: ColumnElement[bool]) -> dict[Identity, int]:
        """The id of each target that meets the condition."""
        query = select(targets.c.key, targets.c.id)
        rows = self._reader.rows(query.where(targets.c.repo_id == self.repo.id, condition))
        return {identity_of(row.key): row.id for row in rows}

    def all_tests(self) -> list[tuple[TestIdentity, str]]:
        """Every test among the targets, with the file that its issue gives."""

        def load() -> list[tuple[TestIdentity, str]]:
            query = select(targets.c.key, tests.c.file).join_from(targets, tests)
            rows = self._reader.rows(query.where(targets.c.repo_id == self.repo.id))
            found = [(identity_of(key), file) for key, file in rows]
            return [(test, file) for test, file in found if isinstance(test, TestIdentity)]

        return self._reader.remember(("all tests", self.repo.id), load)

    def named_by(self, which_issues: ColumnElement[bool]) -> dict[Identity, int]:
        """The targets that these issues have ever named."""
        named = select(spans.c.target_id).join(issues)
        named = named.where(issues.c.repo_id == self.repo.id, which_issues)
        return self.where(targets.c.id.in_(named))

    def namesakes(self, identities: Iterable[Identity]) -> dict[Identity, int]:
        """The targets that share a name with any of these, whatever their suite and file."""
        names = set()
        keys = set()
        for identity in identities:
            if isinstance(identity, TestIdentity):
                names.add(identity.full_name)
            else:
                keys.add(identity.key)
        namesakes = {}
        for chunk in bulk.chunks(names):
            namesakes.update(self.where(targets.c.name.in_(chunk)))
        for chunk in bulk.chunks(keys):
            namesakes.update(self.where(targets.c.key.in_(chunk)))
        return namesakes

    def subjects(self, identities: Iterable[Identity]) -> list[Subject]:
        """The tests and jobs among these that some target covers."""
        covering = {identity: self.convention.covering(identity) for identity in identities}
        stored = self.namesakes(set().union(*covering.values()))
        subjects = []
        for identity, candidates in covering.items():
            if ids := sorted(stored[target] for target in candidates if target in stored):
                subjects.append(Subject(self.repo.name, identity, ids))
        return subjects


def _issues_meant(repo: Repository, text: str) -> ColumnElement[bool] | None:
    """The condition on issues, if the text is an issue's number, its URL or a list's title."""
    if issue := issue_in(text):
        return (issues.c.number == issue.number) & (issue.repo in (None, repo.name))
    if parse(text, None, repo.rules).is_list:
        return issues.c.id.in_(select(revisions.c.issue_id).where(revisions.c.title == text))
    return None


def _tests_meant(reader: Reader, index: TargetIndex, selector: Selector) -> list[Subject]:
    """The tests that the selector can mean, and that some target covers."""
    convention = index.convention
    names = selector.names
    if selector.module and not convention.is_strict:
        files = {test.file for test, _ in index.all_tests() if selector.may_be_in(test.file)}
        names += [replace(selector.test, file=file) for file in files if file]

    meant = set()
    for asked in map(convention.identify, names):
        for target in index.namesakes(convention.covering(asked)):
            if isinstance(target, TestIdentity):
                # With no file or suite, a name means one test in each that is known.
                completed = _completed(asked, target)
                if convention.covers(target, completed) and selector.admits(completed):
                    meant.add(completed)
    if selector.is_command or not selector.is_one_test:
        meant.update(test for test, file in index.all_tests() if _runs(selector, test, file))

    subjects = index.subjects(sorted(meant))
    if selector.is_one_test and not selector.test.file and not convention.is_strict:
        subjects += _placed_by_results(reader, index, selector, subjects)
    return subjects


def _runs(selector: Selector, test: TestIdentity, file_in_issue: str = "") -> bool:
    """Whether the test is among the several that a command, a file or a class stands for."""
    if (selector.is_one_test and not selector.is_command) or not selector.contains(test):
        return False
    if test.file or not (selector.test.file or selector.module):
        return True
    # An issue's body gives the file relative to any folder, if it gives one at all. So it can
    # rule a test out, but a list of a file's tests that was made from it would be incomplete.
    if not (selector.test.name or selector.keywords):
        return False
    asked = re.split(r"[./]", selector.module or selector.test.file.removesuffix(".py"))[-1]
    return file_in_issue.rpartition("/")[2] in ("", f"{asked}.py")


def _placed_by_results(
    reader: Reader, index: TargetIndex, selector: Selector, known: list[Subject]
) -> list[Subject]:
    """Results say which file and class a name is in, and an issue may disable all of that."""
    stored = extent(reader, index.repo, None)
    if Kind.TEST not in stored.kinds:
        return []
    (ran,) = stored_results(reader, index.repo, stored.now).covered_by([selector.test]).values()
    found = {target for subject in known for target in subject.covered_by}
    subjects = index.subjects(test for test in ran if selector.admits(test))
    return [subject for subject in subjects if not found.issuperset(subject.covered_by)]


def _completed(asked: TestIdentity, target: TestIdentity) -> TestIdentity:
    """The test that was asked about, with its missing parts taken from the target."""
    if asked.file or not asked.name:
        return asked
    if not asked.classes or asked.classes == target.classes[-len(asked.classes) :]:
        return replace(asked, file=target.file, classes=target.classes)
    return replace(asked, file=target.file)


def _jobs_meant(index: TargetIndex, text: str) -> list[Subject]:
    name = _without_prefix(index.convention, text)
    job = read_job(name, Action.UNSTABLE, index.convention)
    if job is None:
        return []
    if subjects := index.subjects([job.identity]):
        return subjects

    # Actions shows a job's name without its workflow, so try each workflow that has its platform.
    meant: set[Identity] = set()
    for target in index.where(targets.c.kind == Kind.JOB):
        if isinstance(target, JobIdentity) and job.platform:
            whole = read_job(f"{target.workflow} / {name}", Action.UNSTABLE, index.convention)
            if whole and whole.platform == target.platform:
                meant.add(whole.identity)
    return index.subjects(sorted(meant, key=lambda identity: identity.key))
