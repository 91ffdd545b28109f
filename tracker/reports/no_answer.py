"""Why a search or `show` has no answer, and the names that may have been meant."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

from sqlalchemy import select

from tracker.conventions.identity import TestIdentity
from tracker.conventions.node_ids import write_node_id
from tracker.filters import Filter
from tracker.parsing.pasted import Selector
from tracker.reports import search
from tracker.reports.reader import Reader
from tracker.reports.search import IssueNumber, Meaning, TargetIndex
from tracker.store.issues import load_numbers
from tracker.store.tables import Repository, targets
from tracker.text import shorten
from tracker.times import readable

_MOST_SUGGESTIONS = 8
_LONGEST_QUOTE = 120


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """Why some text has no answer, and the names that may have been meant."""

    reason: str
    nearest: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.nearest:
            return self.reason
        return "\n  ".join([f"{self.reason} The nearest names are:", *self.nearest])


def why_nothing(reader: Reader, filters: Filter, text: str, meaning: Meaning) -> NoAnswer:
    """Say that no issue skips a test only if the text names exactly that test."""
    text = search.tidy(text)
    repos = reader.repos(filters)
    quoted = repr(shorten(text, _LONGEST_QUOTE))
    if meaning.subjects and not meaning.unnamed:
        return NoAnswer(f"No issue had named {quoted} by {readable(reader.now(filters))}.")
    if issue := search.issue_in(text):
        return NoAnswer(_why_issue_names_nothing(reader, filters, issue))

    if meaning.unnamed:
        needs_file = any(_has_whole_files_or_classes(reader, repo) for repo in repos)
        reasons = [_why_unnamed(each, needs_file=needs_file) for each in meaning.unnamed]
        reason = " ".join(dict.fromkeys(reasons))
        names = [name.full_name for selector in meaning.unnamed for name in selector.names]
        tests = [name for name in names if not name.endswith(".py")]
        return NoAnswer(reason, _nearest(reader, repos, tests[0]) if tests else ())
    if job := search.job_in(repos[0], text):
        return NoAnswer(f"No issue names the job {job!r}.", _nearest(reader, repos, job))
    reason = (
        f"The search did not understand {quoted}. Give a test's name or node id, a line of a log "
        "that names the test, a command that runs it, a job or an issue."
    )
    return NoAnswer(reason, _nearest(reader, repos, text))


def _has_whole_files_or_classes(reader: Reader, repo: Repository) -> bool:
    if repo.convention.is_strict:
        return False
    tests = TargetIndex(reader, repo).all_tests()
    return any(not test.name or test.name[0].isupper() for test, _ in tests)


def _why_unnamed(selector: Selector, *, needs_file: bool) -> str:
    test = selector.test
    if not selector.is_one_test:
        return (
            "This text can mean several tests, and the search cannot tell whether CI skips them. "
            "Give the whole name of one."
        )
    name = _spelled(test)
    if needs_file and not test.file and not selector.module:
        return (
            f"No issue names {name}. An issue for its whole file or class could still skip it, "
            "so give its node id to be sure."
        )
    return f"No issue names {name}, so no issue skips it."


def _spelled(test: TestIdentity) -> str:
    """The test in a form that can be searched for."""
    if test.file and test.name:
        return write_node_id(test)
    return f"{test.full_name} ({test.suite})" if test.suite else test.full_name


def _why_issue_names_nothing(reader: Reader, filters: Filter, asked: IssueNumber) -> str:
    if asked.repo:
        filters = replace(filters, repos=(asked.repo,))
    number = asked.number
    for repo in reader.repos(filters):
        for issue in load_numbers(reader.connection, repo, [number]):
            return f"#{number} ({issue.title!r}) has named no test and no job, so it does nothing."
    return f"#{number} is not a tracked issue. Check the number, or run `flaky-tracker sync`."


def _nearest(reader: Reader, repos: list[Repository], wanted: str) -> tuple[str, ...]:
    """Suggestions: the same name in other suites, similar names, then names that contain it."""
    query = select(targets.c.name).distinct().where(targets.c.repo_id.in_([r.id for r in repos]))
    names = sorted(set(reader.connection.scalars(query)) - {wanted}, key=len)

    namesakes = []
    for repo in repos:
        stored = TargetIndex(reader, repo).where(targets.c.name == wanted)
        namesakes += [_spelled(test) for test in stored if isinstance(test, TestIdentity)]
    similar = get_close_matches(wanted[:300], names, n=5, cutoff=0.75)
    holding = [name for name in names if wanted.lower() in name.lower()]
    return tuple(dict.fromkeys(namesakes + similar + holding))[:_MOST_SUGGESTIONS]
