"""What moves the count of tests not running: those that come in, and those that go out."""

from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import select

from tracker.reports.change.weeks import monday_of
from tracker.reports.query.episodes import episode_table
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import is_cited, open_at
from tracker.reports.query.reader import Reader
from tracker.reports.query.states import has_status, histories_with
from tracker.store.source_tables import skips
from tracker.times import WEEK


@dataclass(frozen=True, slots=True, order=True)
class Crossing:
    """One test that entered or left the count at one instant."""

    at: datetime
    target_id: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Week:
    """The crossings after `start` and up to `end`. A period's first and last can be short."""

    start: datetime
    end: datetime
    came_in: list[Crossing] = field(default_factory=list)
    went_out: list[Crossing] = field(default_factory=list)

    @property
    def monday(self) -> datetime:
        return monday_of(self.start)

    @property
    def change(self) -> int:
        """By how much `daily_counts` differs between the week's two ends."""
        return len(self.came_in) - len(self.went_out)


def weeks_in_and_out(reader: Reader, where: Filter, since: datetime) -> list[Week]:
    """Each week from `since` to the filter's "now", oldest first."""
    weeks = _empty_weeks(since, reader.now(where))
    week_ends = [week.end for week in weeks]
    starts, ends = _starts_and_ends(reader, where.tests, since)

    # When a skip in source takes over from an issue, or the reverse, the test never ran between.
    for crossing in sorted(starts - ends):
        weeks[bisect_left(week_ends, crossing.at)].came_in.append(crossing)
    for crossing in sorted(ends - starts):
        weeks[bisect_left(week_ends, crossing.at)].went_out.append(crossing)
    return weeks


def _empty_weeks(since: datetime, now: datetime) -> list[Week]:
    weeks = []
    start = since
    while start < now:
        next_monday = monday_of(start) + WEEK
        weeks.append(Week(start=start, end=min(next_monday, now)))
        start = next_monday
    return weeks


def _starts_and_ends(
    reader: Reader, where: Filter, since: datetime
) -> tuple[set[Crossing], set[Crossing]]:
    """When in the period an episode or a stretch in source began, and when one ended."""
    now = reader.now(where)
    rows = episode_table(reader, where)
    query = select(rows.c.target_id, rows.c.start, rows.c.end).where(open_at(rows.c.end, since))
    stretches = reader.rows(query)
    for history in histories_with(reader, where, is_cited(skips.c.start <= now)):
        if has_status(history, where, now):
            for stretch in history.in_source(where.view):
                stretches.append((history.id, stretch.start, stretch.end))

    starts = set()
    ends = set()
    for target_id, start, end in stretches:
        if since < start <= now:
            starts.add(Crossing(start, target_id))
        if end and since < end <= now:
            ends.add(Crossing(end, target_id))
    return starts, ends
