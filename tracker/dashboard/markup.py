"""Small pieces of HTML. Untrusted text goes through these, and never through Markdown.

Every function escapes a plain string, and keeps `Markup` as it is.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import streamlit as st
from markupsafe import Markup, escape

from tracker.dashboard.navigation import rows_address, wave_address
from tracker.filters import Filter
from tracker.presentation import wording
from tracker.presentation.colours import colour
from tracker.reports.query import Query, What
from tracker.reports.waves import WaveRow
from tracker.text import one_line, plural, printable, spaced, web_link

_LONGEST_UNWRAPPED = 22  # characters in a table's cell
_WAVES_IN_SIGHT = 3

# After `_`, `/`, `::` or `.` inside a name, but not inside `__main__` or a number such as 0.5.
_NAME_JOINT = re.compile(r"(?<=[^\W_][_/])(?=[^\W_])|(?<=::)(?=\w)|(?<=\w\.)(?=[^\W\d])")
_CODE = re.compile("`([^`]+)`")
_COUNTED_PHRASE = re.compile(r"\d[\d,]*(?: [a-z]+)+")  # such as "1,200 by issue"


@dataclass(frozen=True)
class Item:
    """An entry of a list: a headline, with a line of small print below."""

    headline: str
    small_print: str


def link(text: str, url: str | None) -> Markup:
    """A link to another site, or only its text if the address is missing or unsafe."""
    if not web_link(url or ""):
        return escape(text)
    return Markup('<a href="{}" target="_blank" rel="noopener">{}</a>').format(url, text)


def issue_link(number: int | None, url: str, title: str = "") -> Markup:
    """An issue's number as a link, if it has one, and then its title."""
    if number is None:
        return escape(title)
    return joined([link(f"#{number}", url), title], between=" ")


def issue_links(numbers: Iterable[int], urls: Iterable[str]) -> Markup:
    return joined(map(issue_link, numbers, urls), between=", ")


def inner_link(text: str, address: str) -> Markup:
    """A link to another page of the dashboard, by a relative address."""
    return Markup('<a href="{}" target="_self">{}</a>').format(address, _breakable(one_line(text)))


def count_link(count: int, query: Query, noun: str = "", words: str = "") -> Markup:
    """A query's count as a link to its rows, such as `3 tests disabled`. A zero is no link."""
    number = plural(count, noun) if noun else f"{count:,}"
    text = f"{number} {words}".strip()
    return inner_link(text, rows_address(query)) if count else escape(text)


def wave_link(wave: WaveRow) -> Markup:
    """A wave in one line, as a link to its page."""
    return inner_link(wave.line, wave_address(wave))


def waves(lead: str, found: Sequence[WaveRow]) -> None:
    """Show these words, and then a line for each wave. All but the first few are folded away."""
    lines = [Markup("<li>{}</li>").format(wave_link(wave)) for wave in found]
    html = Markup("{}<ul>{}</ul>").format(lead, Markup().join(lines[:_WAVES_IN_SIGHT]))
    if more := lines[_WAVES_IN_SIGHT:]:
        details = Markup("<details><summary>{}</summary><ul>{}</ul></details>")
        html += details.format(plural(len(more), "smaller wave"), Markup().join(more))
    show(Markup('<div class="waves">{}</div>').format(html))


def total(tests: Filter, *, by_issue: int, in_source: int) -> Markup:
    """The words of `wording.total`, with each of its numbers as a link to its rows."""
    counts = {What.BY_ISSUE: by_issue}
    if in_source:
        counts = {What.NOT_RUNNING: by_issue + in_source, **counts, What.IN_SOURCE: in_source}
    whats = iter(counts)
    text = wording.total(by_issue=by_issue, in_source=in_source)

    def link_phrase(phrase: re.Match[str]) -> str:
        what = next(whats)
        return (
            inner_link(phrase[0], rows_address(Query(tests, what))) if counts[what] else phrase[0]
        )

    return Markup(_COUNTED_PHRASE.sub(link_phrase, text))


def with_code(text: str) -> Markup:
    """A message whose commands and settings are in backticks, with those set as code."""
    parts = [escape(part) for part in _CODE.split(text)]
    parts[1::2] = [Markup("<code>{}</code>").format(part) for part in parts[1::2]]
    return Markup().join(parts)


def day(instant: datetime) -> Markup:
    """A date that never wraps."""
    return Markup("<time>{}</time>").format(f"{instant:%Y-%m-%d}")


def dotted(name: str, text: str = "") -> Markup:
    """A dot in the colour of a status, reason or platform, before the text or else that name."""
    dot = Markup('<span class="dot" style="background:{}"></span>').format(colour(name))
    return dot + (text or spaced(name))


def joined(parts: Iterable[str | None], between: str = " · ") -> Markup:
    """The parts that are not empty, in one line."""
    return escape(between).join(_breakable(part) for part in parts if part)


