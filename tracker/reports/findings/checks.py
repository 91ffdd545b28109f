"""The checks on an open issue that need more than its text. The parser does the others."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from tracker.conventions import Convention, bots
from tracker.conventions.bots import BotMessage
from tracker.history.flakes import RUNS_UNTIL_MISSING, current_jobs
from tracker.history.periods import platforms_named
from tracker.history.spans import coverage_of
from tracker.history.state import Status, TargetState
from tracker.history.target import TargetHistory
from tracker.history.verdicts import Thresholds
from tracker.parsing import Action, Kind, Problem
from tracker.records import Issue, MissingTest
from tracker.reports.evidence.results import TargetResults
from tracker.settings import Settings
from tracker.text import plural, shorten
from tracker.times import DAY


@dataclass(frozen=True, slots=True)
class Limits:
    """How many days a test or a job may stay disabled or unstable before it is overdue."""

    test_days: int
    job_days: int

    @classmethod
    def of(cls, settings: Settings | None) -> "Limits":
        settings = settings or Settings.model_construct()  # the defaults, whatever the environment
        return cls(settings.overdue_test_days, settings.overdue_job_days)


def no_owner(issue: Issue, convention: Convention) -> Problem | None:
    if convention.owners(issue.labels):
        return None
    prefixes = " or ".join(prefix.strip() for prefix in convention.owner_prefixes)
    return Problem("no_owner", "The issue has no owner label.", f"Add a {prefixes} label.")


def not_stopping(issue: Issue, convention: Convention, now: datetime) -> Problem | None:
    """The bot saw the test fail after the issue last changed what it covers."""
    warnings = [
        event.at
        for event in issue.events
        if event.at <= now and bots.read_comment(event.actor, event.text) is BotMessage.NOT_STOPPED
    ]
    if not warnings:
        return None
    starts = []
    for spans in coverage_of(issue, convention).spans.values():
        starts += [span.start for span in spans if span.holds(now)]
    if warnings[-1] < max(starts, default=now):
        return None
    message = f"The bot saw the test fail on {warnings[-1]:%Y-%m-%d}, with this issue open."
    fix = "Add the failing job's platform to the Platforms: line, or skip the test in the source."
    return Problem("not_stopping", message, fix)


def not_found(history: TargetHistory, missing: MissingTest | None) -> Problem | None:
    """The source was checked, and the test is not in the file that the issue gives."""
    if missing is None or missing.file != history.file:
        return None
    name = shorten(history.name, 80)
    subject = f"{name} of {shorten(history.suite, 80)}" if history.suite else name
    message = f"{missing.path} has no {subject}, so the issue skips nothing there."
    fix = "If the test was renamed or moved, correct the issue. If it was deleted, close it."
    if missing.candidates:
        classes = shorten(" or ".join(missing.candidates), 120)
        fix = f"A test of that name is in {classes}. If that is the one, name its class instead."
    return Problem("test_not_found", message, fix)


def vanished(
    history: TargetHistory, results: TargetResults, thresholds: Thresholds
) -> Problem | None:
    """The jobs that ran the test still run, but without it or any other test of that name."""
    last_runs = []
    for grid in results.tests.values():
        if current_jobs(grid, thresholds, results.now).any():
            return None
        # Repeats, and results with no job, do not show that a test has left the suite.
        is_active = grid.jobs_run_after(results.now - thresholds.job_window)
        has_left = any(
            job.name and not job.is_repeats and is_active[row] for row, job in enumerate(grid.jobs)
        )
        if has_left and (latest := grid.latest(grid.ran)):
            last_runs.append(grid.runs[latest[1]].at)
    if not last_runs:
        return None
    message = (
        f"{shorten(history.name, 80)} last ran on {max(last_runs):%Y-%m-%d}, and is missing from "
        f"the latest {RUNS_UNTIL_MISSING} suite runs of each job that ran it."
    )
    fix = (
        "If the test was renamed or moved, correct the issue. If it was deleted, close it. "
        "If CI skips it, run it in some job, or it can never become ready."
    )
    return Problem("test_vanished", message, fix)


def untrusted_author(issue: Issue) -> Problem:
    """Why the issue is left out of quarantine.json."""
    author = shorten(issue.author, 60) or "its author"
    options = ["open the issue again from a member's account"]
    if issue.author:
        options.insert(0, f'add "{author}" to `trusted_authors`')
    remedy = ", or ".join(options)

    if issue.association:
        cause = f"GitHub does not show {author} as an owner, a member or a collaborator"
        fix = f"If the test should be disabled, {remedy}."
    else:
        cause = f"it is not yet known whether {author} is an owner, a member or a collaborator"
        fix = f"Run `flaky-tracker sync`, which finds out. Otherwise, {remedy}."
    return Problem("untrusted_author", f"The pytest plugin ignores this issue: {cause}.", fix)


def duplicates(
    history: TargetHistory, now: datetime, *, ignored: Collection[int]
) -> Iterator[tuple[int, Problem]]:
    """The number and problem of each issue that repeats an older issue for this target.

    Issues that the plugin has `ignored` count as the newest. Otherwise the fix would say to close
    the only issue that the plugin obeys.
    """
    for action in Action:
        spans = [span for span in history.spans if span.action is action and span.is_in_force(now)]
        if not spans:
            continue
        numbers = {span.issue for span in spans}
        first, *others = sorted(numbers, key=lambda number: (number in ignored, number))
        together = platforms_named(span.platform for span in spans)
        fix = f"Close it as a duplicate of #{first}."
        if together != platforms_named(span.platform for span in spans if span.issue == first):
            edit = "remove the platforms"
            if together:
                edit = f"write 'Platforms: {', '.join(together)}'"
            fix = f"In #{first}, {edit}. Then close this one as its duplicate."
        message = f"#{first} already covers {shorten(history.name, 80)}."
        for number in others:
            yield number, Problem("duplicate", message, fix)


def overdue(
    history: TargetHistory, state: TargetState, now: datetime, limits: Limits
) -> Problem | None:
    limit = limits.test_days if history.kind is Kind.TEST else limits.job_days
    days = (now - state.since) / DAY
    if days <= limit:
        return None
    name = shorten(history.name, 80)
    condition = "unstable" if state.status is Status.UNSTABLE else "disabled"
    message = f"{name} has been {condition} for {plural(int(days), 'day')}; the limit is {limit}."
    fix = f"Repair or delete the {history.kind}, then close the issue."
    return Problem(f"overdue_{history.kind}", message, fix)
