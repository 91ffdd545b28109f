"""Where is the debt, and whose is it?"""

from dataclasses import replace

import streamlit as st

from tracker.dashboard import heat_map, markup, sidebar, tables, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import (
    in_source_address,
    not_running_address,
    off_by_issue_address,
)
from tracker.dashboard.tables import Field
from tracker.filters import Filter
from tracker.history.state import NOT_RUNNING
from tracker.presentation import wording
from tracker.reports.state.debt import OwnerDebt, owner_debts, suite_grid

_OWNERS_PER_PAGE = 20
_MOST_SUITES = 16


def show(context: PageContext) -> None:
    sidebar.say_ignored(
        context.filters, ["from"], why="This page counts one moment, which To sets."
    )
    context = replace(context, filters=replace(context.filters, since=None))
    grid = context.cached(suite_grid, context.filters, _MOST_SUITES)
    if not grid.suites:
        markup.section("Suites by platform", "The suites with the most tests not running.")
        widgets.empty(_why_empty(context.filters))
        return

    if context.reader.knows_skips(context.filters):
        parts = f"In brackets: the total = {wording.BY_ISSUE} + {wording.IN_SOURCE}."
    else:
        parts = "The total is in brackets. How many more are skipped in source is unknown."
    which = "Every suite with a test not running."
    if len(grid.suites) < grid.all_suites:
        which = f"The {len(grid.suites)} of {grid.all_suites} suites with the most not running."
    markup.section("Suites by platform", f"{which} {parts} Click a number for its tests.")
    if context.filters.only and len(context.filters.platforms) > 1:
        st.caption(
            "With Only, a cell counts the tests whose issues name that platform alone. "
            "Those that name several of the chosen platforms are only in the total."
        )
    heat_map.show(grid, context.filters)
    _show_owners(context)


def _why_empty(filters: Filter) -> str:
    if filters.statuses and not set(filters.statuses).intersection(NOT_RUNNING):
        return "This page counts tests that are not running, and Status leaves all of those out."
    return "No test that matches the filters is known to be off or skipped."


def _show_owners(context: PageContext) -> None:
    debts = context.cached(owner_debts, context.filters)
    if not debts:
        return
    markup.section("Owners", "A test with two owners counts for both. Click a count for its tests.")

    source_read = context.reader.knows_skips(context.filters)

    def theirs(debt: OwnerDebt) -> Filter:
        return replace(context.filters, owners=(debt.owner,))

    def name(debt: OwnerDebt) -> str:
        return markup.inner_link(debt.owner, not_running_address(theirs(debt)))

    def not_running(debt: OwnerDebt) -> str:
        return markup.count_link(debt.tests, not_running_address(theirs(debt)))

    def by_issue(debt: OwnerDebt) -> str:
        return markup.count_link(debt.tests - debt.in_source, off_by_issue_address(theirs(debt)))

    def in_source(debt: OwnerDebt) -> str:
        if source_read:
            return markup.count_link(debt.in_source, in_source_address(theirs(debt)))
        return wording.in_source_count(debt.in_source, source_read=False)

    fields: list[Field[OwnerDebt]] = [
        Field("Owner", name, lambda debt: debt.owner),
        Field(wording.NOT_RUNNING, not_running, lambda debt: -debt.tests),
        Field("Off by an issue", by_issue, lambda debt: debt.in_source - debt.tests),
        Field("Skipped in source", in_source, lambda debt: -debt.in_source),
        Field("Median days off", lambda debt: debt.median_days, lambda debt: -debt.median_days),
        Field("Oldest, in days", lambda debt: debt.oldest_days, lambda debt: -debt.oldest_days),
        Field("Days off in all", lambda debt: debt.total_days, lambda debt: -debt.total_days),
    ]
    tables.show(debts, fields, key="owners", page_size=_OWNERS_PER_PAGE)
