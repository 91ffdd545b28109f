"""What to do today: one short, ranked list that is drawn from triage and the audit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar
from urllib.parse import urlencode

from tracker.conventions.identity import identity_of
from tracker.conventions.markers import Operation
from tracker.conventions.rules import HIGH_PRIORITY
from tracker.filters import Filter
from tracker.history.state import NOT_RUNNING, Change
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence.actions import PlannedAction, act_command, plan
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.failures import (
    BrokenTest,
    OutageRow,
    filters_needing_an_issue,
)
from tracker.reports.evidence.public import public_name
from tracker.reports.evidence.triage import Triage, TriageRow, triage
from tracker.reports.findings.audit import CODES, Finding, Limits, audit, disabling_nothing
from tracker.reports.query import Query, What, select
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, ids_among, targets
from tracker.reports.trust import untrusted_issues
from tracker.text import one_line, plural, shorten
from tracker.times import DAY, WEEK

MOST_TODOS = 10
_LONGEST_NAME = 70

Row = TargetRow | TriageRow | PlannedAction | Candidate | BrokenTest | OutageRow | Finding
R = TypeVar("R", bound=Row)

# The findings that have an entry to themselves. All others are mistakes in an issue's text.
_OWN_ENTRY = ("not_stopping", "untrusted_author", "overdue_job", "overdue_test", "no_owner")


@dataclass(frozen=True, slots=True, kw_only=True)
class Todo:
    """One action, which may be for many tests or issues."""

    key: str  # the kind of action, such as "close"; no two entries of a list share one
    title: str
    reason: str  # one line
    owners: tuple[str, ...]  # the owner of most of its rows first
    issues: tuple[int, ...]
    command: str  # the `act` command that does it; empty if a person must
    url: str  # the issue or the run, if it is about only one
    page: str  # the dashboard's relative address for its rows
    rows: tuple[Row, ...] = field(default=(), metadata=INTERNAL, repr=False, compare=False)

    def is_example(self, name: str) -> bool:
        """Whether the reason is about the test with this name."""
        return self.reason.startswith(one_line(_example(name, "")).removesuffix("."))


def today(reader: Reader, filters: Filter, *, public: bool = False) -> list[Todo]:
    """At most ten actions. What hurts most is first.

    With `public`, the list has nothing that the site may not publish, and its entries have no rows.
    """
    return every_todo(reader, filters, public=public)[:MOST_TODOS]


def every_todo(reader: Reader, filters: Filter, *, public: bool = False) -> list[Todo]:
    """The whole ranking, of which `today` is the top."""
    filters = replace(filters, since=None)
    return reader.remember(
        ("today", filters, public), lambda: _Ranking(reader, filters, public=public).todos()
    )


def has_flaked_lately(reader: Reader, test: Candidate, now: datetime) -> bool:
    """A test that has not flaked for a week may have been fixed, so it should not lead a list."""
    return test.last_seen > now - reader.thresholds.test_window


class _Ranking:
    """Makes the entries. Each method gives one, or None if there is nothing of that kind to do."""

    def __init__(self, reader: Reader, filters: Filter, *, public: bool) -> None:
        self._reader = reader
        self._filters = filters
        self._public = public
        self._now = reader.now(filters)
        self._limits = Limits.of(reader.settings)
        self._report = triage(reader, filters)

    def todos(self) -> list[Todo]:
        reopen, new = self._disable(Operation.REOPEN), self._disable(Operation.OPEN)
        fading = [todo for todo in (reopen, new) if todo and not self._flaked_lately(todo.rows)]
        ranked = [
            # CI is red now, or an important test is not running.
            self._outage(),
            self._broken(),
            self._high_priority(),
            # Someone meant to disable a test, and it still runs.
            self._disables_nothing(),
            self._not_stopping(),
            # Flaky tests.
            None if reopen in fading else reopen,
            self._relapsed(),
            None if new in fading else new,
            # Tests that can come back.
            self._close(),
            self._update(),
            self._unskip(),
            # The backlog.
            *fading,
            self._cause(),
            self._broken_with_issue(),
            self._untrusted(),
            self._mistakes(),
            self._other_flakes(reopen, new),
            self._overdue(Kind.JOB, self._limits.job_days),
            self._overdue(Kind.TEST, self._limits.test_days),
            self._no_owner(),
        ]
        todos = [todo for todo in ranked if todo]
        return [replace(todo, rows=()) for todo in todos] if self._public else todos

    # Tests that fail

    def _outage(self) -> Todo | None:
        filters = self._filters
        # An outage has no owner, suite or name, so it is no answer to a filter on those.
        if filters_needing_an_issue(filters) or filters.suites or filters.search:
            return None
        rows = [outage for outage in self._report.outages if outage.end is None]
        if not rows:
            return None
        title = f"Fix the outage in {plural(len(rows), 'job')}"
        return self._todo("outage", title, f"{rows[0].evidence}.", rows)

    def _broken(self) -> Todo | None:
        rows = [test for test in self._report.broken if not test.issues]
        if not rows:
            return None
        title = f"Fix {plural(len(rows), 'broken test')}"
        return self._todo("broken", title, _example(rows[0].name, rows[0].evidence), rows)

    def _broken_with_issue(self) -> Todo | None:
        rows = self._shown([test for test in self._report.broken if test.issues])
        if not rows:
            return None
        title = f"Fix or delete {plural(len(rows), 'broken test')} with an issue"
        reason = "A test that fails in every run will not come back by itself."
        return self._todo("still_broken", title, reason, rows)

    def _disable(self, operation: Operation) -> Todo | None:
        candidates = {(test.repo, test.key): test for test in reversed(self._report.candidates)}
        if not candidates:
            return None
        # Opens and reopens share the limit of a pass, so each command has a plan of its own.
        actions = plan(self._reader, self._filters, [operation])
        rows = [candidates[action.repo, action.edit.key] for action in actions]
        if not rows:
            return None
        rows.sort(key=lambda test: not has_flaked_lately(self._reader, test, self._now))
        tests = "a flaky test" if len(rows) == 1 else "flaky tests"
        title = f"{operation.capitalize()} {plural(len(rows), 'issue')} for {tests}"
        return self._todo(str(operation), title, self._costliest(rows), rows, operation)

    def _other_flakes(self, *planned: Todo | None) -> Todo | None:
        """Those that flaked in only one run, do not fit in this pass, or need a person."""
        handled = [row for todo in planned if todo for row in todo.rows]
        rows = [test for test in self._report.candidates if test not in handled]
        if not rows:
            return None
        title = f"Look into {plural(len(rows), 'more flaky test' if handled else 'flaky test')}"
        return self._todo("flaky", title, self._costliest(rows), rows)

    def _costliest(self, rows: Sequence[Candidate]) -> str:
        test = (self._flaked_lately(rows) or rows)[0]
        return _example(test.name, test.evidence)

    def _flaked_lately(self, rows: Sequence[Row]) -> list[Candidate]:
        tests = [row for row in rows if isinstance(row, Candidate)]
        return [test for test in tests if has_flaked_lately(self._reader, test, self._now)]

    # Tests that are not running

    def _high_priority(self) -> Todo | None:
        labelled = replace(self._filters.unfiltered, labels=(HIGH_PRIORITY,))
        rows = self._not_running_among(Query(labelled, What.NOT_RUNNING))
        if not rows:
            return None
        rows.sort(key=lambda row: -(row.disabled_days or 0))
        days = int(rows[0].disabled_days or 0)
        length = plural(days, "day") if days else "less than a day"
        reason = _example(rows[0].name, f"has been disabled for {length}")
        if ready := sum(row.verdict is Verdict.READY for row in rows):
            subject = f"{ready:,} of the {len(rows):,}" if len(rows) > 1 else "It"
            reason += f" {subject} can be re-enabled now."
        title = f"Bring back {plural(len(rows), 'disabled high-priority test')}"
        return self._todo("high_priority", title, reason, rows)

    def _relapsed(self) -> Todo | None:
        disables = Query(self._filters.tests, What.DISABLED, start=self._now - WEEK)
        rows = self._not_running_among(disables.in_group("change", Change.AGAIN))
        if not rows:
            return None
        rows.sort(key=lambda row: -row.episodes)
        title = f"Look into {plural(len(rows), 'test')} disabled again in the last 7 days"
        reason = _example(rows[0].name, f"has now been disabled {rows[0].episodes:,} times")
        return self._todo("relapsed", title, reason, rows)

    def _not_running_among(self, query: Query) -> list[TargetRow]:
        """Those of a query's tests that match the filter and are not running."""
        ids = set(select(self._reader, query).targets.tolist())
        ids &= ids_among(self._reader, self._filters, NOT_RUNNING)
        # A row is slow to make, so all filters share them.
        everything = self._filters.unfiltered
        known: dict[int, TargetRow] = self._reader.remember(("today's tests", everything), dict)
        if new := frozenset(ids - known.keys()):
            rows = targets(self._reader, Query(everything, What.NOT_RUNNING, among=new))
            known.update((row.id, row) for row in rows)
        return self._shown(sorted((known[each] for each in ids), key=lambda row: row.name))

    def _close(self) -> Todo | None:
        rows = [each for each in self._report.actions if each.action is Operation.CLOSE]
        title = f"Close {plural(len(rows), 'ready issue')}"
        ready = {(action.repo, action.edit.key) for action in rows}
        kinds = Counter(identity_of(key).kind for _, key in ready)
        counts = " and ".join(plural(kinds[kind], kind) for kind in Kind if kinds[kind])
        reason = f"{counts} passed often enough."
        if lines := sum(action.edit.is_list for action in rows):
            title += " or line" if len(rows) == 1 else " and lines"
            reason += f" For {lines:,}, only a line is removed from an issue's list of tests."
        return self._todo("close", title, _only_reason(rows) or reason, rows, Operation.CLOSE)

    def _update(self) -> Todo | None:
        rows = [each for each in self._report.actions if each.action is Operation.UPDATE]
        title = f"Update the platforms of {plural(len(rows), 'issue')}"
        reason = "Their tests now pass on a listed platform, or flake on another one."
        return self._todo("update", title, _only_reason(rows) or reason, rows, Operation.UPDATE)

    def _unskip(self) -> Todo | None:
        rows = self._shown([test for test in self._report.ready if test.skip])
        if not rows:
            return None
        title = f"Remove the skip in source from {plural(len(rows), 'ready test')}"
        return self._todo("unskip", title, _example(rows[0].name, rows[0].evidence), rows)

    def _cause(self) -> Todo | None:
        for cause in self._report.causes:
            # An error can come from the text of any of the group's issues.
            if self._shown(cause.tests) == cause.tests:
                error = cause.public_error if self._public else cause.error
                title = f"Fix the error that {plural(len(cause.tests), 'disabled test')} share"
                reason = f"They all fail with '{shorten(error, 2 * _LONGEST_NAME)}'."
                return self._todo("cause", title, reason, cause.tests)
        return None

    # Issues. Anyone can open one, so these entries never quote an issue's text.

    def _disables_nothing(self) -> Todo | None:
        rows = disabling_nothing(self._findings)
        verb = "disables" if len(rows) == 1 else "disable"
        title = f"Correct {plural(len(rows), 'issue')} that {verb} nothing"
        reason = "CI does not understand the title or the list, so nothing is skipped."
        return self._todo("disables_nothing", title, reason, rows)

    def _not_stopping(self) -> Todo | None:
        rows = self._found("not_stopping")
        title = f"Widen {plural(len(rows), 'issue')} whose test still fails in CI"
        reason = "The bot saw the test fail while the issue was open."
        return self._todo("not_stopping", title, reason, rows)

    def _untrusted(self) -> Todo | None:
        rows = self._found("untrusted_author")
        title = f"Review {plural(len(rows), 'issue')} that the pytest plugin ignores"
        reason = "The author is not trusted, so the test still runs and can fail."
        return self._todo("untrusted", title, reason, rows)

    def _mistakes(self) -> Todo | None:
        rows = self._found(*(code for code in CODES if code not in _OWN_ENTRY))
        counts = Counter(finding.code for finding in rows).most_common(2)
        reason = " ".join(f"{CODES[code]}: {count:,}." for code, count in counts)
        title = f"Correct {plural(len(_issues_of(rows)), 'issue')} with a mistake"
        return self._todo("mistakes", title, reason, rows)

    def _overdue(self, kind: Kind, days: int) -> Todo | None:
        rows = self._found(f"overdue_{kind}")
        state = "disabled or unstable" if kind is Kind.JOB else "disabled"
        title = f"Resolve {plural(len(rows), f'overdue {kind} issue')}"
        reason = f"Fix or delete a {kind} that has been {state} for over {plural(days, 'day')}."
        return self._todo(f"overdue_{kind}", title, reason, rows)

    def _no_owner(self) -> Todo | None:
        rows = self._found("no_owner")
        title = f"Give {plural(len(rows), 'issue')} an owner"
        reason = "An issue with no owner label is in no owner's digest."
        return self._todo("no_owner", title, reason, rows)

    @cached_property
    def _findings(self) -> list[Finding]:
        return self._shown(audit(self._reader, self._filters, self._limits))

    def _found(self, *codes: str) -> list[Finding]:
        """The findings of these kinds, except on issues that already have other advice."""
        closing = [each for each in self._report.actions if each.action is Operation.CLOSE]
        closed = _issues_of([action for action in closing if not action.edit.is_list])
        return [
            finding
            for finding in self._findings
            if finding.code in codes
            and not finding.disables_nothing
            and (finding.repo, finding.issue) not in closed
        ]

    # What all entries share

    def _shown(self, rows: Sequence[R]) -> list[R]:
        """The rows, but for the public without those that an untrusted user's issue is behind."""
        if not self._public:
            return list(rows)
        return [row for row in rows if self._untrusted_issues.isdisjoint(_issues_of([row]))]

    @cached_property
    def _untrusted_issues(self) -> set[tuple[str, int]]:
        repos = self._reader.repos(self._filters)
        return {
            (repo.name, each) for repo in repos for each in untrusted_issues(self._reader, repo)
        }

    def _command(self, operation: Operation) -> str:
        # `act` works on the latest data, so it would not do what an older list says.
        if self._reader.now(self._filters.at(None)) - self._now > DAY:
            return ""
        is_demo = any(repo.sample for repo in self._reader.repos(self._filters))
        return act_command(self._filters, operation, demo=is_demo)

    def _todo(
        self,
        key: str,
        title: str,
        reason: str,
        rows: Sequence[Row],
        operation: Operation | None = None,
    ) -> Todo | None:
        if not rows:
            return None
        issues = _issues_of(rows)
        owners = Counter(owner for row in rows for owner in _owners_of(row))
        # The page always shows today's advice, so its address has no dates.
        parameters = self._filters.between(None, None).parameters() | {"todo": [key]}
        return Todo(
            key=key,
            title=title,
            reason=one_line(reason),
            owners=tuple(sorted(owners, key=lambda owner: (-owners[owner], owner))),
            issues=tuple(number for _, number in issues),
            command=self._command(operation) if operation else "",
            url=_only_url(rows, issues),
            page=f"triage?{urlencode(parameters, doseq=True)}",
            rows=tuple(rows),
        )


