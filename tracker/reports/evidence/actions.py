"""The plan of `act`: the policy's moves, each with its reason and the text to write."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import select

from tracker.conventions.bots import BotMessage, read_comment
from tracker.conventions.identity import TestIdentity
from tracker.conventions.markers import Marker, Operation
from tracker.filters import Filter
from tracker.history.judging import STREAK_DAYS
from tracker.history.policy import KEEP_DISABLED, Covered, Move, Policy, room_for_issues
from tracker.history.spans import Span
from tracker.history.state import DISABLED_OR_UNSTABLE
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Evidence, Verdict
from tracker.parsing import Kind
from tracker.records import INTERNAL
from tracker.reports.evidence import words
from tracker.reports.evidence.acted import own_open_issues
from tracker.reports.evidence.candidates import Candidate, candidates, links_to_runs
from tracker.reports.evidence.failures import names_one_test, policy_of
from tracker.reports.evidence.public import public_name
from tracker.reports.evidence.results import Judgement, judgements, results_of
from tracker.reports.reader import Reader
from tracker.reports.rows import Standing, ids_among, standings
from tracker.reports.search import TargetIndex
from tracker.reports.trust import open_issues_by_name, trusted_spans
from tracker.store import bulk
from tracker.store.tables import Repository, events, issues, revisions
from tracker.text import code_span, plural
from tracker.times import DAY

_EVERY_OPERATION = tuple(Operation)
_ABOUT_THIS_ISSUE = (
    "While this issue is open, the test cannot fail CI. flaky-tracker opened it, and will say when "
    "the test has stopped failing. If the test should not be disabled, close this as not planned."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """What an action writes, and what it takes the issue to say beforehand."""

    target: int | None  # None for a test with no open issue
    key: str  # of the test or job, as the issue names it
    before: tuple[str, ...]
    after: tuple[str, ...]
    since: datetime | None  # the issue's last change for this test; None for a new issue
    is_list: bool = False  # the issue names several tests, so only this test's line changes
    marker: Marker
    message: str  # the comment, or the new issue's body, without the marker


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedAction:
    """One change to one issue, for one test or job."""

    action: Operation
    repo: str
    issue: int | None  # None for a new issue
    title: str
    reason: str
    owners: tuple[str, ...]
    url: str  # of the issue, or of the form that opens it
    edit: Edit = field(metadata=INTERNAL)


def plan(
    reader: Reader, filters: Filter, operations: Collection[Operation] = _EVERY_OPERATION
) -> list[PlannedAction]:
    """The actions of one pass, in order. Those that make CI green come first."""
    # Today's list asks for a plan for each operation.
    possible = reader.remember(("disables", filters), lambda: _for_candidates(reader, filters))
    wanted = [each for each in possible if each.action in operations]
    actions = []
    for repo in reader.repos(filters):
        if own := [each for each in wanted if each.repo == repo.name]:
            actions += own[: room_for_issues(len(own_open_issues(reader, repo)))]
    return actions + [each for each in reviews(reader, filters) if each.action in operations]


def reviews(reader: Reader, filters: Filter) -> list[PlannedAction]:
    """The updates, and then the closes, of the open issues."""
    everything = filters.unfiltered

    def review() -> list[PlannedAction]:
        found = standings(reader, replace(everything, statuses=DISABLED_OR_UNSTABLE))
        actions: list[PlannedAction] = []
        for repo in reader.repos(filters):
            own = [each for each in found if each[0].repo == repo.name]
            actions += _with_titles(reader, repo, list(_review(reader, everything, repo, own)))
        actions.sort(key=lambda each: (each.repo, each.issue, each.edit.key))
        return sorted(actions, key=lambda each: each.action is Operation.CLOSE)

    chosen = ids_among(reader, filters, DISABLED_OR_UNSTABLE)
    actions = reader.remember(("reviews", everything), review)
    return [action for action in actions if action.edit.target in chosen]


def act_command(filters: Filter, *operations: Operation, demo: bool = False) -> str:
    """The command that takes these actions under this filter.

    A command from the `demo` must say so, or pasting it would act on the user's real repository.
    """
    arguments = ["flaky-tracker", *(["--demo"] if demo else []), "act", "--apply"]
    for operation in operations:
        arguments += ["--do", operation]
    return shlex.join(arguments + filters.flags())


def other_stops(reader: Reader, history: TargetHistory, now: datetime) -> str:
    """A sentence on the issues that disable this test under a wider name, if there are any."""
    by_name = open_issues_by_name(reader, reader.repo_named(history.repo), now)
    wider = history.convention.covering(history.identity) - {history.identity}
    numbers = {number for name in wider for number in by_name.get(name.key, ())}
    if not numbers:
        return ""
    names = " and ".join(f"#{number}" for number in sorted(numbers))
    verb = "skip" if history.kind is Kind.TEST else "cover"
    return f"{names} also {verb}{'s' if len(numbers) == 1 else ''} it."


# Tests with no open issue


def _for_candidates(reader: Reader, filters: Filter) -> list[PlannedAction]:
    """In the order of the candidates: those that turned the most runs red come first."""
    actions: dict[object, PlannedAction] = {}
    for candidate in candidates(reader, filters):
        if candidate.move is None:
            continue
        action = _for_candidate(candidate, candidate.move)
        place = candidate.repo, candidate.reopen or candidate.title
        if first := actions.get(place):  # one closed issue can cover several cases of a test
            policy = policy_of(reader, reader.repo_named(candidate.repo), filters)
            after = policy.widened(first.edit.after, action.edit.after)
            action = replace(first, edit=replace(first.edit, after=after))
        actions[place] = action

    return [
        titled
        for repo in reader.repos(filters)
        for titled in _with_titles(
            reader, repo, [each for each in actions.values() if each.repo == repo.name]
        )
    ]


def _for_candidate(candidate: Candidate, move: Move) -> PlannedAction:
    is_new = move.operation is Operation.OPEN
    occasion = str(candidate.last_close) if is_new and candidate.last_close else ""
    edit = Edit(
        target=None,
        key=candidate.key,
        before=move.before,
        after=move.after,
        since=None if is_new else candidate.closed_at,
        marker=Marker.of(move.operation, candidate.key, occasion),
        message=f"{candidate.body}\n\n{_ABOUT_THIS_ISSUE}" if is_new else candidate.comment,
    )
    return PlannedAction(
        action=move.operation,
        repo=candidate.repo,
        issue=move.issue,
        title=candidate.title,
        reason=f"{public_name(candidate.name)} {candidate.evidence}.",
        owners=candidate.owners,
        url=candidate.url,
        edit=edit,
    )


# Open issues


def _review(
    reader: Reader, filters: Filter, repo: Repository, found: list[Standing]
) -> Iterator[PlannedAction]:
    policy = policy_of(reader, repo, filters)
    judged = judgements(reader, filters, [history for history, _ in found])
    found = [each for each in found if each[0].id in judged]
    covered = _covered_tests(reader, filters, repo, [history for history, _ in found])
    for history, state in found:
        spans = trusted_spans(reader, repo, history.spans, policy.now)
        kept = [number for number in state.issues if why_kept(reader, history, number, policy.now)]
        judgement, tests = judged[history.id], covered[history.id]
        for move in policy.review(spans, judgement.evidence, tests, kept):
            assert move.issue is not None
            own = [span for span in spans if span.issue == move.issue]
            reason, message = _explain(policy, history, move, judgement, tests)
            if move.operation is Operation.CLOSE:
                reason = f"{reason} {other_stops(reader, history, policy.now)}".strip()
            key = history.identity.key
            edit = Edit(
                target=history.id,
                key=key,
                before=move.before,
                after=move.after,
                since=max(span.end or span.start for span in own),
                is_list=history.issues[move.issue].is_list,
                marker=Marker.of(move.operation, key, " ".join(move.after)),
                message=message,
            )
            yield PlannedAction(
                action=move.operation,
                repo=repo.name,
                issue=move.issue,
                title="",
                reason=reason,
                owners=state.owners,
                url=history.issues[move.issue].url,
                edit=edit,
            )


def why_kept(reader: Reader, history: TargetHistory, issue: int, now: datetime) -> str:
    """Why the issue may not be closed or narrowed, or "" if it may."""
    if KEEP_DISABLED in map(str.lower, history.issues[issue].labels):
        return f"has the label {KEEP_DISABLED}"
    if issue in _with_recent_failures(reader, reader.repo_named(history.repo), now):
        return "has a recent comment from the bot that the test failed"
    return ""


def _with_recent_failures(reader: Reader, repo: Repository, now: datetime) -> set[int]:
    """PyTorch's bot sees failures in ordinary runs, whose results the tracker does not read."""

    def find() -> set[int]:
        query = select(issues.c.number, events.c.actor, events.c.text).join(events)
        is_recent = events.c.at.between(now - STREAK_DAYS * DAY, now)
        comments = reader.rows(query.where(issues.c.repo_id == repo.id, is_recent))
        return {
            number
            for number, actor, text in comments
            if read_comment(actor, text) is BotMessage.NOT_STOPPED
        }

    return reader.remember(("recent failures", repo.id, now), find)


