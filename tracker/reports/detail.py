"""The full history of one test or job, for `show` and the detail page."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tracker.conventions.identity import JobIdentity
from tracker.filters import Filter
from tracker.history.periods import State
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import Status
from tracker.history.target import TargetHistory
from tracker.history.timeline import TimelineView, instant, seconds
from tracker.parsing import Kind
from tracker.reports.events import IssueStory, TimelineEvent, skip_events
from tracker.reports.matching import matches_of
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, target_rows
from tracker.reports.trust import untrusted_issues
from tracker.store.issues import load_numbers


@dataclass(frozen=True, slots=True, kw_only=True)
class TimelineBar:
    """A span or a skip, drawn as a bar in one lane of a timeline chart."""

    lane: str
    state: str  # disabled, unstable, ineffective or skipped_in_source
    start: datetime
    end: datetime | None
    issue: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode:
    """One time that a test or a job was disabled, and how that ended if it has."""

    number: int
    start: datetime
    end: datetime | None
    issue: int
    reason: Reason | None
    outcome: Outcome | None
    evidence: str | None
    evidence_url: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Detail:
    """Everything that is known about one test or job."""

    target: TargetRow
    history: list[Episode]
    spans: list[TimelineBar]
    events: list[TimelineEvent]
    sample_error: str


def details_of(reader: Reader, filters: Filter, histories: list[TargetHistory]) -> list[Detail]:
    """Details sorted by repository, suite and name. Targets not yet named at "now" are left out."""
    now = reader.now(filters)
    stories = _stories(reader, histories)
    states = []
    for history in histories:
        if state := reader.view().state_at(history, now):
            states.append((history, state))
    rows = target_rows(reader, filters, states)

    details = []
    for (history, _), row in zip(states, rows, strict=True):
        own = [stories[history.repo, number] for number in sorted(history.issues)]
        details.append(_detail(reader.view(), history, row, own, now))
    return sorted(details, key=_by_name)


def job_timeline(reader: Reader, filters: Filter, most: int) -> list[TimelineBar]:
    """The bars of up to `most` jobs, open and recent ones first, ordered by workflow."""
    now = reader.now(filters)
    since = filters.since or now
    matches = matches_of(reader, filters.jobs)
    timeline = matches.view.timeline
    in_period = (timeline.start <= seconds(now)) & (timeline.end > seconds(since))
    periods = np.flatnonzero(matches.period & in_period & (matches.view.state > State.RUNNING))
    latest_first = periods[np.argsort(-timeline.end[periods], kind="stable")]
    ids = list(dict.fromkeys(timeline.target[latest_first].tolist()))[:most]

    bars = []
    for job in sorted(reader.histories(ids), key=_by_workflow):
        bars += [bar for bar in _bars(job, now) if bar.end is None or bar.end > since]
    return bars


def _by_name(detail: Detail) -> tuple[str, ...]:
    row = detail.target
    return row.repo, row.suite, row.name, row.file


def _by_workflow(job: TargetHistory) -> tuple[str, str]:
    assert isinstance(job.identity, JobIdentity)
    return job.identity.workflow.lower(), job.name


def _stories(reader: Reader, histories: list[TargetHistory]) -> dict[tuple[str, int], IssueStory]:
    """Each issue behind these targets, by repository and number."""
    numbers: dict[str, set[int]] = defaultdict(set)
    for history in histories:
        numbers[history.repo].update(history.issues)
    stories = {}
    for name, wanted in numbers.items():
        repo = reader.repo_named(name)
        for issue in load_numbers(reader.connection, repo, wanted):
            is_trusted = issue.number not in untrusted_issues(reader, repo)
            stories[name, issue.number] = IssueStory(issue, repo.convention, is_trusted=is_trusted)
    return stories


def _detail(
    view: TimelineView,
    history: TargetHistory,
    row: TargetRow,
    stories: list[IssueStory],
    now: datetime,
) -> Detail:
    key = history.identity.key
    events: list[TimelineEvent] = []
    for story in stories:
        events += story.events(key)
    events += skip_events(history)
    past = [event for event in events if event.at <= now]
    errors = (story.sample_error(key, now) for story in reversed(stories))
    return Detail(
        target=row,
        history=list(_episodes(view, history, now)),
        spans=_bars(history, now),
        events=sorted(past, key=lambda event: event.at),
        sample_error=next(filter(None, errors), ""),
    )


def _bars(history: TargetHistory, now: datetime) -> list[TimelineBar]:
    bars = []
    for span in history.spans:
        lane = history.name if history.kind is Kind.JOB else str(span.platform)
        state = span.action if span.effective else Status.INEFFECTIVE
        end = span.end_by(now)
        bars.append(
            TimelineBar(lane=lane, state=state, start=span.start, end=end, issue=span.issue)
        )
    for skip in history.skips:
        bar = TimelineBar(
            lane="in source",
            state=Status.SKIPPED_IN_SOURCE,
            start=skip.start,
            end=skip.end_by(now),
            issue=skip.issue,
        )
        bars.append(bar)
    # A job has a span for each platform word in its name. They are drawn as one bar.
    return [bar for bar in dict.fromkeys(bars) if bar.start <= now]


def _episodes(view: TimelineView, history: TargetHistory, now: datetime) -> Iterator[Episode]:
    timeline = view.timeline
    present = timeline.period_at(history.id, now)
    for first in range(timeline.periods_of(history.id).start, present + 1):
        if not view.starts_episode[first]:
            continue
        # Read the episode's outcome just before the next episode, or now if it is the latest.
        is_latest = view.number[first] == view.number[present]
        last = present if is_latest else int(view.next_episode[first]) - 1
        end, ending = None, None
        if not view.in_episode[last]:
            end = instant(timeline.start[view.episode_end[first]])
            _, ending = view.close_before(history, last)
        yield Episode(
            number=int(view.number[first]),
            start=instant(timeline.start[first]),
            end=end,
            issue=view.issue_behind(history, first),
            reason=ending.reason if ending else None,
            outcome=ending.outcome if ending else None,
            evidence=ending.evidence if ending else None,
            evidence_url=ending.evidence_url if ending else None,
        )
