"""The small controls that several pages share."""

import base64
import json
import math
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import streamlit as st

from tracker.dashboard import markup, navigation
from tracker.dashboard.context import PageContext
from tracker.filters import Filter
from tracker.parsing import Kind
from tracker.reports.query import Query
from tracker.reports.waves import wave_sizes, waves_in
from tracker.text import plural

T = TypeVar("T")

_PAGE_NUMBER = re.compile(r"[1-9][0-9]{0,8}")
_NEARBY_PAGES = 20  # how many pages the menu offers on each side of the open one


def empty(text: str) -> None:
    """Say why there is nothing to show."""
    st.info(text, icon=":material/search_off:")


def say_if_no_issues(context: PageContext, kind: Kind, *, title: str) -> bool:
    """Stand in for a page if no issue has ever named a test, or a job. Returns whether it did."""
    ever_named = Filter(repos=context.filters.repos, kind=kind, statuses=("all",))
    if context.count(Query(ever_named)):
        return False
    markup.heading(title, "")
    empty(f"No issue has disabled a {kind} yet, so this page has nothing to show.")
    if kind is Kind.TEST and not context.why_no_results(kind):
        triage = navigation.page_address("triage", context.filters)
        markup.show(markup.inner_link("Triage lists the tests that are flaky or broken", triage))
    return True


def name_waves(context: PageContext, query: Query, noun: str, *, most: int | None = None) -> bool:
    """Give a line to each wave among a query's rows, which `noun` names. Returns whether any is."""
    sizes = context.cached(wave_sizes, query)
    if not sizes:
        return False
    parts = context.cached(waves_in, query, most)
    total = plural(context.count(query), noun)
    lead = f"{sum(sizes.values()):,} of the {total} came in {plural(len(sizes), 'wave')}"
    lead += ":" if len(parts) == len(sizes) else ". The largest:"
    markup.waves(lead, [part.wave for part in parts])
    return True


def copyable(text: str) -> None:
    """Show plain text with a button that copies it. A long text scrolls."""
    markup.show(markup.copyable(text))


def offer_csv(file_name: str, make_text: Callable[[], str], *, key: str = "") -> None:
    """Show a button that downloads a table. `key` tells apart the tables of one page."""
    offer_file("Download CSV", file_name, make_text, key=f"csv {key}", icon=":material/download:")


def offer_file(
    label: str, file_name: str, make_text: Callable[[], str], *, key: str, icon: str | None = None
) -> None:
    """Show a button that downloads a file, whose text is made only on a click."""
    # A click also submits a search that was typed without Enter. `st.download_button` would send
    # the file of the run before, so the run that the click starts has to make the file.
    with st.container(gap=None, width="content"):
        if st.button(label, key=f"download {key}", icon=icon):
            content = base64.b64encode(make_text().encode()).decode()
            # The browser runs a script only if it differs from the last, hence the token.
            download = {"name": file_name, "base64": content, "token": secrets.token_hex(4)}
            script = f"<script>saveFile({json.dumps(download)})</script>"
            st.html(script, unsafe_allow_javascript=True)


def choose(parameter: str, labels: Mapping[str, str], default: str | None = None) -> str:
    """Offer a button for each label, and return the key of the chosen one: by default the first.

    The choice is kept in this parameter of the URL.
    """
    chosen = st.query_params.get(parameter, "")
    if chosen not in labels:
        chosen = default or next(iter(labels))

    with st.container(horizontal=True, gap="xsmall"):
        for name, label in labels.items():
            st.button(
                label,
                key=f"{parameter} {name}",
                type="primary" if name == chosen else "secondary",
                on_click=navigation.set_parameters,
                args=[{parameter: name, **dict.fromkeys(navigation.page_number_keys())}],
            )
    return chosen


def choose_list(parameter: str, *, labels: Mapping[str, str], counts: Mapping[str, int]) -> str:
    """The same for lists, each with its length. The default is the first that has entries."""
    with_counts = {name: f"{labels[name]} **{count:,}**" for name, count in counts.items()}
    with_entries = (name for name, count in counts.items() if count)
    return choose(parameter, with_counts, default=next(with_entries, None))


def one_page(entries: Sequence[T], *, size: int, key: str) -> Sequence[T]:
    """Offer the pages of a long list, and return the entries of the chosen page."""
    return entries[choose_page(len(entries), size=size, key=key)]


def choose_page(total: int, *, size: int, key: str) -> slice:
    """Offer the pages of a list of this length, and return the part that the URL asks for."""
    page_count = math.ceil(total / size)
    if page_count <= 1:
        return slice(0, size)

    parameter = navigation.PAGE_PREFIX + key
    asked = st.query_params.get(parameter, "")
    page = min(int(asked), page_count) if _PAGE_NUMBER.fullmatch(asked) else 1
    part = slice((page - 1) * size, min(page * size, total))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        _offer_pages(parameter, page=page, page_count=page_count)
        st.caption(f"{part.start + 1:,} to {part.stop:,} of {total:,}", width="content")
    return part


def _offer_pages(parameter: str, *, page: int, page_count: int) -> None:
    """Show a menu of pages, between buttons for the previous page and the next."""
    menu_key = f"menu {parameter}"

    def turn_to(number: int) -> None:
        navigation.set_parameters({parameter: str(number) if number > 1 else None})

    def button(label: str, number: int) -> None:
        exists = 1 <= number <= page_count
        key = f"{label} {parameter}"
        st.button(label, key=key, on_click=turn_to, args=[number], disabled=not exists)

    nearby = range(max(page - _NEARBY_PAGES, 1), min(page + _NEARBY_PAGES, page_count))
    button("Previous", page - 1)
    st.menu_button(
        f"Page {page:,}",
        sorted({1, *nearby, page_count}),
        format_func=lambda number: f"Page {number:,}",
        key=menu_key,
        on_click=lambda: turn_to(st.session_state[menu_key]),
    )
    button("Next", page + 1)