def _example(name: str, what: str) -> str:
    """A sentence about one test of an entry. A URL in its parameters or job may hold a secret."""
    return f"{shorten(public_name(name), _LONGEST_NAME)} {public_name(what)}."


def _only_reason(actions: Sequence[PlannedAction]) -> str:
    return actions[0].reason if len(actions) == 1 else ""


def _issues_of(rows: Sequence[Row]) -> dict[tuple[str, int], str]:
    """The URL of each issue that the rows are about, by its repository and number."""
    urls = {}
    for row in rows:
        match row:
            case Finding(issue=int(number)) | PlannedAction(issue=int(number)):
                urls[row.repo, number] = row.url
            case Candidate(reopen=int(number)):
                urls[row.repo, number] = row.url
            case TargetRow() | TriageRow() | BrokenTest():
                for number, url in zip(row.issues, row.urls, strict=True):
                    urls[row.repo, number] = url
    return urls


def _owners_of(row: Row) -> tuple[str, ...]:
    return () if isinstance(row, OutageRow) else row.owners


def _only_url(rows: Sequence[Row], issues: dict[tuple[str, int], str]) -> str:
    """The one issue that the rows are about, or else the one run in which they failed."""
    runs = [row.url for row in rows if isinstance(row, BrokenTest | OutageRow)]
    runs += [row.run_url for row in rows if isinstance(row, Candidate)]
    urls = set(issues.values() or runs)
    return urls.pop() if len(urls) == 1 else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Advice(Triage):
    """The answer of `triage` and of its API route: the lists, and today's actions."""

    today: list[Todo]


def advice(reader: Reader, filters: Filter) -> Advice:
    report = triage(reader, filters)
    lists = {each.name: getattr(report, each.name) for each in fields(report)}
    return Advice(**lists, today=today(reader, filters))
