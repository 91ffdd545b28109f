"""Tables of the rows behind a query. They are sorted over all their rows, and come in pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from tracker.conventions.rules import HIGH_PRIORITY
from tracker.dashboard import markup, navigation, widgets
from tracker.dashboard.context import PageContext
from tracker.formats import to_csv
from tracker.history.state import WITH_OPEN_ISSUE, WITH_VERDICT, Change, Status
from tracker.parsing import Action, Kind
from tracker.presentation import wording
from tracker.reports.evidence.results import has_results, kinds_with_results
from tracker.reports.query import Query, What
from tracker.reports.rows import Order, TargetRow, Transition, row_type, rows
from tracker.text import plural, spaced

T = TypeVar("T")

_ROWS_PER_PAGE = 50
_DEFAULT_ORDER = "Default order"
_REVERSED = "-"  # before a column's title in the URL


@dataclass(frozen=True)
class TableColumn(Generic[T]):
    """A column's title, the cell that it makes of a row, and its order if it can be sorted."""

    title: str
    cell: Callable[[T], object]  # text, `Markup`, an instant or a whole number
    order: Order | None = None


# The column Since shows this too, but sorts by its date.
_OLDEST: TableColumn[TargetRow] = TableColumn(
    "Oldest", lambda row: row.disabled_days, Order("disabled_days", descending=True)
)


def show_rows(
    context: PageContext,
    query: Query,
    *,
    key: str,
    page_size: int = _ROWS_PER_PAGE,
    default_order: Order | None = None,
    csv_name: str = "",
) -> None:
    """Show one page of a query's rows, and offer all of them as CSV in the same order.

    `key` names the table's parameters in the URL, and by default its file.
    """
    columns: Sequence[TableColumn[Any]] = _transition_columns(context)
    if query.what.is_instant:
        columns = _test_or_job_columns(context, query)
    total = context.count(query)

    def make_csv() -> str:
        every_row = rows(context.reader, replace(query, without_waves=False), order)
        return to_csv(every_row, row_type(query))

    with toolbar():
        orders = [*columns, _OLDEST] if query.what.is_instant else columns
        order = choose_order(orders, key=key) or default_order
        widgets.offer_csv(f"{csv_name or key}.csv", make_csv, key=key)
        part = widgets.choose_page(total, size=page_size, key=key)
    if total:
        show(rows(context.reader, query, order, part), columns)


def show(shown: Sequence[T], columns: Sequence[TableColumn[T]]) -> None:
    """Show rows as HTML, whose links work by keyboard and whose text is never cut."""
    cells = []
    for row in shown:
        cells.append([column.cell(row) for column in columns])
    markup.records(cells, header=[column.title for column in columns])


def toolbar() -> DeltaGenerator:
    """A container for the controls above a table."""
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall")


def choose_order(columns: Sequence[TableColumn[T]], *, key: str) -> Order | None:
    """Offer the columns to sort by, and return the order that the URL asks for, if any."""
    orders = {column.title: column.order for column in columns if column.order}
    parameter = f"sort_{key}"
    menu_key = f"menu {parameter}"

    def sort_by(choice: str) -> None:
        value = None if choice == _DEFAULT_ORDER else choice
        navigation.set_parameters({parameter: value, navigation.PAGE_PREFIX + key: None})

    asked = st.query_params.get(parameter, "")
    title = asked.removeprefix(_REVERSED)
    order = orders.get(title)
    st.menu_button(
        f"Sort by: {title}" if order else "Sort by",
        [_DEFAULT_ORDER, *orders],
        key=menu_key,
        on_click=lambda: sort_by(st.session_state[menu_key]),
    )
    if order is None:
        return None

    is_reversed = asked != title
    order = replace(order, descending=order.descending != is_reversed)
    st.button(
        "Descending" if order.descending else "Ascending",
        key=f"reverse {parameter}",
        icon=":material/swap_vert:",
        on_click=sort_by,
        args=[title if is_reversed else _REVERSED + title],
    )
    return order


def name_link(context: PageContext, kind: Kind, name: str, suite: str, file: str = "") -> Markup:
    """The name of a test or a job, as a link to its own page."""
    address = navigation.detail_address(context.filters, kind, name, suite, file)
    return markup.inner_link(name, address)


def what_happened(row: Transition) -> Markup:
    """A transition in a word or two, after a dot in its colour."""
    is_unstable = row.change in (Change.NEW, Change.AGAIN) and row.action is Action.UNSTABLE
    return markup.dotted(Status.UNSTABLE if is_unstable else row.change, wording.what_happened(row))


