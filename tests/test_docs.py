"""The tables of the docs name exactly what the code has, each thing in one row."""

import re

import pytest
import typer

import tracker
from jobs.cli import app
from tests.support import ROOT
from tracker.filters import KEYS
from tracker.history.reasons import Outcome, Reason
from tracker.history.state import Status
from tracker.reports.findings.audit import CODES
from tracker.settings import RepoSettings, Settings
from tracker.subscription import Subscription

PAGES = [
    ROOT / "README.md",
    ROOT / "pytest-plugin/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]

PROGRAM = typer.main.get_command(app)

# Secrets come only from the environment, and tables only from the file.
SECRETS = {"github_token", "smtp_url"}
TABLES = {"repo", "digests"}


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def rows_of(page, *header):
    """The rows, as lists of cells, of the page's tables whose header starts with these cells."""
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", read(page), re.MULTILINE):
        headings, _rule, *body = [cells_of(line) for line in table.splitlines()]
        if tuple(headings[: len(header)]) == header:
            rows += body
    assert rows, f"{page} has no table that starts with {header}."
    return rows


def cells_of(line):
    cells = re.split(r"(?<!\\)\|", line)[1:-1]
    return [cell.strip() for cell in cells]


def names_in(rows, column=0):
    """What the column's code spans name, sorted. A name in two rows comes twice."""
    names = []
    for row in rows:
        names += re.findall(r"`([^`]+)`", row[column])
    return sorted(names)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


def flags_of(command):
    flags = set()
    for parameter in command.params:
        flags |= flags_in(" ".join(parameter.opts + parameter.secondary_opts))
    return flags


def commands_of(group, prefix=""):
    """Each command by its whole name, such as `digest send`."""
    commands = {}
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            commands |= commands_of(command, f"{prefix}{name} ")
        else:
            commands[prefix + name] = command
    return commands


def filter_flags():
    """The flags that the help lists as the shared filters."""
    flags = set()
    for parameter in PROGRAM.commands["list"].params:
        if parameter.rich_help_panel == "Filters":
            flags.update(parameter.opts + parameter.secondary_opts)
    return flags


def usages():
    """The usage lines of the commands table, such as `sync [--full]`."""
    return names_in(rows_of("cli.md", "Command", "Does"))


def command_in(usage):
    """The lower-case words that a usage line starts with."""
    return re.match(r"[a-z][a-z-]*(?: [a-z][a-z-]*)*", usage)[0]


def test_every_command_has_its_row():
    documented = [command_in(usage) for usage in usages()]

    assert sorted(documented) == sorted(commands_of(PROGRAM))


@pytest.mark.parametrize("name", commands_of(PROGRAM))
def test_a_commands_row_has_its_flags(name):
    flags = flags_of(commands_of(PROGRAM)[name])
    told_elsewhere = {"--format"}
    if filter_flags() <= flags:
        told_elsewhere |= filter_flags()

    (usage,) = [usage for usage in usages() if command_in(usage) == name]

    assert flags - told_elsewhere <= flags_in(usage)
    assert flags_in(usage) <= flags


def test_the_programs_options_have_their_rows():
    documented = names_in(rows_of("cli.md", "Option", "Meaning"))

    assert flags_in(" ".join(documented)) == flags_of(PROGRAM)


def test_the_filters_have_their_rows():
    documented = names_in(rows_of("cli.md", "Option", "Keeps"))

    assert flags_in(" ".join(documented)) == filter_flags()


def test_every_variable_has_its_row():
    variables = ["GH_TOKEN"]
    for key in Settings.model_fields.keys() - TABLES:
        prefix = "" if key.startswith("github_") else "TRACKER_"
        variables.append(prefix + key.upper())

    assert names_in(rows_of("cli.md", "Variable", "Key")) == sorted(variables)


def test_every_key_has_its_row():
    # `repo` has a table of its own.
    keys = Settings.model_fields.keys() - SECRETS - {"repo"}

    assert names_in(rows_of("cli.md", "Variable", "Key"), column=1) == sorted(keys)


@pytest.mark.parametrize(
    ("page", "heading", "names"),
    [
        pytest.param("cli.md", "Key", RepoSettings.model_fields, id="repository keys"),
        pytest.param("digests.md", "Key", Subscription.model_fields, id="digest keys"),
        pytest.param("concepts.md", "Status", Status, id="statuses"),
        pytest.param("concepts.md", "Reason", Reason, id="reasons"),
        pytest.param("concepts.md", "Outcome", Outcome, id="outcomes"),
        pytest.param("concepts.md", "Code", CODES, id="findings"),
    ],
)
def test_every_name_has_its_row(page, heading, names):
    assert names_in(rows_of(page, heading)) == sorted(names)


def test_every_url_parameter_has_its_row():
    only_in_the_api = {"kind", "at"}
    of_the_pages = names_in(rows_of("dashboard.md", "Parameter"))
    (targets_row,) = re.findall(r"^\| `/api/targets` .*", read("dashboard.md"), re.MULTILINE)

    assert set(of_the_pages) | only_in_the_api == set(KEYS)
    assert only_in_the_api <= set(names_in([cells_of(targets_row)], column=1))


def test_the_python_names_are_the_public_ones():
    documented = set(re.findall(r"`tracker\.(\w+)`", read("cli.md"))) - {"toml"}

    assert documented == set(tracker.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
