"""Relapse risk, learnt from a repository's own episodes."""

from datetime import datetime

from sqlalchemy import case, func, select

from tracker.history.risk import (
    HORIZON,
    LAST_NUMBER,
    LONG_OFF,
    Risk,
    RiskModel,
    Sample,
    Situation,
    situation_of,
)
from tracker.history.target import TargetHistory
from tracker.history.spans import ANY
from tracker.parsing import Kind
from tracker.reports.query.episodes import count_if, seconds
from tracker.reports.reader import Reader
from tracker.store.tables import episodes


def relapse_risk(reader: Reader, history: TargetHistory, now: datetime) -> Risk | None:
    """For a test that is not running at that instant. None with too little history, or a job."""
    if history.kind is not Kind.TEST:
        return None
    model = reader.remember(
        ("risk model", history.repo, now), lambda: learn(reader, history.repo, now)
    )
    return model.risk(situation_of(history, now))


def learn(reader: Reader, repo_name: str, now: datetime) -> RiskModel:
    """Count the re-enables of the repository's tests whose horizon had passed by that instant."""
    repo = reader.repo_named(repo_name)
    # "Now" may be another repository's, which was polled later than this one.
    known_until = min(now, repo.as_of or now)

    time_off = seconds(episodes.c.resumed_at) - seconds(episodes.c.start)
    time_back = seconds(episodes.c.next_start) - seconds(episodes.c.resumed_at)
    episode = case((episodes.c.number > LAST_NUMBER, LAST_NUMBER), else_=episodes.c.number)
    settled = (
        select(
            episode.label("episode"),
            (time_off >= int(LONG_OFF.total_seconds())).label("is_long"),
            time_back.label("time_back"),
        )
        .where(
            episodes.c.view == ANY,
            episodes.c.repo_id == repo.id,
            episodes.c.kind == Kind.TEST,
            episodes.c.resumed_at <= known_until - HORIZON,
        )
        .subquery()
    )
    query = select(
        settled.c.episode,
        settled.c.is_long,
        func.count().label("reenables"),
        count_if(settled.c.time_back <= int(HORIZON.total_seconds())).label("relapses"),
    ).group_by(settled.c.episode, settled.c.is_long)

    samples = {}
    for row in reader.rows(query):
        situation = Situation(episode=row.episode, is_long=row.is_long)
        samples[situation] = Sample(reenables=row.reenables, relapses=row.relapses)
    return RiskModel(samples)
