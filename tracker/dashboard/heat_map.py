"""The heat map of suites by platform. It is a table of links, as Plotly's reports no clicks."""

from dataclasses import replace

from markupsafe import Markup

from tracker.dashboard import markup
from tracker.dashboard.navigation import (
    in_source_address,
    not_running_address,
    off_by_issue_address,
)
from tracker.filters import Filter
from tracker.presentation.colours import heat
from tracker.reports.state.debt import Grid
from tracker.text import one_line

_NO_SUITE = "(no suite)"
_TABLE = Markup('<div class="heat"><table>{head}<tbody>{body}</tbody></table></div>')
_ROW = Markup('<tr><th scope="row">{name} ({total})</th>{cells}</tr>')
_EMPTY_CELL = Markup("<td></td>")
_CELL = Markup(
    '<td style="background:{shade}">'
    '<a href="{address}" target="_self" title="{description}">{count:,}</a></td>'
)


def show(grid: Grid, filters: Filter) -> None:
    """Show a grid that has at least one suite. Its links narrow the viewer's filter."""
    largest = max(max(counts, default=0) for counts in grid.counts)

    body = Markup()
    rows = zip(grid.suites, grid.counts, grid.totals, grid.in_source, strict=True)
    for suite, counts, not_running, in_source in rows:
        total = _total(filters, suite=suite, not_running=not_running, in_source=in_source)
        cells = Markup()
        for platform, count in zip(grid.platforms, counts, strict=True):
            cells += _cell(filters, suite=suite, platform=platform, count=count, largest=largest)
        body += _ROW.format(name=_name(suite), total=total, cells=cells)

    head = markup.table_head(["", *grid.platforms])
    markup.show(_TABLE.format(head=head, body=body))


def _total(filters: Filter, *, suite: str, not_running: int, in_source: int) -> Markup:
    """A suite's count, and its two parts if the source skips any. Each leads to its tests."""
    narrowed = replace(filters, suites=(suite,) if suite else ())

    def link(count: int, address: str) -> Markup:
        return markup.count_link(count, _only_suiteless(address, suite))

    total = link(not_running, not_running_address(narrowed))
    if not in_source:
        return total
    by_issue = link(not_running - in_source, off_by_issue_address(narrowed))
    return total + " = " + by_issue + " + " + link(in_source, in_source_address(narrowed))


def _only_suiteless(address: str, suite: str) -> str:
    """No filter stands for "has no suite", so the Tests page has a parameter of its own."""
    return address if suite else f"{address}&no_suite=true"


def _cell(filters: Filter, *, suite: str, platform: str, count: int, largest: int) -> Markup:
    """A count, shaded by its size, that leads to the tests it counts."""
    if not count:
        return _EMPTY_CELL
    suites = (suite,) if suite else ()
    narrowed = replace(filters, suites=suites, platforms=(platform,))
    return _CELL.format(
        shade=heat(count / largest),
        address=_only_suiteless(not_running_address(narrowed), suite),
        description=f"{_name(suite)} on {platform}: {count:,} not running",
        count=count,
    )


def _name(suite: str) -> str:
    return one_line(suite) or _NO_SUITE
