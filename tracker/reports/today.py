"""What to do today: one short, ranked list that is drawn from triage and the audit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TypeVar
from urllib.parse import urlencode

from tracker.conventions.rules import HIGH_PRIORITY
from tracker.filters import Filter
from tracker.history.state import Change
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.failures import (
    BrokenTest,
    OutageRow,
    by_run,
    filters_needing_an_issue,
)
from tracker.reports.evidence.public import public_name
from tracker.reports.evidence.triage import Triage, TriageRow, triage
from tracker.reports.findings.audit import CODES, Finding, Limits, audit, disabling_nothing
from tracker.reports.query import Query, What, select
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, targets
from tracker.reports.trust import untrusted_issues
from tracker.text import one_line, plural, shorten
from tracker.times import WEEK

MOST_TODOS = 10
_LONGEST_NAME = 70

Row = TargetRow | TriageRow | Candidate | BrokenTest | OutageRow | Finding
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


def remembered_triage(reader: Reader, filters: Filter) -> Triage:
    """The triage report that the list is drawn from. Callers share it, and must not change it."""
    filters = replace(filters, since=None)
    return reader.remember(("triage", filters), lambda: triage(reader, filters))


class _Ranking:
    """Makes the entries. Each method gives one, or None if there is nothing of that kind to do."""

    def __init__(self, reader: Reader, filters: Filter, *, public: bool) -> None:
        self._reader = reader
        self._filters = filters
        self._public = public
        self._now = reader.now(filters)
        self._limits = Limits.of(reader.settings)
        self._report = remembered_triage(reader, filters)

    def todos(self) -> list[Todo]:
        ranked = [
            # CI is red now, or an important test is not running.
            self._outage(),
            self._broken(),
            self._high_priority(),
            # Someone meant to disable a test, and it still runs.
            self._disables_nothing(),
            self._not_stopping(),
            # Flaky tests.
            self._reopen(),
            self._relapsed(),
            self._open(),
            # Tests that can come back.
            self._close(),
            self._narrow(),
            # The backlog.
            self._cause(),
            self._broken_with_issue(),
            self._untrusted(),
            self._mistakes(),
            self._overdue(Kind.JOB, self._limits.job_days),
            self._overdue(Kind.TEST, self._limits.test_days),
            self._no_owner(),
        ]
        return [todo for todo in ranked if todo]

    # Tests that fail

    def _outage(self) -> Todo | None:
        filters = self._filters
        # An outage has no owner, suite or name, so it is no answer to a filter on those.
        if filters_needing_an_issue(filters) or filters.suites or filters.search:
            return None
        rows = [outage for outage in self._report.outages if outage.end is None]
        if not rows:
            return None
        latest = by_run(rows)[0][0]
        title = f"Fix the outage in {plural(len(rows), 'job')}"
        return self._todo("outage", title, f"{latest.evidence}.", rows)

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

    def _reopen(self) -> Todo | None:
        rows = [test for test in self._report.candidates if test.reopen]
        if not rows:
            return None
        title = f"Reopen {plural(len(rows), 'issue')}"
        return self._todo("reopen", title, self._costliest(rows), rows)

    def _open(self) -> Todo | None:
        rows = [test for test in self._report.candidates if not test.reopen]
        if not rows:
            return None
        title = f"Open an issue for {plural(len(rows), 'flaky test')}"
        return self._todo("open", title, self._costliest(rows), rows)

    def _costliest(self, rows: Sequence[Candidate]) -> str:
        """A test that has not failed this week may have been fixed, so it is a poor example."""
        this_week = self._now - self._reader.thresholds.test_window
        test = next((test for test in rows if test.last_seen > this_week), rows[0])
        return _example(test.name, test.evidence)

    # Tests that are not running

    def _high_priority(self) -> Todo | None:
        labelled = replace(self._filters.unfiltered, labels=(HIGH_PRIORITY,))
        rows = self._not_running_among(Query(labelled, What.NOT_RUNNING))
        if not rows:
            return None
        rows.sort(key=lambda row: -(row.disabled_days or 0))
        days = plural(int(rows[0].disabled_days or 0), "day")
        reason = _example(rows[0].name, f"has been disabled for {days}")
        if ready := sum(row.verdict is Verdict.READY for row in rows):
            reason += f" {ready:,} of {len(rows):,} can be re-enabled now."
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
        ids = frozenset(select(self._reader, query).targets.tolist())
        if not ids or self._filters.kind is Kind.JOB:
            return []
        chosen = Query(self._filters, What.NOT_RUNNING, among=ids)
        return self._shown(targets(self._reader, chosen))

    def _close(self) -> Todo | None:
        rows = self._shown(self._report.ready)
        if not rows:
            return None
        title = f"Close {plural(len(_issues_of(rows)), 'ready issue')}"
        reason = "What they disable has passed often enough to be re-enabled."
        return self._todo("close", title, reason, rows)

    def _narrow(self) -> Todo | None:
        rows = self._shown(self._report.narrow)
        if not rows:
            return None
        title = f"Update the platforms of {plural(len(rows), 'test')}"
        reason = "They now fail on only some of the platforms where they are disabled."
        return self._todo("update", title, reason, rows)

    def _cause(self) -> Todo | None:
        for cause in self._report.causes:
            # An error can come from the text of any of the group's issues.
            if self._shown(cause.tests) == cause.tests:
                error = cause.public_error if self._public else cause.error
                title = f"Fix the error that {plural(len(cause.tests), 'disabled test')} share"
                reason = f"They all fail with {shorten(error, 2 * _LONGEST_NAME)}"
                return self._todo("cause", title, reason, cause.tests)
        return None

    # Issues. Anyone can open one, so these entries never quote an issue's text.

    def _disables_nothing(self) -> Todo | None:
        rows = disabling_nothing(self._findings)
        verb = "disables" if len(rows) == 1 else "disable"
        title = f"Correct {plural(len(rows), 'issue')} that {verb} nothing"
        reason = "CI cannot read the title or the list, so the test still runs and can fail."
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
        ready = _issues_of(self._report.ready)
        return [
            finding
            for finding in self._findings
            if finding.code in codes
            and not finding.disables_nothing
            and (finding.repo, finding.issue) not in ready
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

    def _todo(
        self, key: str, title: str, reason: str, rows: Sequence[Row], *, command: str = ""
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
            command=command,
            url=_only_url(rows, issues),
            page=f"triage?{urlencode(parameters, doseq=True)}",
            rows=() if self._public else tuple(rows),
        )


def _example(name: str, what: str) -> str:
    """A sentence about one test of an entry. A URL in its parameters or job may hold a secret."""
    return f"{shorten(public_name(name), _LONGEST_NAME)} {public_name(what)}."


def _issues_of(rows: Sequence[Row]) -> dict[tuple[str, int], str]:
    """The URL of each issue that the rows are about, by its repository and number."""
    urls = {}
    for row in rows:
        match row:
            case Finding(issue=int(number)) | Candidate(reopen=int(number)):
                urls[row.repo, number] = row.url
            case TargetRow() | TriageRow() | BrokenTest():
                for number, url in zip(row.issues, row.urls, strict=True):
                    urls[row.repo, number] = url
    return urls


def _owners_of(row: Row) -> tuple[str, ...]:
    return () if isinstance(row, OutageRow | Candidate) else row.owners


def _only_url(rows: Sequence[Row], issues: dict[tuple[str, int], str]) -> str:
    """The one issue that the rows are about, or else the one run in which they began to fail."""
    runs = [row.url for row in rows if isinstance(row, BrokenTest | OutageRow)]
    urls = set(issues.values() or runs)
    return urls.pop() if len(urls) == 1 else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Advice(Triage):
    """The answer of `triage` and of its API route: the lists, and today's actions."""

    today: list[Todo]


def advice(reader: Reader, filters: Filter) -> Advice:
    report = remembered_triage(reader, filters)
    lists = {each.name: getattr(report, each.name) for each in fields(report)}
    return Advice(**lists, today=today(reader, filters))