def _covered_tests(
    reader: Reader, filters: Filter, repo: Repository, histories: list[TargetHistory]
) -> dict[int, list[Covered]]:
    """The tests that each of these names covers, by its id."""
    results = results_of(reader, filters, histories)
    now = policy_of(reader, repo, filters).now
    # Only a test that has failed can be widened, so only its other names are needed.
    failed = {
        test for own in results.values() for test, grid in own.tests.items() if grid.failed.any()
    }
    names = {each.identity: each.covered_by for each in TargetIndex(reader, repo).subjects(failed)}
    ids = sorted({target for own in names.values() for target in own})
    others = {history.id: history for history in reader.histories(ids)}

    covered = defaultdict(list)
    for history in histories:
        for test, grid in results[history.id].tests.items():
            spans = {
                target: trusted_spans(reader, repo, others[target].spans, now)
                for target in names.get(test, ())
            }
            closest = _closest_name(test, [others[target] for target in spans], spans)
            all_spans = [span for own in spans.values() for span in own]
            covered[history.id].append(Covered(grid, all_spans, may_widen=closest == history.id))
    return covered


def _closest_name(
    test: TestIdentity, names: list[TargetHistory], spans: dict[int, list[Span]]
) -> int | None:
    """Of the names with an open issue, the one that covers this test and the fewest others."""
    choices = [
        (len(history.identity.key), history.id)
        for history in names
        if names_one_test(history, test) and any(span.end is None for span in spans[history.id])
    ]
    return max(choices)[1] if choices else None


