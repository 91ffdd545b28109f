"""Where is the debt, and whose is it?"""

from functools import partial

import streamlit as st

from tracker.dashboard import markup, plot, widgets
from tracker.dashboard.context import PageContext, go_to
from tracker.presentation import figures
from tracker.reports.state.debt import Grid, OwnerDebt, owner_debts, suite_grid

_MOST_SUITES = 16


def show(context: PageContext) -> None:
    grid = context.cached(suite_grid, context.where, _MOST_SUITES)
    shown = f"The {len(grid.suites)} of {grid.all_suites} suites" if grid.suites else "The suites"
    markup.section(
        "Suites by platform",
        f"{shown} with the most tests off; the total is in brackets. Click a cell for its tests.",
    )
    if not grid.suites:
        widgets.empty("No test that matches the filters is off.")
        return
    plot.show(figures.heat_map(grid), "heat", on_pick=partial(_open_cell, grid))
    _owners(context.cached(owner_debts, context.where))


def _open_cell(grid: Grid, column: int, row: int) -> None:
    suite = grid.suites[row]
    go_to("tests", suite=[suite] if suite else [], platform=[grid.platforms[column]])


def _owners(debts: list[OwnerDebt]) -> None:
    markup.section("Owners", "A test with two owners counts for both. Click a row for its tests.")
    bar = st.column_config.ProgressColumn(format="%d", max_value=debts[0].tests, color="#D55E00")
    widgets.pickable(
        "owners",
        debts,
        {
            "Owner": lambda debt: debt.owner,
            "Tests off": lambda debt: debt.tests,
            "Median days off": lambda debt: debt.median_days,
            "Oldest, in days": lambda debt: debt.oldest_days,
            "Days off in all": lambda debt: debt.total_days,
        },
        lambda debt: go_to("tests", owner=[debt.owner]),
        {"Tests off": bar},
    )
