"""Draws a test's results as a table of jobs by runs."""

import numpy as np
from markupsafe import Markup

from tracker.dashboard import markup
from tracker.history.grids import Cell, CiRun, Grid
from tracker.text import one_line, plural, shorten, web_link
from tracker.times import readable

_LATEST_RUNS = 20
_EARLIER_FAILURES = 40
_MOST_JOBS = 25
_LONGEST_JOB_NAME = 120
_SHORT_COMMIT = 12

# Each has a sign of its own, so that colour is never needed.
_SIGNS = {
    Cell.PASSED: ("·", "passed"),
    Cell.FAILED: ("\N{MULTIPLICATION X}", "failed"),
    Cell.MIXED: ("±", "passed and failed"),
    Cell.OUTAGE: ("!", "failed in an outage"),
    Cell.MISSING: ("\N{EN DASH}", "the job ran without it"),
    Cell.UNKNOWN: ("?", "no result was stored"),
}


def show(grid: Grid) -> None:
    """Show the latest runs, newest first, and then the earlier runs in which the test failed."""
    newest_first = np.flatnonzero((grid.cells != Cell.IDLE).any(axis=0))[::-1]
    latest, earlier = newest_first[:_LATEST_RUNS], newest_first[_LATEST_RUNS:]
    failures = earlier[grid.failed[:, earlier].any(axis=0)]
    groups = [(f"Latest {plural(len(latest), 'run')}", latest.tolist())]
    if len(failures):
        groups.append(("Earlier failures", failures[:_EARLIER_FAILURES].tolist()))

    columns = [column for _, own in groups for column in own]
    active = np.flatnonzero((grid.cells[:, columns] != Cell.IDLE).any(axis=1)).tolist()
    failing_first = sorted(active, key=lambda row: -int(grid.failed[row, columns].sum()))
    rows = sorted(failing_first[:_MOST_JOBS])

    shown = set(grid.cells[np.ix_(rows, columns)].ravel().tolist())
    notes = [f"{sign} {words}" for cell, (sign, words) in _SIGNS.items() if cell in shown]
    if len(failures) > _EARLIER_FAILURES:
        notes.append(f"{plural(len(failures) - _EARLIER_FAILURES, 'older failing run')} not shown")
    if len(rows) < len(grid.jobs):
        notes.append(f"{plural(len(grid.jobs) - len(rows), 'other job')} not shown")

    body = Markup().join(_row(grid, row, groups) for row in rows)
    table = Markup(
        '<div class="runs" tabindex="0" role="region" aria-label="Results by job and run">'
        "<table><thead>{}</thead><tbody>{}</tbody></table></div><small>{}</small>"
    )
    markup.show(table.format(_head(grid, groups), body, markup.joined(notes, between="; ")))


def _head(grid: Grid, groups: list[tuple[str, list[int]]]) -> Markup:
    """The titles of the groups, and below them each day over its newest run."""
    titles, days = Markup(), Markup()
    for title, columns in groups:
        titles += Markup('<td></td><th colspan="{}"><b>{}</b></th>').format(len(columns), title)
        days += Markup("<td></td>")
        previous = ""
        for column in columns:
            day = f"{grid.runs[column].at:%b %d}"
            days += Markup("<th><span>{}</span></th>").format("" if day == previous else day)
            previous = day
    corner = Markup('<td class="job"></td>')
    return Markup("<tr>{0}{1}</tr><tr>{0}{2}</tr>").format(corner, titles, days)


def _row(grid: Grid, row: int, groups: list[tuple[str, list[int]]]) -> Markup:
    name = shorten(one_line(grid.jobs[row].label), _LONGEST_JOB_NAME)
    cells = Markup('<th class="job" scope="row">{}</th>').format(name)
    for _, columns in groups:
        cells += Markup("<td></td>") + Markup().join(_cell(grid, row, each) for each in columns)
    return Markup("<tr>{}</tr>").format(cells)


def _cell(grid: Grid, row: int, column: int) -> Markup:
    cell = Cell(grid.cells[row, column])
    if cell is Cell.IDLE:
        return Markup("<td></td>")
    sign, words = _SIGNS[cell]
    passed, failed, error, _ = grid.attempts(row, column)
    if passed + failed > 1:
        words = f"{passed:,} passed, {failed:,} failed"
    label = one_line(f"{_run_in_words(grid.runs[column])}: {words}. {error}").strip()

    content = Markup("<span>{}</span>").format(sign)
    if web_link(url := grid.url(row, column)):
        # Tab stops only at failures, since there are hundreds of passes.
        link = Markup('<a href="{}" target="_blank" rel="noopener" tabindex="{}" aria-label="{}">')
        content = link.format(url, 0 if failed else -1, label) + sign + Markup("</a>")
    return Markup('<td class="{}" title="{}">{}</td>').format(cell.name.lower(), label, content)


def _run_in_words(run: CiRun) -> str:
    commit = f", commit {run.commit[:_SHORT_COMMIT]}" if run.commit else ""
    return readable(run.at) + commit
