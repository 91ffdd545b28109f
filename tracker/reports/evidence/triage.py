"""Triage: what to do next about each test and job."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

from tracker.conventions.identity import TestIdentity
from tracker.conventions.markers import Operation
from tracker.filters import Filter
from tracker.history.state import NOT_RUNNING, WITH_VERDICT, Status
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Verdict
from tracker.parsing import Kind
from tracker.parsing.editing import platform_line
from tracker.records import INTERNAL
from tracker.reports.evidence.actions import PlannedAction, other_stops, plan, reviews, why_kept
from tracker.reports.evidence.candidates import Candidate, candidates
from tracker.reports.evidence.failures import BrokenTest, OutageRow, broken_tests, outages
from tracker.reports.evidence.public import public_error, public_name, public_test
from tracker.reports.evidence.results import Judgement, has_results, judgements
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, ids_among, standings, target_rows
from tracker.text import code_span


@dataclass(frozen=True, slots=True, kw_only=True)
class TriageRow:
    """A test or a job, and the action to take."""

    repo: str
    kind: Kind
    name: str
    suite: str
    issues: tuple[int, ...]
    urls: tuple[str, ...]
    owners: tuple[str, ...]
    verdict: Verdict | None
    evidence: str
    relapse_risk: float | None
    relapse_risk_explanation: str | None
    failure_rate: float | None
    red_runs: int | None
    disabled_days: float | None
    high_priority: bool
    skip: str | None  # where the source skips it
    action: str
    paste: str = ""  # the part of the action that the user should paste
    url: str = ""  # the run that the action refers to
    id: int = field(default=0, metadata=INTERNAL)

    @property
    def steps(self) -> str:
        """The action as a sentence, without its comment or its URL."""
        if self.action == self.paste:
            return f"Give the issue the line {code_span(self.paste)}."
        return self.action.removesuffix(self.url or f"Comment: {self.paste}").strip()


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    """One error behind several tests that are not running."""

    error: str
    public_error: str  # replaces `error` on the site and in the actions
    tests: list[TriageRow]
    owners: tuple[str, ...]
    action: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Triage:
    """The lists of the triage report."""

    as_of: datetime
    has_results: bool
    ready: list[TriageRow] = field(default_factory=list)
    narrow: list[TriageRow] = field(default_factory=list)
    widen: list[TriageRow] = field(default_factory=list)
    not_run: list[TriageRow] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    broken: list[BrokenTest] = field(default_factory=list)
    outages: list[OutageRow] = field(default_factory=list)
    actions: list[PlannedAction] = field(default_factory=list)  # what one pass of `act` would do


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """An entry of any of the lists, as a row of CSV."""

    list: str
    repo: str
    name: str
    suite: str
    issues: tuple[int, ...]
    action: str


def triage(reader: Reader, filters: Filter) -> Triage:
    """The report, which callers share and must not change.

    With no results it has only causes, from the errors that issues quote.
    """
    filters = replace(filters, since=None)
    return reader.remember(("triage", filters), lambda: _triage(reader, filters))


def _triage(reader: Reader, filters: Filter) -> Triage:
    everything = filters.unfiltered
    whole, by_error = reader.remember(
        ("advice", everything), lambda: _advice_on_issues(reader, everything)
    )
    ids = ids_among(reader, filters, WITH_VERDICT)

    def chosen(rows: list[TriageRow]) -> list[TriageRow]:
        return [row for row in rows if row.id in ids]

    shared = {error: chosen(tests) for error, tests in by_error.items() if error}
    largest_first = sorted(shared.items(), key=lambda item: (-len(item[1]), item[0]))
    return replace(
        whole,
        ready=chosen(whole.ready),
        narrow=chosen(whole.narrow),
        widen=chosen(whole.widen),
        not_run=chosen(whole.not_run),
        causes=[_cause(reader, error, tests) for error, tests in largest_first if len(tests) > 1],
        candidates=candidates(reader, filters),
        broken=broken_tests(reader, filters),
        outages=outages(reader, filters),
        actions=plan(reader, filters),
    )


def _advice_on_issues(
    reader: Reader, everything: Filter
) -> tuple[Triage, dict[str, list[TriageRow]]]:
    """The lists that verdicts fill, and the tests that are not running by their errors."""
    states = standings(reader, replace(everything, statuses=WITH_VERDICT))
    histories = {history.id: history for history, _ in states}
    judged = judgements(reader, everything, histories.values())
    report = Triage(as_of=reader.now(everything), has_results=has_results(reader, everything))
    by_target = defaultdict(list)
    for action in reviews(reader, everything):
        by_target[action.edit.target].append(action)

    by_error: dict[str, list[TriageRow]] = defaultdict(list)
    # A row is slow to make, and no list has a test that has neither a verdict nor an error.
    relevant = [each for each in states if each[0].id in judged or _quotes_an_error(each[0])]
    rows = target_rows(reader, everything, relevant)
    for row in sorted(rows, key=lambda row: (row.repo, row.suite, row.name, row.file)):
        history = histories[row.id]
        judgement = judged.get(row.id)
        if judgement:
            _add(reader, report, row, history, judgement, by_target[row.id])
        if row.kind is Kind.TEST and row.status in NOT_RUNNING:
            by_error[_error_of(row, history, judgement)].append(_row(row, action=""))

    report.ready.sort(key=lambda row: (row.relapse_risk is None, row.relapse_risk))
    return report, by_error


def steps(report: Triage) -> list[Step]:
    """All the lists as flat rows. A cause has a row for each of its tests."""
    lists: dict[str, list[TriageRow] | list[Candidate] | list[BrokenTest]] = {
        "ready": report.ready,
        "narrow": report.narrow,
        "widen": report.widen,
        "not_run": report.not_run,
        "causes": [test for cause in report.causes for test in cause.tests],
        "candidates": report.candidates,
        "broken": report.broken,
    }
    of_tests = [
        Step(
            list=name,
            repo=row.repo,
            name=row.name,
            suite=row.suite,
            issues=row.issues,
            action=row.action,
        )
        for name, rows in lists.items()
        for row in rows
    ]
    of_outages = [
        Step(list="outages", repo=row.repo, name=row.job, suite="", issues=(), action=row.evidence)
        for row in report.outages
    ]
    return of_tests + of_outages


def _add(
    reader: Reader,
    report: Triage,
    row: TargetRow,
    history: TargetHistory,
    judgement: Judgement,
    actions: list[PlannedAction],
) -> None:
    """Put the target in the lists that its verdict and the policy call for, if any."""
    if judgement.verdict is Verdict.READY:
        action, comment = _advice_for_ready(reader, row, history, actions, report.as_of)
        report.ready.append(_row(row, action=action, paste=comment))
    elif actions:
        is_wider = any(_adds_platforms(each) for each in actions)
        action, line = _advice_to_edit(row, history, actions)
        (report.widen if is_wider else report.narrow).append(_row(row, action=action, paste=line))
    if judgement.verdict is Verdict.NOT_RUN:
        where_last_seen, url = _last_seen(judgement)
        action = f"{where_last_seen} {url}".strip()
        report.not_run.append(_row(row, action=action, url=url))


def _adds_platforms(action: PlannedAction) -> bool:
    return bool(action.edit.before) and not set(action.edit.after) <= set(action.edit.before)


def _quotes_an_error(history: TargetHistory) -> bool:
    return any(issue.error_signature for issue in history.issues.values())


def _error_of(row: TargetRow, history: TargetHistory, judgement: Judgement | None) -> str:
    """The error of the test's latest failure, or else the error that its issue quotes."""
    if judgement and judgement.error:
        return judgement.error
    quoted = (history.issues[number].error_signature for number in reversed(row.issues))
    return next(filter(None, quoted), "")