def _explain(
    policy: Policy, history: TargetHistory, move: Move, judgement: Judgement, tests: list[Covered]
) -> tuple[str, str]:
    """The reason for a move, and the comment that goes with it."""
    assert move.issue is not None
    issue = history.issues[move.issue]
    facts, links = [], ""
    if ready := _released(judgement.evidence, move):
        facts.append(words.in_words(history.kind, ready))
    if move.before and not set(move.before).issuperset(move.after):
        flakes = [
            (test.grid, flake) for test in tests for _, flake in policy.uncovered_flakes(test)
        ]
        runs = len({flake.columns[0] for _, flake in flakes})
        added = ", ".join(sorted(set(move.after) - set(move.before)))
        facts.append(f"flaked on {added} in {plural(runs, 'recent run')}")
        links = links_to_runs(flakes)

    if move.operation is Operation.UPDATE:
        outcome = f"Its platforms become: {', '.join(move.after)}."
    else:
        outcome = "Its line can go." if issue.is_list else "The issue can be closed."
    name, evidence = public_name(issue.name), ", and ".join(facts)
    suite = f" in {code_span(public_name(history.suite))}" if history.suite else ""
    message = f"{code_span(name)}{suite} {evidence}. {outcome}\n\n{links}".strip()
    reason = f"{name} {evidence}."
    is_obvious = move.operation is Operation.CLOSE and not issue.is_list
    return reason if is_obvious else f"{reason} {outcome}", message


def _released(evidence: list[Evidence], move: Move) -> list[Evidence]:
    """The evidence for the platforms that the move takes out of the issue."""
    ready = [each for each in evidence if each.verdict is Verdict.READY]
    removed = [
        each
        for each in ready
        if each.platform not in move.after and (not move.before or each.platform in move.before)
    ]
    return removed or (ready if move.operation is Operation.CLOSE else [])


def _with_titles(
    reader: Reader, repo: Repository, actions: list[PlannedAction]
) -> list[PlannedAction]:
    """The actions, each with the title that its issue has now."""
    titles: dict[int | None, str] = {}
    query = (
        select(issues.c.number, revisions.c.title).join(revisions).order_by(revisions.c.position)
    )
    for chunk in bulk.chunks({each.issue for each in actions if each.issue}):
        titles.update(
            reader.rows(query.where(issues.c.repo_id == repo.id, issues.c.number.in_(chunk)))
        )
    return [replace(each, title=titles.get(each.issue, each.title)) for each in actions]
