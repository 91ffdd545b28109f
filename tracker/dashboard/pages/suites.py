"""Where is the debt, and whose is it?"""

from functools import partial

from streamlit.column_config import ProgressColumn

from tracker.dashboard import filters, heat_map, markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, go_to, not_running_statuses
from tracker.dashboard.tables import Column
from tracker.history.state import Status
from tracker.presentation import wording
from tracker.presentation.colours import colour
from tracker.reports.query.filter import Filter
from tracker.reports.state.debt import OwnerDebt, owner_debts, suite_grid

_MOST_SUITES = 16


def show(context: PageContext) -> None:
    grid = context.cached(suite_grid, context.where, _MOST_SUITES)
    if not grid.suites:
        markup.section("Suites by platform", "The suites with the most tests not running.")
        widgets.empty("No test that matches the filters is known to be off or skipped.")
        return

    if context.reader.knows_skips(context.where):
        parts = f"In brackets: the total = {wording.BY_ISSUE} + {wording.IN_SOURCE}."
    else:
        parts = "The total is in brackets. How many more are skipped in source is unknown."
    markup.section(
        "Suites by platform",
        f"The {len(grid.suites)} of {grid.all_suites} suites with the most tests not running. "
        f"{parts} Click a cell for its tests.",
    )
    heat_map.show(grid, context.where)
    _show_owners(context)


def _show_owners(context: PageContext) -> None:
    debts = context.cached(owner_debts, context.where)
    if not debts:
        return
    markup.section("Owners", "A test with two owners counts for both. Click a row for its tests.")

    source_read = context.reader.knows_skips(context.where)

    def in_source(debt: OwnerDebt) -> int | str:
        if source_read:
            return debt.in_source  # as a number, so that the column sorts
        return wording.in_source_count(debt.in_source, source_read=False)

    most_tests = max(debt.tests for debt in debts)
    bar = ProgressColumn(format="%d", max_value=most_tests, color=colour(Status.DISABLED))
    columns: list[Column[OwnerDebt]] = [
        Column("Owner", lambda debt: debt.owner),
        Column(wording.NOT_RUNNING, lambda debt: debt.tests, bar),
        Column("Off by an issue", lambda debt: debt.tests - debt.in_source),
        Column("Skipped in source", in_source),
        Column("Median days off", lambda debt: debt.median_days),
        Column("Oldest, in days", lambda debt: debt.oldest_days),
        Column("Days off in all", lambda debt: debt.total_days),
    ]
    tables.pickable(debts, columns, key="owners", on_pick=partial(_open_tests_of, context.where))


def _open_tests_of(where: Filter, debt: OwnerDebt) -> None:
    filters.choose_owner(debt.owner, not_running_statuses(where))
    go_to(Destination("tests"))
