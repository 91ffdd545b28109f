"""`show`: CI's answer for a name, with the history of every target that bears on it."""

from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches

from sqlalchemy import select

from tracker.conventions.identity import Identity, TestIdentity
from tracker.errors import NoDataError
from tracker.parsing import Action, Kind
from tracker.parsing.titles import read_job
from tracker.reports.evidence.days import PlatformResults, results_by_day
from tracker.reports.query import search
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.query.search import IssueReference, Subject, TargetIndex
from tracker.reports.state.detail import Detail, details_of
from tracker.reports.state.skipped import SkipStatus, skip_statuses
from tracker.store.issues import load_numbers
from tracker.store.tables import suites, targets, tests
from tracker.text import storable

_MOST_SUGGESTIONS = 8


@dataclass(frozen=True, slots=True)
class Answer:
    """Where CI skips what was asked about, and the targets behind that."""

    as_of: datetime
    skipped: list[SkipStatus]
    targets: list[Detail]
    results: list[PlatformResults]


def look_up(reader: Reader, where: Filter, text: str) -> Answer:
    """`text` is a name in any form, a title, or an issue's number or URL."""
    suite = where.suites[0] if where.suites else ""
    meaning = search.meaning_of(reader, where, text, suite)
    answer = _answer(reader, where, meaning.targets, meaning.subjects)
    if not answer.targets:
        raise NoDataError(_why_nothing(reader, where, search.tidy(text)))
    return answer


def answer_search(reader: Reader, where: Filter) -> list[SkipStatus]:
    """CI's answer for the filter's search. Empty for words that name nothing as a whole."""
    if not where.search.strip():
        return []
    meaning = search.meaning_of(reader, where, where.search)
    return skip_statuses(reader, where, meaning.subjects)


def find_target(reader: Reader, where: Filter, name: str, suite: str) -> Answer:
    """The targets of exactly this name and suite, and CI's answer for them on every platform."""
    where = replace(where.unfiltered, kind=where.kind)
    ids: list[int] = []
    subjects = []
    for repo in reader.repos(where):
        index = TargetIndex(reader, repo)
        stored = _stored_as(index, where.kind, storable(name), storable(suite))
        ids += stored.values()
        subjects += index.subjects(stored)
    if not ids:  # another target may still cover it
        subjects = search.meaning_of(reader, where, name, suite).subjects
    return _answer(reader, where, ids, subjects)


def _answer(reader: Reader, where: Filter, ids: list[int], subjects: list[Subject]) -> Answer:
    histories = reader.histories(ids)
    return Answer(
        as_of=reader.now(where),
        skipped=skip_statuses(reader, where, subjects),
        targets=details_of(reader, where, histories),
        results=results_by_day(reader, where, histories),
    )


def _stored_as(index: TargetIndex, kind: Kind | None, name: str, suite: str) -> dict[Identity, int]:
    if kind is Kind.JOB:
        job = read_job(name, Action.UNSTABLE, index.convention)
        return index.namesakes([job.identity]) if job else {}
    in_suite = select(tests.c.target_id).join(suites).where(suites.c.name == suite)
    return index.where((targets.c.name == name) & targets.c.id.in_(in_suite))


def _why_nothing(reader: Reader, where: Filter, text: str) -> str:
    if issue := search.issue_in(text):
        return _why_issue_names_nothing(reader, where, issue)
    message = f"No issue names {text!r}, so none skips it."
    if suggestions := _nearest(reader, where, text):
        message += " The nearest names are:"
        message += "".join(f"\n  {name}" for name in suggestions[:_MOST_SUGGESTIONS])
    return message


def _why_issue_names_nothing(reader: Reader, where: Filter, asked: IssueReference) -> str:
    if asked.repo:
        where = replace(where, repos=(asked.repo,))
    number = asked.number
    for repo in reader.repos(where):
        for issue in load_numbers(reader.connection, repo, [number]):
            return f"#{number} ({issue.title!r}) has named no test and no job, so it does nothing."
    return f"#{number} is not a tracked issue. Check the number, or run `flaky-tracker sync`."


def _nearest(reader: Reader, where: Filter, text: str) -> list[str]:
    """The same name in other suites, then similar names, then names that hold it."""
    repos = reader.repos(where)
    wanted = search.named_test(repos[0], text).full_name
    query = select(targets.c.name).distinct().where(targets.c.repo_id.in_([r.id for r in repos]))
    names = sorted(set(reader.connection.scalars(query)) - {wanted}, key=len)

    namesakes = []
    for repo in repos:
        for identity in TargetIndex(reader, repo).where(targets.c.name == wanted):
            if isinstance(identity, TestIdentity):
                namesakes.append(f"{wanted} ({identity.suite or identity.file or 'no suite'})")
    similar = get_close_matches(wanted[:300], names, n=5, cutoff=0.75)
    holding = [name for name in names if wanted.lower() in name.lower()]
    return list(dict.fromkeys(namesakes + similar + holding))
