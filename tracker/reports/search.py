"""Interprets text that a user typed or pasted: an issue, or the name of a test or a job.

`show`, `--search` and the search box all use this module, so they give the same answer.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from sqlalchemy import ColumnElement, select

from tracker.conventions.identity import Identity, JobIdentity, TestIdentity, identity_of
from tracker.filters import Filter
from tracker.parsing import Action, Kind, parse
from tracker.parsing.titles import read_job, read_prefix, read_test
from tracker.reports.reader import Reader
from tracker.store import bulk
from tracker.store.tables import Repository, issues, revisions, spans, targets
from tracker.text import storable

_ISSUE = re.compile(
    r"(?:#|(?P<short>[\w.-]+/[\w.-]+)#|(?:https?://)?[^/\s]+/(?P<long>[^/]+/[^/]+)/issues/)?"
    r"(?P<number>[0-9]{1,9})/?(?:[?#].*)?"
)
_LONGEST_TEXT = 1000
_MOST_WORDS = 20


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


def search_words(text: str) -> list[str]:
    """The words that must all be in a target's name, suite, file or issue numbers."""
    return [word[:_LONGEST_TEXT] for word in storable(text).lower().split()[:_MOST_WORDS]]


def has_words(text: str, search: str) -> bool:
    """Whether the text contains every word of the search. For text that is not in the database."""
    return all(word in text.lower() for word in search_words(search))


def ids_found_by(reader: Reader, text: str) -> list[int]:
    """The targets that contain every word of the text, and those that cover a test of that name."""

    def find() -> list[int]:
        words = search_words(text)
        with_words = [targets.c.search_text.contains(word, autoescape=True) for word in words]
        ids = reader.connection.scalars(select(targets.c.id).where(*with_words))
        return [*ids, *meaning_of(reader, Filter(), text).targets]

    return reader.remember(("found by", text), find)


def meaning_of(reader: Reader, filters: Filter, text: str, suite: str = "") -> Meaning:
    """Interpret a name in any form, a title or an issue. `suite` is the suite of a bare name."""
    text = tidy(text)
    meaning = Meaning()
    for repo in reader.repos(filters):
        index = TargetIndex(reader, repo)
        if (which_issues := _issues_meant(repo, text)) is not None:
            named = index.named_by(which_issues)
            meaning.targets += named.values()
            meaning.subjects += index.subjects(named)
            continue
        subjects = _tests_meant(index, text, suite) or _jobs_meant(index, text)
        meaning.subjects += subjects
        for subject in subjects:
            meaning.targets += subject.covered_by
    meaning.targets = list(dict.fromkeys(meaning.targets))
    return meaning


def tidy(text: str) -> str:
    """Remove the quotes and spaces around pasted text, but not the quotes around one part of it."""
    text = storable(text[:_LONGEST_TEXT]).strip().strip("`'")
    unquoted = text.strip('"')
    return (text if '"' in unquoted else unquoted).strip()


def issue_in(text: str) -> IssueNumber | None:
    """The issue that the whole text refers to, by number or by URL."""
    match = _ISSUE.fullmatch(text)
    if match is None:
        return None
    repo = match["short"] or match["long"]
    return IssueNumber(int(match["number"]), repo and repo.lower())


def without_prefix(repo: Repository, text: str) -> str:
    prefixed = read_prefix(text, repo.rules)
    return prefixed.rest.strip() if prefixed else text


def named_test(repo: Repository, text: str, suite: str = "") -> TestIdentity:
    """The test that the text names. Text in no known format is taken as a bare name."""
    name = without_prefix(repo, text)
    test = read_test(name, any_runner=not repo.convention.is_strict)
    identity = test.identity if test else TestIdentity.of(name)
    if suite and not identity.classes:
        identity = replace(identity, classes=(suite,))
    return repo.convention.identify(identity)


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


def _tests_meant(index: TargetIndex, text: str, suite: str) -> list[Subject]:
    """The tests that a name can mean. With no file or suite, it means one in each known suite."""
    convention = index.convention
    asked = named_test(index.repo, text, suite)
    meant = set()
    for target in index.namesakes(convention.covering(asked)):
        if isinstance(target, TestIdentity):
            completed = _completed(asked, target)
            if convention.covers(target, completed):
                meant.add(completed)
    return index.subjects(sorted(meant))


def _completed(asked: TestIdentity, target: TestIdentity) -> TestIdentity:
    """The test that was asked about, with its missing parts taken from the target."""
    if asked.file or not asked.name:
        return asked
    if not asked.classes or asked.classes == target.classes[-len(asked.classes) :]:
        return replace(asked, file=target.file, classes=target.classes)
    return replace(asked, file=target.file)


def _jobs_meant(index: TargetIndex, text: str) -> list[Subject]:
    name = without_prefix(index.repo, text)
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
