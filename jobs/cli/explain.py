"""`parse`: what an issue would do, before it is filed."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.options import FormatOption, Repo, listed, repo_names
from jobs.cli.output import Format, say, write
from jobs.cli.session import session_of
from tracker.errors import UsageError
from tracker.formats import plain, to_json, write_csv
from tracker.parsing import Rules, parse
from tracker.parsing.effect import effects

app = typer.Typer()
_CSV = ["kind", "action", "name", "suite", "platforms", "effective", "problems"]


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
    """Explain what an issue would do, under PyTorch's rules or those of --repo."""
    rules = session_of(context).settings.rules(*repo_names([repo])) if repo else Rules()
    parsed = parse(title, _read(body_file) if body_file else body, rules)
    if form is Format.JSON:
        write(to_json(plain(parsed) | {"effects": effects(parsed)}))
    elif form is Format.CSV:
        shared = dict.fromkeys(_CSV) | {"kind": parsed.kind, "action": parsed.action}
        shared["problems"] = [problem.code for problem in parsed.problems]
        write(write_csv([shared | row for row in plain(parsed)["targets"] or [{}]], _CSV))
    else:
        say(*effects(parsed))
        for problem in parsed.problems:
            say("", f"{problem.code}: {problem.message}")
            say(*(f"  {line}" for line in f"Fix: {problem.fix}".splitlines()))


def _read(path: Path) -> str:
    from tracker.encoding import decode

    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
