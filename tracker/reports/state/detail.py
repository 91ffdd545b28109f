"""One target's whole story."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from tracker.conventions import bots
from tracker.history.episodes import episodes_of
from tracker.history.reasons import Outcome, Reason, explain_close
from tracker.history.views import View
from tracker.parsing import Action, Kind, parse
from tracker.parsing.body import sample_error
from tracker.records import EventKind, Issue, Revision
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader, open_at
from tracker.reports.state.targets import (
    TargetRow,
    describe_platforms,
    has_status,
    histories_with,
    target_row,
)
from tracker.store import issues as stored
from tracker.store.histories import History
from tracker.store.tables import Repository, spans
from tracker.text import spaced

_BOT_SAYS = {
    bots.BotMessage.PASSED_RERUNS: "the test passed its reruns",
    bots.BotMessage.TEST_GONE: "the test cannot be found",
    bots.BotMessage.NOT_STOPPED: "the test failed although the issue was open",
    bots.BotMessage.FLAKED_AGAIN: "the test failed again",
}


@dataclass(frozen=True, slots=True)
class TimelineBar:
    """One span, for a lane of a timeline."""

    lane: str
    state: str  # disabled, unstable, ineffective or skipped_in_source
    start: datetime
    end: datetime | None
    issue: int


@dataclass(frozen=True, slots=True)
class EpisodeRow:
    number: int
    start: datetime
    end: datetime | None
    issue: int
    reason: Reason | None
    outcome: Outcome | None
    evidence: str | None
    evidence_url: str | None


@dataclass(frozen=True, slots=True)
class TimelineEvent:
    at: datetime
    issue: int
    event: str
    detail: str
    url: str


@dataclass(frozen=True, slots=True)
class Detail:
    target: TargetRow
    history: list[EpisodeRow]
    spans: list[TimelineBar]
    events: list[TimelineEvent]
    sample_error: str


def detail_of(reader: Reader, where: Filter, history: History) -> Detail | None:
    """None if no issue had named it by the filter's "now"."""
    now = reader.now(where)
    standing = history.standing(now, View())
    if standing is None:
        return None
    repo = next(repo for repo in reader.all_repos if repo.name == history.repo)
    issues = stored.load_numbers(reader.connection, repo, history.mentions)
    events = [event for issue in issues for event in _happenings(issue, history, repo)]
    events += _skip_events(history)
    errors = (sample_error(issue.revision_at(now).body or "") for issue in reversed(issues))
    return Detail(
        target_row(history, standing, now),
        list(_episodes(history, now)),
        stretches(history, now),
        sorted((event for event in events if event.at <= now), key=lambda event: event.at),
        next(filter(None, errors), ""),
    )


def job_timeline(reader: Reader, where: Filter, most: int) -> list[TimelineBar]:
    """The spans of up to `most` jobs, open and recent ones first, ordered by workflow."""
    now = reader.now(where)
    in_period = open_at(spans.c.end, where.since or now)
    found = histories_with(reader, where.jobs, spans.c.start <= now, in_period)
    wanted = (history for history in found if has_status(history, where, now))
    chosen = sorted(islice(wanted, most), key=lambda job: (job.workflow.lower(), job.name))
    rows = (stretch for history in chosen for stretch in stretches(history, now))
    return [row for row in rows if row.end is None or row.end > (where.since or now)]


def stretches(history: History, now: datetime) -> list[TimelineBar]:
    found = [
        (
            (span.platform or "") if history.kind is Kind.TEST else history.name,
            str(span.action) if span.effective else "ineffective",
            span,
        )
        for span in history.spans
    ]
    skips = [("in source", "skipped_in_source", skip) for skip in history.skips]
    rows = (
        TimelineBar(lane, state, x.start, x.end if x.end and x.end <= now else None, x.issue)
        for group in (found, skips)
        for lane, state, x in group
        if x.start <= now
    )
    return list(dict.fromkeys(rows))


def _episodes(history: History, now: datetime) -> Iterator[EpisodeRow]:
    for e in episodes_of(history.spans, history.skips):
        if e.ending and e.end and e.end <= now:
            why = (e.ending.reason, e.ending.outcome, e.ending.evidence, e.ending.evidence_url)
            yield EpisodeRow(e.number, e.start, e.end, e.issue, *why)
        elif e.start <= now:
            yield EpisodeRow(e.number, e.start, None, e.issue, None, None, None, None)


def _happenings(issue: Issue, history: History, repo: Repository) -> Iterator[TimelineEvent]:
    def at(instant: datetime, event: str, detail: str, url: str = "") -> TimelineEvent:
        return TimelineEvent(instant, issue.number, event, detail, url or issue.url)

    effects = [_effect(revision, history, repo) for revision in issue.revisions]
    by = f", by {issue.author}" if issue.author else ""
    yield at(issue.created_at, "opened", effects[0] + by)
    for n, revision in enumerate(issue.revisions[1:], start=1):
        if revision.title != issue.revisions[n - 1].title:
            yield at(revision.at, "retitled", revision.title)
        if effects[n] != effects[n - 1]:
            yield at(revision.at, "edited", f"now {effects[n]}")
    for event in issue.events:
        if event.kind is EventKind.CLOSED:
            ending = explain_close(issue, event)
            why = ": ".join(filter(None, (spaced(ending.reason), ending.evidence)))
            yield at(event.at, "closed", why, ending.evidence_url)
        elif event.kind is EventKind.REOPENED:
            yield at(event.at, "reopened", f"by {event.actor}" if event.actor else "")
        elif verdict := bots.read_comment(event.actor, event.text):
            yield at(event.at, "bot comment", _BOT_SAYS[verdict], event.url)
    if issue.deleted_at:
        yield at(issue.deleted_at, "deleted", "found to be deleted or transferred")


def _effect(revision: Revision, history: History, repo: Repository) -> str:
    parsed = parse(revision.title, revision.body, repo.rules)
    target = next((target for target in parsed.targets if target.key == history.key), None)
    if target is None:
        return "does not name it"
    if not target.effective:
        return "ignored by CI"
    state = "disabled" if parsed.action is Action.DISABLED else "unstable"
    on = describe_platforms(Kind.TEST, target.platforms) if target.kind is Kind.TEST else ""
    return f"{state} on {on}" if on else state


def _skip_events(history: History) -> Iterator[TimelineEvent]:
    for skip in history.skips:
        url = history.mentions[skip.issue].url
        yield TimelineEvent(skip.start, skip.issue, "skipped in source", skip.place, url)
        if skip.end:
            yield TimelineEvent(skip.end, skip.issue, "skip removed", skip.place, url)
