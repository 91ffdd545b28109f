"""Relapse risk, learnt from a repository's own episodes."""

from datetime import datetime

from tracker.history.risk import Risk
from tracker.history.target import TargetHistory
from tracker.reports.query.reader import Reader


def relapse_risk(reader: Reader, history: TargetHistory, now: datetime) -> Risk | None:
    """For a test that is not running at that instant. None with too little history."""
    return None