def with_priority(name: str, *, is_high: bool) -> Markup:
    """A name, followed by a badge if its issue has the label for high priority."""
    badge = Markup('<span class="priority">{}</span>').format(HIGH_PRIORITY) if is_high else ""
    return markup.joined([name, badge], between=" ")


def _name(context: PageContext, row: TargetRow | Transition) -> Markup:
    link = name_link(context, row.kind, row.name, row.suite)
    return markup.with_note(
        with_priority(link, is_high=row.high_priority),
        markup.joined([row.suite, row.file, context.repo_label(row.repo)]),
    )


# Tests and jobs


def _test_or_job_columns(context: PageContext, query: Query) -> list[TableColumn[TargetRow]]:
    columns: list[TableColumn[TargetRow]] = [
        TableColumn("Name", lambda row: _name(context, row), Order("name")),
        TableColumn("Status", _status, Order("status")),
    ]
    if has_results(context.reader, query.filters):
        columns.append(TableColumn("Verdict", _verdict, Order("verdict")))
    has_tests = query.filters.kind is not Kind.JOB
    if has_tests and Kind.TEST in kinds_with_results(context.reader, query.filters):
        most_first = Order("failure_rate", descending=True)
        columns.append(TableColumn("Failure rate", _failure_rate, most_first))
    columns.append(TableColumn("Platforms", lambda row: row.where, Order("platforms")))
    columns.append(TableColumn("Since", _since, Order("since")))
    if query.filters.kind is Kind.JOB and query.what is What.LISTED:
        longest_first = Order("disabled_days", descending=True)
        columns.append(
            TableColumn("Days in all", lambda row: int(row.disabled_days or 0), longest_first)
        )
    return [
        *columns,
        TableColumn("Relapses", lambda row: row.relapses, Order("relapses", descending=True)),
        TableColumn("Issues", _issues, Order("issues")),
        TableColumn("Owner", _owner, Order("owners")),
    ]


def _status(row: TargetRow) -> str:
    """With no open issue, it also says where the skip is, or else why the last issue ended."""
    note = "" if row.status in WITH_OPEN_ISSUE else row.skip or spaced(row.reason or "")
    return markup.with_note(markup.dotted(row.status), note)


def _verdict(row: TargetRow) -> str:
    if not row.verdict:
        return ""
    risk = "" if row.relapse_risk is None else f"{row.relapse_risk:.0%} relapse risk"
    return markup.with_note(markup.dotted(row.verdict), risk)


def _failure_rate(row: TargetRow) -> str:
    if row.failure_rate is None:
        return ""
    red_runs = plural(row.red_runs, "red run") if row.red_runs else ""
    return markup.with_note(wording.percentage(row.failure_rate), red_runs)


def _since(row: TargetRow) -> str:
    """The date hides the real age of a test that was closed and reopened, or moved into source."""
    note = plural(int(row.age_days), "day")
    is_older = (row.disabled_days or 0) >= row.age_days + 1
    if is_older and row.kind is Kind.TEST and row.status in WITH_VERDICT:
        note = f"{plural(int(row.disabled_days or 0), 'day')} in all"
    return markup.with_note(markup.day(row.since), note)


def _issues(row: TargetRow) -> str:
    return markup.issue_links(row.issues, row.urls)


def _owner(row: TargetRow) -> str:
    assignees = ", ".join(f"@{login}" for login in row.assignees)
    return markup.with_note(", ".join(row.owners), assignees)


# Transitions


def _transition_columns(context: PageContext) -> list[TableColumn[Transition]]:
    most_first = Order("episode", descending=True)
    return [
        TableColumn("Name", lambda row: _name(context, row), Order("name")),
        TableColumn("Change", _change, Order("change")),
        TableColumn("When", _when, Order("at")),
        TableColumn("Platforms", lambda row: row.where, Order("platforms")),
        TableColumn("Times disabled", lambda row: row.episode, most_first),
        TableColumn("Issue", lambda row: markup.issue_link(row.issue, row.url), Order("issue")),
        TableColumn("Owner", lambda row: ", ".join(row.owners), Order("owners")),
    ]


def _change(row: Transition) -> str:
    """What happened, with a link to the evidence for why it did."""
    why = row.skip or spaced(row.reason or "")
    return markup.with_note(what_happened(row), markup.link(why, row.evidence_url) if why else "")


def _when(row: Transition) -> str:
    return markup.with_note(markup.day(row.at), f"{row.at:%H:%M} UTC")
