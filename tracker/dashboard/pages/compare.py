"""What changed since the release cut?"""

from datetime import datetime
from functools import partial
from pathlib import PurePath

import streamlit as st

from tracker.dashboard import markup, widgets
from tracker.dashboard.context import PageContext
from tracker.dashboard.navigation import Destination
from tracker.errors import NoDataError, UsageError
from tracker.formats import to_csv
from tracker.presentation.wording import SOURCE_UNREAD
from tracker.reports.change.compare import Difference, compare, count_differences
from tracker.reports.export import list_files
from tracker.text import markdown, spaced
from tracker.times import DAY, midnight, readable

_DEFAULT_DAYS = 30
_DIFFERENCES_PER_PAGE = 10

# The kinds of difference that have a tile, each with its explanation.
_TILES = {
    "disabled": "Running at the first date, off at the second.",
    "reenabled": "Off at the first date, and running again at the second.",
    "widened": "Off at both dates, and on more platforms at the second.",
    "narrowed": "Off at both dates, and on fewer platforms at the second.",
}


def show(context: PageContext) -> None:
    _explain_dates(context)
    since = _first_instant(context)
    differences = context.cached(compare, context.filters, since)
    counts = count_differences(differences)

    period = f"{since:%Y-%m-%d %H:%M} to {readable(context.now)}"
    markup.section(
        period, f"Each number counts tests and jobs. With no dates, the last {_DEFAULT_DAYS} days."
    )
    with widgets.tile_row():
        for change, explanation in _TILES.items():
            label = spaced(change).capitalize()
            if counts[change]:
                address = Destination("compare", {"change": change}).address(context.filters)
                label = f"[{label}]({address})"
            st.metric(label, f"{counts[change]:,}", help=explanation, border=True)
    if not context.reader.knows_skips(context.filters):
        st.warning(SOURCE_UNREAD)

    if differences:
        _show_differences(context, differences)
        _offer_csv(differences, since=since, until=context.now)
    elif since == context.now:
        widgets.empty("Both dates stand for the same instant, so there is nothing to compare.")
    else:
        widgets.empty("Nothing that matches the filters changed between these dates.")
    _show_ci_lists(context, since)


def _explain_dates(context: PageContext) -> None:
    """Say so if a date lies past the data, whose end then stands in for it."""
    filters = context.filters
    data_end = context.reader.now(filters.at(None))
    for label, instant in (("From", filters.since), ("To", filters.until)):
        if instant and instant > data_end:
            st.warning(
                f"{label} is {instant:%Y-%m-%d}, but the data ends at {readable(data_end)}. "
                "That end is used in its place."
            )
    if filters.statuses or filters.verdicts or filters.assignees or filters.only:
        st.caption("Status, Verdict, Assignee and Only go by the second date.")


def _first_instant(context: PageContext) -> datetime:
    """Where the comparison starts, which is never after the end of the data."""
    if context.filters.since:
        return min(context.filters.since, context.now)
    return midnight(context.now) - _DEFAULT_DAYS * DAY


def _show_differences(context: PageContext, differences: list[Difference]) -> None:
    """Offer a button for each kind of difference, and list one page of the chosen kind."""
    counts = count_differences(differences)
    labels = {change: spaced(change).capitalize() for change in counts}
    chosen = widgets.choose_list("change", labels=labels, counts=counts)
    rows = [row for row in differences if row.change == chosen]

    entries = []
    for row in widgets.one_page(rows, size=_DIFFERENCES_PER_PAGE, key=chosen):
        name = widgets.target_link(context, row.kind, row.name, row.suite)
        facts = [
            row.suite or row.kind,
            row.where,
            f"{row.at:%Y-%m-%d}",
            markup.issue_link(row.issue, row.url),
            spaced(row.reason or ""),
        ]
        entries.append(markup.Item(name, small_print=markup.joined(facts)))
    markup.items(entries)


def _offer_csv(differences: list[Difference], *, since: datetime, until: datetime) -> None:
    widgets.offer_csv(
        f"changes-{since:%Y-%m-%d}-to-{until:%Y-%m-%d}.csv",
        partial(to_csv, differences, Difference),
        help_text="The differences of every kind.",
    )


def _show_ci_lists(context: PageContext, since: datetime) -> None:
    """Offer the files of `export` for both instants, or say why it refuses."""
    markup.section(
        "CI's lists",
        "The whole lists of either instant, as CI publishes them. "
        "No filter but Repository and the dates applies.",
    )
    # Only the repository and the instant shape the lists, so every filter shares them.
    whole_repo = context.filters.unfiltered
    try:
        files_before = context.cached(list_files, whole_repo.at(since))
        files_after = context.cached(list_files, whole_repo)
    except (NoDataError, UsageError) as refusal:
        st.info(markdown(str(refusal)))
        return
    _offer_files(files_before, at=since, key="before")
    _offer_files(files_after, at=context.now, key="after")


def _offer_files(files: dict[str, str], *, at: datetime, key: str) -> None:
    """Show a date, and a download button for each of its files."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"{at:%Y-%m-%d}", width=90)
        for file_name, text in files.items():
            st.download_button(
                file_name,
                data=text,
                file_name=f"{PurePath(file_name).stem}-{at:%Y-%m-%d}.json",
                mime="application/json",
                key=f"{key} {file_name}",
                on_click="ignore",
            )
