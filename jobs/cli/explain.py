"""`parse`: what an issue would do, before it is filed."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.options import FormatOption, Repo, checked_repo, listed
from jobs.cli.output import Format, say, write
from jobs.cli.session import session_of
from tracker.errors import UsageError
from tracker.formats import plain, to_json, write_csv
from tracker.parsing import Parsed, Rules, parse
from tracker.parsing.model import effects

app = typer.Typer()

_CSV_COLUMNS = ["kind", "action", "name", "suite", "platforms", "effective", "problems"]


@app.command(
    "parse", **listed("Ask", 'parse "DISABLED test_x (__main__.TestY)" --body "Platforms: mac"')
)
def parse_issue(
    context: typer.Context,
    title: Annotated[str, typer.Argument(help="The issue's title.")],
    body: Annotated[str, typer.Option(help="The issue's body.")] = "",
    body_file: Annotated[Path | None, typer.Option(help="Read the body from a file.")] = None,
    repo: Repo = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Explain what an issue would do, under the default rules or those of --repo."""
    rules = Rules()
    if repo:
        from tracker.store.opening import rules_in_force

        rules = rules_in_force(session_of(context).settings, checked_repo(repo))
    if body_file:
        body = _read(body_file)
    parsed = parse(title, body, rules)

    if form is Format.JSON:
        write(to_json(plain(parsed) | {"effects": effects(parsed)}))
    elif form is Format.CSV:
        write(_as_csv(parsed))
    else:
        _explain(parsed)


def _explain(parsed: Parsed) -> None:
    say(*effects(parsed))
    for problem in parsed.problems:
        say("", f"{problem.code}: {problem.message}")
        if problem.fix:
            say(*(f"  {line}" for line in f"Fix: {problem.fix}".splitlines()))


def _as_csv(parsed: Parsed) -> str:
    """A row for each test or job. An issue that names none gets one row, for its problems."""
    issue_cells = dict.fromkeys(_CSV_COLUMNS)
    issue_cells["kind"] = parsed.kind
    issue_cells["action"] = parsed.action
    issue_cells["problems"] = [problem.code for problem in parsed.problems]

    rows = [issue_cells | target for target in plain(parsed)["targets"]]
    return write_csv(rows or [issue_cells], _CSV_COLUMNS)


def _read(path: Path) -> str:
    from tracker.encoding import decode

    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