def _cause(reader: Reader, error: str, tests: list[TriageRow]) -> Cause:
    """The action is pasted into an issue, so all untrusted text in it is written as inline code."""
    publish_errors = all(reader.publishes_errors(test.repo) for test in tests)
    public = public_error(error, publish_errors=publish_errors)
    owners = tuple(sorted({owner for test in tests for owner in test.owners}))

    lines = [f"{len(tests):,} tests are not running because of one error: {code_span(public)}"]
    for test in tests:
        name = f"{public_name(test.name)} ({public_name(test.suite) or 'no suite'})"
        issues = ", ".join(f"#{number}" for number in test.issues)
        lines.append(f"- {code_span(name)}: {issues}")
    lines.append(f"Owners: {', '.join(map(code_span, owners)) or 'none'}")

    shared = f"Fix the error that it shares with {len(tests) - 1:,} more: {code_span(public)}"
    return Cause(
        error=error,
        public_error=public,
        tests=[replace(test, action=shared) for test in tests],
        owners=owners,
        action="\n".join(lines),
    )


def _row(row: TargetRow, *, action: str, paste: str = "", url: str = "") -> TriageRow:
    return TriageRow(
        repo=row.repo,
        kind=row.kind,
        name=row.name,
        suite=row.suite,
        issues=row.issues,
        urls=row.urls,
        owners=row.owners,
        verdict=row.verdict,
        evidence=row.verdict_evidence or "",
        relapse_risk=row.relapse_risk,
        relapse_risk_explanation=row.relapse_risk_explanation,
        failure_rate=row.failure_rate,
        red_runs=row.red_runs,
        disabled_days=row.disabled_days,
        high_priority=row.high_priority,
        skip=row.skip,
        action=action,
        paste=paste,
        url=url,
        id=row.id,
    )


