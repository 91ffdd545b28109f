"""How long targets have been off, over all their episodes."""

from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.times import DAY


def days_off(reader: Reader, where: Filter, ids: list[int]) -> dict[int, float]:
    """By target id, on the filter's platforms and up to its "now"."""
    now = reader.now(where)
    days = dict.fromkeys(ids, 0.0)
    for history in reader.histories(ids):
        for episode in history.episodes(where.view):
            if episode.start <= now:
                end = episode.end_by(now) or now
                days[history.id] += (end - episode.start) / DAY
    return days
