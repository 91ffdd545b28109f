"""How well `relapse_risk` forecasts, scored on a database's own history.

`python -m benchmarks.risk DATABASE` prints the tables of docs/risk.md.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer

from benchmarks.figure import Figure
from benchmarks.rig import Plan
from tracker.filters import Filter
from tracker.history.risk import FEWEST_REENABLES, HORIZON, situation_of
from tracker.history.target import TargetHistory
from tracker.history.timeline import instant, seconds
from tracker.reports.evidence.risk import learn, relapse_risk
from tracker.reports.query import Query, What, select
from tracker.reports.reader import Reader, reading
from tracker.settings import Settings
from tracker.store.opening import open_database
from tracker.times import WEEK, in_utc, midnight

_SECOND = timedelta(seconds=1)
_LAST_PLAIN_NUMBER = 4  # the plain model has a rate for episodes 1, 2, 3, and 4 or later
_DEFAULT_PERIOD = 76 * WEEK
_WEEKS_BETWEEN_SINGLE_DAYS = 26


@dataclass(frozen=True, kw_only=True)
class Reenable:
    """A re-enable whose outcome is known."""

    history: TargetHistory
    episode: int
    disabled_at: datetime
    at: datetime
    relapsed: bool

    @property
    def plain_number(self) -> int:
        return min(self.episode, _LAST_PLAIN_NUMBER)


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """The chances that three models gave for one re-enable, and what happened."""

    product: float
    by_number: float
    overall: float
    relapsed: bool


@dataclass(frozen=True, kw_only=True)
class Brier:
    """Each model's mean squared error. Lower is better."""

    product: float
    by_number: float
    overall: float

    @classmethod
    def of(cls, forecasts: list[Forecast]) -> "Brier":
        return cls(
            product=fmean((each.product - each.relapsed) ** 2 for each in forecasts),
            by_number=fmean((each.by_number - each.relapsed) ** 2 for each in forecasts),
            overall=fmean((each.overall - each.relapsed) ** 2 for each in forecasts),
        )


@dataclass(frozen=True)
class Scoring:
    """One way of scoring, with the forecasts of each cut-off day that has any."""

    name: str
    by_day: dict[datetime, list[Forecast]]

    @property
    def forecasts(self) -> list[Forecast]:
        pooled = []
        for forecasts in self.by_day.values():
            pooled += forecasts
        return pooled


class _Backtest:
    """Asks the product for its risks at past instants. The plain models are counted apart."""

    def __init__(self, reader: Reader, until: datetime | None) -> None:
        filters = Filter(until=until).tests
        self._reader = reader
        self._repo = reader.repo(filters).name
        self.last_scored = reader.now(filters) - HORIZON
        self._reenables = list(_reenables(reader, filters.at(self.last_scored)))
        self._plain_rates = cache(self._count_plain_rates)

    def has_learnt_by(self, day: datetime) -> bool:
        return learn(self._reader, self._repo, day).overall.reenables >= FEWEST_REENABLES

    def later(self, day: datetime) -> Iterator[Forecast]:
        """Learn on that day, and forecast every later re-enable as it comes."""
        model = learn(self._reader, self._repo, day)
        for reenable in self._reenables:
            if reenable.at > day:
                just_before = reenable.at - _SECOND
                state = self._reader.view().state_at(reenable.history, just_before)
                assert state is not None
                risk = model.risk(situation_of(state, just_before))
                assert risk is not None
                yield self._forecast(reenable, risk.chance, learnt_at=day)

    def as_reenabled(self, day: datetime) -> Iterator[Forecast]:
        """Ask a second before each re-enable of the week from that day."""
        for reenable in self._reenables:
            if day < reenable.at <= day + WEEK:
                yield self._ask(reenable, at=reenable.at - _SECOND)

    def as_listed(self, day: datetime) -> Iterator[Forecast]:
        """Ask on that day about each disabled test, and see what follows its next re-enable."""
        for reenable in self._reenables:
            if reenable.disabled_at <= day < reenable.at:
                yield self._ask(reenable, at=day)

    def _ask(self, reenable: Reenable, at: datetime) -> Forecast:
        risk = relapse_risk(self._reader, reenable.history, at)
        assert risk is not None
        return self._forecast(reenable, risk.chance, learnt_at=at)

    def _forecast(self, reenable: Reenable, chance: float, learnt_at: datetime) -> Forecast:
        rates = self._plain_rates(learnt_at)
        return Forecast(
            product=chance,
            by_number=rates.get(reenable.plain_number, rates[None]),
            overall=rates[None],
            relapsed=reenable.relapsed,
        )

    def _count_plain_rates(self, now: datetime) -> dict[int | None, float]:
        """The rate for each episode number, and under None the overall one."""
        last_known = now - HORIZON
        outcomes: dict[int | None, list[bool]] = {None: []}
        for reenable in self._reenables:
            if reenable.at <= last_known:
                outcomes[None].append(reenable.relapsed)
                outcomes.setdefault(reenable.plain_number, []).append(reenable.relapsed)
        return {number: fmean(relapsed) for number, relapsed in outcomes.items()}


def _reenables(reader: Reader, filters: Filter) -> Iterator[Reenable]:
    reenables = select(reader, Query(filters, What.REENABLED))
    view = reenables.view
    start = view.timeline.start
    histories = reader.histories(reenables.targets.tolist())
    for history, period in zip(histories, reenables.periods, strict=True):
        at = instant(start[period])
        yield Reenable(
            history=history,
            episode=int(view.number[period]),
            disabled_at=instant(start[view.episode_start[period]]),
            at=at,
            relapsed=bool(start[view.next_episode[period]] <= seconds(at + HORIZON)),
        )