def copyable(text: str) -> Markup:
    """Plain text with a button that copies it."""
    # The button of `st.code` shows only on hover, and copies nothing on a page over plain HTTP.
    block = Markup('<div class="copyable"><div>{}</div><button type="button">Copy</button></div>')
    return block.format(text)


def heading(text: str, below: str) -> None:
    """Show a page's title."""
    title = text if isinstance(text, Markup) else _breakable(one_line(text))
    show(Markup("<h1>{}</h1><small>{}</small>").format(title, below))


def for_mouse(hint: str) -> Markup:
    """How to use a chart. A touch screen hides the hint, since its charts take no taps."""
    return Markup('<span class="for-mouse">{}</span>').format(hint)


def section(title: str, explanation: str) -> None:
    """Show the title of a part of a page, and how to read that part."""
    show(Markup("<h2>{}</h2><small>{}</small>").format(title, explanation))


def tile(label: str, value: str, note: str, explanation: str) -> Markup:
    """A headline number. If the value is a link, the whole tile is."""
    html = Markup(
        '<div class="tile" title="{}"><span>{}</span><strong>{}</strong><small>{}</small></div>'
    )
    return html.format(explanation, label, value, note)


def tiles(parts: Iterable[Markup]) -> None:
    """Show tiles in a row, which wraps on a narrow screen."""
    # `st.metric` takes links only as Markdown, and opens them in a new tab.
    show(Markup('<div class="tiles">{}</div>').format(Markup().join(parts)))


def items(entries: Iterable[Item]) -> None:
    """Show a list."""
    lines = Markup()
    for entry in entries:
        lines += Markup("<li>{}<small>{}</small></li>").format(entry.headline, entry.small_print)
    show(Markup("<ul>{}</ul>").format(lines))


def entry(headline: str, small_print: Iterable[str], *, last_line: str = "") -> None:
    """Show one entry of a list whose entries have widgets between them."""
    lines = Markup().join(Markup("<small>{}</small>").format(line) for line in small_print)
    show(Markup('<div class="entry">{}{}{}</div>').format(headline, lines, last_line))


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    """Show a table of text, numbers and instants."""
    show(_table(rows, header))


def records(rows: Iterable[Sequence[object]], *, header: Sequence[str]) -> None:
    """Show a table that cuts nothing short. Where it is narrow, each row becomes a card."""
    cell = Markup('<td data-label="{}"><div>{}</div></td>')
    lines = []
    for row in rows:
        cells = []
        for title, value in zip(header, row, strict=True):
            cells.append(cell.format(title, _formatted(value)))
        lines.append(Markup("<tr>{}</tr>").format(Markup().join(cells)))
    whole = Markup('<div class="records"><table>{}<tbody>{}</tbody></table></div>')
    show(whole.format(table_head(header), Markup().join(lines)))


def with_note(text: str, note: str) -> Markup:
    """The text, with a line of small print below if there is a note."""
    if not note:
        return escape(text)
    return Markup("{}<small>{}</small>").format(text, note)


def folded_table(
    summary: str, rows: Sequence[Sequence[object]], *, header: Sequence[str], is_open: bool = False
) -> None:
    """Show a line that opens to a table, or only the line if there are no rows."""
    if not rows:
        show(escape(summary))
        return
    details = Markup("<details {}><summary>{}</summary>{}</details>")
    show(details.format("open" if is_open else "", summary, _table(rows, header)))


def table_head(names: Sequence[str]) -> Markup:
    """The row of a table's column names; nothing if there are none."""
    if not names:
        return Markup()
    cells = Markup().join(Markup("<th><span>{}</span></th>").format(name) for name in names)
    return Markup("<thead><tr>{}</tr></thead>").format(cells)


def show(content: Markup) -> None:
    """Put HTML on the page, where the `.ft` rules of style.css apply to it."""
    st.html(printable(str(Markup('<div class="ft">{}</div>').format(content))))


def _breakable(text: str) -> Markup:
    """The text, free to wrap at each joint of a name. It still copies and is found whole."""
    if isinstance(text, Markup):
        return text
    return Markup("<wbr>").join(_NAME_JOINT.split(text))


def _table(rows: Iterable[Sequence[object]], header: Sequence[str]) -> Markup:
    body = Markup()
    for row in rows:
        cells = Markup().join(_cell(value) for value in row)
        body += Markup("<tr>{}</tr>").format(cells)
    return Markup("<table>{}<tbody>{}</tbody></table>").format(table_head(header), body)


def _cell(value: object) -> Markup:
    content = _formatted(value)
    is_short = len(content.striptags()) <= _LONGEST_UNWRAPPED
    return Markup('<td class="{}">{}</td>').format("short" if is_short else "long", content)


def _formatted(value: object) -> Markup:
    if value is None:
        return Markup()
    if isinstance(value, datetime):
        return escape(f"{value:%Y-%m-%d %H:%M}")
    if isinstance(value, int):
        return escape(f"{value:,}")
    return escape(value)
