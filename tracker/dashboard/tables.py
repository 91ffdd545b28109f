"""Tables whose rows lead somewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import streamlit as st
from markupsafe import Markup

from tracker.dashboard import markup, place, widgets
from tracker.dashboard.context import PageContext
from tracker.history.state import WITH_OPEN_ISSUE
from tracker.reports.rows import TargetRow
from tracker.text import plural, spaced

Row = TypeVar("Row")

_DEFAULT_ORDER = "Default order"


@dataclass(frozen=True)
class Field(Generic[Row]):
    """A column of `show`: its title, a row's cell, and what to sort by if it can be sorted."""

    title: str
    cell: Callable[[Row], object]  # text, `Markup` or a whole number
    sort_key: Callable[[Row], Any] | None = None


def show(rows: Sequence[Row], fields: Sequence[Field[Row]], *, key: str, page_size: int) -> None:
    """Show a page of rows as HTML, whose links work by keyboard and whose text is never cut."""
    sort_keys = {field.title: field.sort_key for field in fields if field.sort_key}
    with st.container(horizontal=True, vertical_alignment="center"):
        order = None
        if sort_keys and len(rows) > 1:
            order = _choose_order(list(sort_keys), key=key)
        if order:
            rows = sorted(rows, key=sort_keys[order])
        shown = widgets.one_page(rows, size=page_size, key=key)

    cells = []
    for row in shown:
        cells.append([field.cell(row) for field in fields])
    markup.records(cells, header=[field.title for field in fields])


def _choose_order(titles: list[str], *, key: str) -> str | None:
    """Offer the columns to sort by, and return the one that the URL names, if any."""
    parameter = place.sort_parameter(key)
    menu_key = f"order {key}"

    def sort_from_the_top() -> None:
        choice = st.session_state[menu_key]
        title = None if choice == _DEFAULT_ORDER else choice
        place.step_to({parameter: title, place.page_parameter(key): None})

    order = st.query_params.get(parameter)
    if order not in titles:
        order = None
    st.menu_button(
        f"Sort by: {order}" if order else "Sort by",
        [_DEFAULT_ORDER, *titles],
        key=menu_key,
        on_click=sort_from_the_top,
    )
    return order


def target_table(
    context: PageContext,
    rows: Sequence[TargetRow],
    *,
    key: str,
    most_rows: int = 14,
    extra: Sequence[Field[TargetRow]] = (),
) -> None:
    """Show tests or jobs, `most_rows` to a page. Each name links to its own page."""
    fields: list[Field[TargetRow]] = [
        Field("Name", lambda row: _name(context, row), lambda row: (row.name, row.suite)),
        Field("Status", _status, lambda row: row.status),
    ]
    if any(row.verdict for row in rows):
        fields.append(Field("Verdict", _verdict, _by_verdict_and_risk))
    fields += [
        Field("Platforms", lambda row: row.where, lambda row: row.where),
        Field("Since", _since, lambda row: row.since),
        *extra,
        Field("Relapses", lambda row: row.relapses, lambda row: -row.relapses),
        Field("Issues", _issues, lambda row: row.issues),
        Field("Owner", _owner, lambda row: (row.owners, row.assignees)),
    ]
    show(rows, fields, key=key, page_size=most_rows)


def _name(context: PageContext, row: TargetRow) -> str:
    link = widgets.target_link(context, row.kind, row.name, row.suite)
    repo = row.repo if len(context.health) > 1 else ""
    return markup.with_note(link, markup.joined([row.suite, row.file, repo]))


def _status(row: TargetRow) -> str:
    return markup.with_note(markup.dotted(row.status), _reason(row))


def _verdict(row: TargetRow) -> str:
    if not row.verdict:
        return ""
    risk = ""
    if row.relapse_risk is not None:
        risk = f"{row.relapse_risk:.0%} relapse risk"
    return markup.with_note(markup.dotted(row.verdict), risk)


def _by_verdict_and_risk(row: TargetRow) -> tuple[bool, str, float]:
    return row.verdict is None, row.verdict or "", row.relapse_risk or 0


def _since(row: TargetRow) -> str:
    day = Markup("<time>{}</time>").format(f"{row.since:%Y-%m-%d}")
    return markup.with_note(day, plural(int(row.age_days), "day"))


def _issues(row: TargetRow) -> str:
    links = markup.joined(map(markup.issue_link, row.issues, row.urls), between=", ")
    return markup.with_note(links, "high priority" if row.high_priority else "")


def _owner(row: TargetRow) -> str:
    assignees = ", ".join(f"@{login}" for login in row.assignees)
    return markup.with_note(", ".join(row.owners), assignees)


def _reason(row: TargetRow) -> str:
    """Where the source skips it, or else why its issue ended. Nothing while an issue is open."""
    if row.status in WITH_OPEN_ISSUE:
        return ""
    return row.skip or spaced(row.reason or "")
