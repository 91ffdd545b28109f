"""The time and memory of a backfill, a poll and `list`."""

from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.figure import Figure
from benchmarks.rig import Cost, Plan, Rig

_MARK_TEN_OUT_OF_DATE = (
    "UPDATE issues SET fetched_at = NULL "
    "WHERE id IN (SELECT id FROM issues ORDER BY updated_at DESC, number LIMIT 10)"
)


def measure(plan: Plan) -> Iterator[Figure]:
    # Alternate a figure and its floor, so that noise on the machine affects both equally.
    backfills = []
    bare_backfills = []
    for _ in range(plan.repeats):
        backfills.append(plan.small.emptied().run("sync"))
        bare_backfills.append(plan.small.run(module="benchmarks.bare_client"))
    small_backfill = _median_cost(backfills)
    yield Figure(
        what="Backfill: CPU, against a bare client",
        value=small_backfill.cpu_seconds,
        floor=_median_cost(bare_backfills).cpu_seconds,
        unit="s",
        target=6,
    )
    if plan.large is None:
        return

    large_backfill = plan.large.emptied().run("sync")  # once, since it takes a minute or more
    yield Figure(
        what="Backfill: CPU at scale 10, against scale 1",
        value=large_backfill.cpu_seconds,
        floor=small_backfill.cpu_seconds,
        unit="s",
        target=11,
    )
    yield Figure(
        what="Backfill: peak memory, likewise",
        value=large_backfill.peak_megabytes,
        floor=small_backfill.peak_megabytes,
        unit="MB",
        target=1.3,
    )
    yield _growth(plan, plan.large, _poll, what="A poll with 10 changes, likewise", target=1.5)
    yield _growth(plan, plan.large, _list, what="`list`, likewise", target=2)


def _growth(
    plan: Plan, large: Rig, command: Callable[[Rig], Cost], *, what: str, target: float
) -> Figure:
    """A command's wall time at scale 10, against that at scale 1."""
    large_costs = []
    small_costs = []
    for _ in range(plan.repeats):
        large_costs.append(command(large))
        small_costs.append(command(plan.small))
    return Figure(
        what=what,
        value=1000 * _median_cost(large_costs).wall_seconds,
        floor=1000 * _median_cost(small_costs).wall_seconds,
        unit="ms",
        target=target,
    )


def _poll(rig: Rig) -> Cost:
    """A poll that fetches ten issues. We cannot change the API, so we change the database."""
    rig.execute(_MARK_TEN_OUT_OF_DATE)
    return rig.run("sync")


def _list(rig: Rig) -> Cost:
    return rig.run("list")


def _median_cost(costs: list[Cost]) -> Cost:
    return Cost(
        cpu_seconds=median(cost.cpu_seconds for cost in costs),
        wall_seconds=median(cost.wall_seconds for cost in costs),
        peak_megabytes=median(cost.peak_megabytes for cost in costs),
    )
