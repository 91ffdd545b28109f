"""Small pieces of HTML. Markdown has too many ways to read a test's name, so none passes there."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import streamlit as st
from markupsafe import Markup, escape

from tracker.presentation.colours import colour
from tracker.text import one_line, spaced, web_link

_SHORT = 22


def link(text: str, url: str | None) -> Markup:
    if not web_link(url or ""):
        return escape(text)
    return Markup('<a href="{}" target="_blank" rel="noopener">{}</a>').format(url, text)


def inner_link(text: str, address: str) -> Markup:
    """To another page of the dashboard, by a relative address."""
    return Markup('<a href="{}" target="_self">{}</a>').format(address, one_line(text))


def dotted(name: str, text: str = "") -> Markup:
    dot = Markup('<span class="dot" style="background:{}"></span>').format(colour(name))
    return dot + (text or spaced(name))


def joined(parts: Iterable[str | None], between: str = " · ") -> Markup:
    return escape(between).join(filter(None, parts))


def heading(text: str, below: str) -> None:
    _show(Markup("<h1>{}</h1><small>{}</small>").format(one_line(text), below))


def section(title: str, explanation: str) -> None:
    _show(Markup("<h2>{}</h2><small>{}</small>").format(title, explanation))


def items(rows: Iterable[tuple[str, str]]) -> None:
    """A list of headlines, each with a line of small print."""
    lines = (Markup("<li>{}<small>{}</small></li>").format(*row) for row in rows)
    _show(Markup("<ul>{}</ul>").format(Markup().join(lines)))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    head = Markup().join(Markup("<th>{}</th>").format(name) for name in header)
    body = Markup().join(Markup("<tr>{}</tr>").format(Markup().join(map(_cell, r))) for r in rows)
    top = Markup("<thead><tr>{}</tr></thead>").format(head) if header else ""
    _show(Markup("<table>{}<tbody>{}</tbody></table>").format(top, body))


def _cell(value: Any) -> Markup:
    if isinstance(value, datetime):
        value = f"{value:%Y-%m-%d %H:%M}"
    content = escape("" if value is None else f"{value:,}" if isinstance(value, int) else value)
    kind = "short" if len(content.striptags()) <= _SHORT else "long"
    return Markup('<td class="{}">{}</td>').format(kind, content)


def _show(content: Markup) -> None:
    st.html(str(Markup('<div class="ft">{}</div>').format(content)))
