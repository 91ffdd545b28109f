"""Finds what a person means by a name, and says whether CI skips it."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches

from sqlalchemy import select

from tracker.conventions import lists as ci
from tracker.conventions.platforms import ALL, KNOWN
from tracker.errors import NoDataError
from tracker.history.views import View
from tracker.parsing import Action, Kind, Test
from tracker.parsing.jobs import read_job
from tracker.parsing.tests import read_test
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Condition, Reader
from tracker.reports.state.detail import Detail, detail_of
from tracker.reports.state.targets import histories_with
from tracker.store.histories import History
from tracker.store.issues import load_numbers
from tracker.store.tables import issues, spans, targets
from tracker.text import storable

_ISSUE = re.compile(r"(?:#|https?://[^/]+/([^/]+/[^/]+)/issues/)?(\d{1,9})/?(?:#.*)?")


@dataclass(frozen=True, slots=True)
class SkipStatus:
    """Whether a test of this name and suite is skipped on one platform."""

    repo: str
    name: str
    suite: str
    platform: str
    skipped: bool
    issues: tuple[int, ...]
    skip: str | None  # a skip in source, whose conditions are not read


@dataclass(frozen=True, slots=True)
class Answer:
    as_of: datetime
    skipped: list[SkipStatus]
    targets: list[Detail]


def look_up(reader: Reader, where: Filter, text: str) -> Answer:
    """`text` is a name, a title, a pytest node id, or an issue's number or URL."""
    text, now = _without_prefix(reader, where, storable(text).strip()), reader.now(where)
    scope = where.unfiltered
    if issue := _ISSUE.fullmatch(text):
        scope = replace(scope, repos=(issue[1].lower(),)) if issue[1] else scope
        found, asked = _by_issue(reader, scope, int(issue[2])), None
    else:
        asked = read_test(text) or Test(text, "")
        asked = replace(asked, suite=where.suites[0]) if where.suites and not asked.suite else asked
        found = _covering(reader, scope, asked) or _by_job_name(reader, scope, text)
    details = [detail for history in found if (detail := detail_of(reader, scope, history))]
    if not details:
        raise NoDataError(_not_found(reader, scope, text, asked))
    details.sort(key=lambda detail: (detail.target.repo, detail.target.suite, detail.target.name))
    subjects = {
        (h.repo, asked.name if asked else h.stored_name, (asked and asked.suite) or h.suite)
        for h in found
        if h.kind is Kind.TEST
    }
    verdicts = [v for subject in sorted(subjects) for v in _verdicts(reader, where, *subject)]
    return Answer(now, verdicts, details)


def find_target(reader: Reader, where: Filter, name: str, suite: str) -> list[Detail]:
    """The target of this name and suite, in each repository that has it."""
    scope = replace(where.unfiltered, kind=where.kind)
    if where.kind is Kind.JOB:
        found = _by_job_name(reader, scope, storable(name))
    else:
        found = _find(reader, scope, targets.c.key == storable(Test(name, suite).key))
    return [detail for history in found if (detail := detail_of(reader, scope, history))]


def _without_prefix(reader: Reader, where: Filter, text: str) -> str:
    for prefix in {p for repo in reader.repos(where) for p in repo.rules.prefixes.values()}:
        text = text.removeprefix(f"{prefix} ")
    return text


def _find(reader: Reader, scope: Filter, condition: Condition) -> list[History]:
    return list(histories_with(reader, scope, condition))


def _by_issue(reader: Reader, scope: Filter, number: int) -> list[History]:
    return _find(
        reader, scope, spans.c.issue_id.in_(select(issues.c.id).where(issues.c.number == number))
    )


def _by_job_name(reader: Reader, scope: Filter, text: str) -> list[History]:
    job = read_job(text, Action.UNSTABLE)
    return _find(reader, scope, targets.c.key == job.key) if job else []


def _covering(reader: Reader, scope: Filter, test: Test) -> list[History]:
    """The targets whose issues would skip this test, by CI's own matching."""
    loose = {repo.name for repo in reader.repos(scope) if repo.rules.strict}
    return [
        history
        for history in _find(reader, scope.tests, targets.c.name.in_(ci.covering_names(test.name)))
        if (
            not test.suite or ci.covers_suite(history.suite, test.suite)
            if history.repo in loose
            else history.stored_name == test.name and test.suite in ("", history.suite)
        )
    ]


def _verdicts(reader: Reader, where: Filter, repo: str, name: str, suite: str) -> list[SkipStatus]:
    now = reader.now(where)
    found = _covering(reader, Filter(repos=(repo,)), Test(name, suite))
    found = [history for history in found if suite or not history.suite]
    holding = [span for h in found for span in h.spans if span.effective and span.holds(now)]
    holding = [span for span in holding if span.action is Action.DISABLED]
    skip = next((skip.place for h in found for skip in h.skips if skip.holds(now)), None)
    named = {span.platform for span in holding if span.platform not in (None, ALL)}
    verdicts = []
    for platform in where.platforms or sorted({*KNOWN, *filter(None, named)}):
        numbers = tuple(sorted({s.issue for s in View((platform,)).select(holding, Kind.TEST)}))
        verdicts.append(SkipStatus(repo, name, suite, platform, bool(numbers), numbers, skip))
    return verdicts


def _not_found(reader: Reader, scope: Filter, text: str, asked: Test | None) -> str:
    if asked is None:
        return _names_nothing(reader, scope, text)
    query = (
        select(targets.c.name).distinct().where(*reader.in_scope(scope, targets.c, targets.c.id))
    )
    names = sorted(reader.connection.scalars(query), key=len)
    wanted = asked.name[:300]
    near = get_close_matches(wanted, names, n=5, cutoff=0.75)
    near += [name for name in names if wanted.lower() in name.lower() and name not in near][:5]
    same = _find(reader, scope, targets.c.name == asked.name)
    near = [f"{h.name} ({h.suite})" for h in same] + [name for name in near if name != asked.name]
    hint = "".join(f"\n  {name}" for name in near[:8])
    return f"No issue names {text!r}, so none skips it." + (
        f" The nearest names are:{hint}" if hint else ""
    )


def _names_nothing(reader: Reader, scope: Filter, text: str) -> str:
    number = int(_ISSUE.sub(r"\2", text))
    for repo in reader.repos(scope):
        for issue in load_numbers(reader.connection, repo, [number]):
            return f"#{number} ({issue.title!r}) has named no test and no job, so it does nothing."
    return f"#{number} is not a tracked issue. Check the number, or run `flaky-tracker sync`."
