"""Where is the debt, and whose is it?"""

from streamlit.column_config import ProgressColumn

from tracker.dashboard import filters, heat_map, markup, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination, go_to
from tracker.dashboard.tables import Column
from tracker.history.state import Status
from tracker.presentation.colours import colour
from tracker.reports.state.debt import OwnerDebt, owner_debts, suite_grid

_MOST_SUITES = 16


def show(context: PageContext) -> None:
    grid = context.cached(suite_grid, context.where, _MOST_SUITES)
    if not grid.suites:
        markup.section("Suites by platform", "The suites with the most tests off.")
        widgets.empty("No test that matches the filters is off.")
        return

    markup.section(
        "Suites by platform",
        f"The {len(grid.suites)} of {grid.all_suites} suites with the most tests off; "
        "the total is in brackets. Click a cell for its tests.",
    )
    heat_map.show(grid, context.where)
    _show_owners(context)


def _show_owners(context: PageContext) -> None:
    debts = context.cached(owner_debts, context.where)
    if not debts:
        return
    markup.section("Owners", "A test with two owners counts for both. Click a row for its tests.")

    most_tests = max(debt.tests for debt in debts)
    bar = ProgressColumn(format="%d", max_value=most_tests, color=colour(Status.DISABLED))
    columns: list[Column[OwnerDebt]] = [
        Column("Owner", lambda debt: debt.owner),
        Column("Tests off", lambda debt: debt.tests, bar),
        Column("Median days off", lambda debt: debt.median_days),
        Column("Oldest, in days", lambda debt: debt.oldest_days),
        Column("Days off in all", lambda debt: debt.total_days),
    ]
    tables.pickable(debts, columns, key="owners", on_pick=_open_tests_of)


def _open_tests_of(debt: OwnerDebt) -> None:
    filters.choose_owner(debt.owner)
    go_to(Destination("tests"))