def evaluate(
    reader: Reader, since: datetime | None = None, until: datetime | None = None
) -> list[Scoring]:
    """Score a cut-off day in each week. Nothing after `until` is looked at."""
    backtest = _Backtest(reader, until)
    days = []
    day = since or midnight(backtest.last_scored - _DEFAULT_PERIOD)
    while day < backtest.last_scored:
        if backtest.has_learnt_by(day):
            days.append(day)
        day += WEEK

    scorings = [
        _scoring("Later re-enables", backtest.later, days),
        _scoring("As re-enabled", backtest.as_reenabled, days),
        _scoring("As listed", backtest.as_listed, days),
    ]
    return [scoring for scoring in scorings if scoring.by_day]


def _evaluate_file(
    database: Path, since: datetime | None = None, until: datetime | None = None
) -> list[Scoring]:
    settings = Settings(database_url=f"sqlite:///{database}")
    with closing(open_database(settings)) as db, reading(db) as reader:
        return evaluate(reader, since, until)


def _scoring(
    name: str, forecast: Callable[[datetime], Iterator[Forecast]], days: list[datetime]
) -> Scoring:
    by_day = {}
    for day in days:
        forecasts = list(forecast(day))
        if forecasts:
            by_day[day] = forecasts
    return Scoring(name, by_day)


def measure(plan: Plan) -> Iterator[Figure]:
    """These figures have no target, since what can be predicted depends on the data."""
    rig = plan.small.emptied("risk.db")
    rig.run("sync")
    for scoring in _evaluate_file(rig.database):
        brier = Brier.of(scoring.forecasts)
        what = f"Relapse risk, {scoring.name.lower()}: Brier x 1,000, against"
        value = 1000 * brier.product
        yield Figure(what=f"{what} one rate", value=value, floor=1000 * brier.overall)
        yield Figure(what=f"{what} episode numbers", value=value, floor=1000 * brier.by_number)


def main(
    database: Annotated[Path, typer.Argument(exists=True, help="SQLite, of one repository.")],
    since: Annotated[datetime | None, typer.Option(help="The first cut-off day.")] = None,
    until: Annotated[datetime | None, typer.Option(help="Ignore all later data.")] = None,
) -> None:
    """Print the scores, the days on which the plain model wins, and the calibration."""
    scorings = _evaluate_file(database, since and in_utc(since), until and in_utc(until))
    if not scorings:
        raise SystemExit(f"{database} has too few re-enables to score in that period.")
    _print_scores(scorings)
    _print_single_days(scorings[0])
    for scoring in scorings:
        worse = ", ".join(f"{day:%Y-%m-%d}" for day in _worse_days(scoring))
        print(f"\n{scoring.name}, worse on: {worse or 'no day'}")
    for scoring in scorings:
        _print_calibration(scoring)


def _print_scores(scorings: list[Scoring]) -> None:
    print("| Scoring | Forecasts | One rate | Times disabled | `relapse_risk` | Days worse |")
    print("|---|---|---|---|---|---|")
    for scoring in scorings:
        days_worse = f"{len(_worse_days(scoring))} of {len(scoring.by_day)}"
        cells = [scoring.name, *_score_cells(scoring.forecasts), days_worse]
        print(f"| {' | '.join(cells)} |")


def _print_single_days(scoring: Scoring) -> None:
    print(f"\n| {scoring.name}, from | Forecasts | One rate | Times disabled | `relapse_risk` |")
    print("|---|---|---|---|---|")
    for day in list(scoring.by_day)[::_WEEKS_BETWEEN_SINGLE_DAYS]:
        cells = [f"{day:%Y-%m-%d}", *_score_cells(scoring.by_day[day])]
        print(f"| {' | '.join(cells)} |")


def _score_cells(forecasts: list[Forecast]) -> list[str]:
    brier = Brier.of(forecasts)
    return [
        f"{len(forecasts):,}",
        f"{brier.overall:.4f}",
        _with_gain(brier.by_number, brier.overall),
        _with_gain(brier.product, brier.overall),
    ]


def _with_gain(score: float, overall: float) -> str:
    if not overall:
        return f"{score:.4f}"
    return f"{score:.4f} ({1 - score / overall:.1%})"


def _worse_days(scoring: Scoring) -> list[datetime]:
    """The days on which one rate for each episode number scores better than the product."""
    days = []
    for day, forecasts in scoring.by_day.items():
        brier = Brier.of(forecasts)
        if brier.product > brier.by_number:
            days.append(day)
    return days


def _print_calibration(scoring: Scoring) -> None:
    by_tenth: dict[int, list[Forecast]] = {}
    for forecast in scoring.forecasts:
        tenth = min(int(10 * forecast.product), 9)
        by_tenth.setdefault(tenth, []).append(forecast)

    print(f"\n| {scoring.name} | Forecasts | Mean risk | Relapsed |\n|---|---|---|---|")
    for tenth, forecasts in sorted(by_tenth.items()):
        band = f"{10 * tenth} to {10 * tenth + 10}%"
        said = fmean(forecast.product for forecast in forecasts)
        seen = fmean(forecast.relapsed for forecast in forecasts)
        print(f"| {band} | {len(forecasts):,} | {said:.0%} | {seen:.0%} |")


if __name__ == "__main__":
    typer.run(main)
