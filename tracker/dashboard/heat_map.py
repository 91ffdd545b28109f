"""The heat map of suites by platform. It is a table of links, as Plotly's reports no clicks."""

from dataclasses import replace

from markupsafe import Markup

from tracker.dashboard import markup
from tracker.dashboard.navigation import not_running_address
from tracker.presentation.colours import heat
from tracker.reports.query.filter import Filter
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


def show(grid: Grid, where: Filter) -> None:
    """Show a grid that has at least one suite. Its links narrow the viewer's filter."""
    largest = max(max(counts, default=0) for counts in grid.counts)

    body = Markup()
    rows = zip(grid.suites, grid.counts, grid.totals, grid.in_source, strict=True)
    for suite, counts, not_running, in_source in rows:
        total = f"{not_running:,}"
        if in_source:
            total += f" = {not_running - in_source:,} + {in_source:,}"
        cells = Markup()
        for platform, count in zip(grid.platforms, counts, strict=True):
            cells += _cell(where, suite=suite, platform=platform, count=count, largest=largest)
        body += _ROW.format(name=_name(suite), total=total, cells=cells)

    head = markup.table_head(["", *grid.platforms])
    markup.show(_TABLE.format(head=head, body=body))


def _cell(where: Filter, *, suite: str, platform: str, count: int, largest: int) -> Markup:
    """A count, shaded by its size, that leads to the tests it counts."""
    if not count:
        return _EMPTY_CELL
    # No filter stands for "has no suite", so such a cell leads to all of the platform's tests.
    suites = (suite,) if suite else ()
    narrowed = replace(where, suites=suites, platforms=(platform,))
    return _CELL.format(
        shade=heat(count / largest),
        address=not_running_address(narrowed),
        description=f"{_name(suite)} on {platform}: {count:,} not running",
        count=count,
    )


def _name(suite: str) -> str:
    return one_line(suite) or _NO_SUITE
