"""Relapse risk, computed from a repository's own re-enables."""

from datetime import datetime
from itertools import product

import numpy as np

from tracker.filters import Filter
from tracker.history.risk import (
    HORIZON,
    LAST_NUMBER,
    LONG_DISABLED,
    Risk,
    RiskModel,
    Sample,
    Situation,
    situation_of,
)
from tracker.history.target import TargetHistory
from tracker.parsing import Kind
from tracker.reports.query import Query, What, select
from tracker.reports.reader import Reader


def relapse_risk(reader: Reader, history: TargetHistory, now: datetime) -> Risk | None:
    """The risk for a test that is not running. None for a job, or with too little history."""
    state = reader.view().state_at(history, now)
    if history.kind is not Kind.TEST or state is None:
        return None
    model = reader.remember(
        ("risk model", history.repo, now), lambda: learn(reader, history.repo, now)
    )
    return model.risk(situation_of(state, now))


def learn(reader: Reader, repo_name: str, now: datetime) -> RiskModel:
    """Build the model from the repository's re-enables that are at least `HORIZON` old."""
    filters = Filter(repos=(repo_name,), until=now - HORIZON)
    settled = select(reader, Query(filters, What.COULD_RELAPSE, days=HORIZON.days))
    relapsed = select(reader, Query(filters, What.RELAPSED, days=HORIZON.days))

    view = settled.view
    episode = np.minimum(view.number[settled.periods], LAST_NUMBER)
    time_disabled = settled.times - view.timeline.start[view.episode_start[settled.periods]]
    was_long = time_disabled >= LONG_DISABLED.total_seconds()
    did_relapse = np.isin(settled.periods, relapsed.periods)

    samples = {}
    for number, is_long in product(range(1, LAST_NUMBER + 1), (False, True)):
        alike = (episode == number) & (was_long == is_long)
        if alike.any():
            sample = Sample(reenables=int(alike.sum()), relapses=int(did_relapse[alike].sum()))
            samples[Situation(episode=number, is_long=is_long)] = sample
    return RiskModel(samples)