# The text of the actions


def _advice_for_ready(
    reader: Reader,
    row: TargetRow,
    history: TargetHistory,
    actions: list[PlannedAction],
    now: datetime,
) -> tuple[str, str]:
    """The steps that re-enable a test or a job, and the comment to paste."""
    steps = [_step(history, action) for action in actions]
    places = [skip.place for skip in history.skips if skip.holds(now)]
    steps += [f"remove the skip at {place}" for place in dict.fromkeys(places)]
    sentences = [_sentence(steps), other_stops(reader, history, now)]

    if row.status is not Status.SKIPPED_IN_SOURCE:
        for number in sorted(set(row.issues) - {action.issue for action in actions}):
            cause = why_kept(reader, history, number, now) or "has no effect"
            sentences.append(f"#{number} {cause}, so `act` leaves it open.")
    comment = "\n\n".join(dict.fromkeys(action.edit.message for action in actions))
    if comment:
        sentences.append(f"Comment: {comment}")
    return " ".join(filter(None, sentences)), comment


def _advice_to_edit(
    row: TargetRow, history: TargetHistory, actions: list[PlannedAction]
) -> tuple[str, str]:
    """The changes to a test's issues, and the line to paste."""
    lines = [_new_line(history, each) for each in actions if each.action is Operation.UPDATE]
    line = lines[0] if lines else ""
    if line and len(row.issues) == 1:
        return line, line
    return _sentence([_step(history, action) for action in actions]), line


def _step(history: TargetHistory, action: PlannedAction) -> str:
    assert action.issue is not None
    if action.action is Operation.UPDATE:
        return f"give #{action.issue} the line {code_span(_new_line(history, action))}"
    if history.issues[action.issue].is_list:
        return f"remove its line from #{action.issue}"
    return f"close #{action.issue}"


def _new_line(history: TargetHistory, action: PlannedAction) -> str:
    assert action.issue is not None
    if not history.issues[action.issue].is_list:
        return platform_line(action.edit.after)
    assert isinstance(history.identity, TestIdentity)
    name = history.convention.spelling(public_test(history.identity))
    return f"{name}: {', '.join(action.edit.after)}"


def _sentence(steps: list[str]) -> str:
    text = " and ".join(steps)
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def _last_seen(judgement: Judgement) -> tuple[str, str]:
    """A sentence on where and when the test or job last ran, and the URL of that run."""
    idle = [each for each in judgement.evidence if each.verdict is Verdict.NOT_RUN]
    seen = [each for each in idle if each.last_seen]
    if not seen:
        platforms = ", ".join(each.platform for each in idle if each.platform)
        return f"It has no stored result{f' on {platforms}' if platforms else ''}.", ""
    latest = max(seen, key=lambda each: str(each.last_seen))
    where = f" on {latest.platform}" if latest.platform else ""
    return f"Last seen{where} on {latest.last_seen:%Y-%m-%d}.", latest.last_seen_url
