"""The plugin's options. Each is a flag, a variable and an ini key, in that order of precedence."""

import os
import platform
import re
import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import pytest

from pytest_flaky_tracker._listing import canonical_platform

_MAX_RUNS = 10_000
_PYTHON_VERSION = re.compile(r"py\d\.\d+")


class Mode(Enum):
    """What the plugin does with a quarantined test."""

    OBSERVE = "observe"
    SKIP = "skip"
    ONLY = "only"


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user has asked for."""

    source: str | Path  # a URL or a file
    mode: Mode
    runs: int
    platforms: tuple[str, ...]
    fixes: str  # the description of a pull request
    job: str  # empty for the default


# By name: what the value is called in `--help`, and what it does.
_OPTIONS = {
    "list": ("URL_OR_FILE", "The quarantine.json to obey. With none, the plugin does nothing."),
    "mode": ("MODE", "observe (the default), skip or only."),
    "runs": ("N", "How often a fixed test runs, and each test in the mode `only`. Default: 1."),
    "platform": ("NAME", "This session's platforms, with commas. Default: linux, mac or windows."),
    "fixes": ("TEXT", "A pull request's description. 'Fixes #N' makes that issue's tests count."),
    "job": ("NAME", "The name of this leg of CI's matrix, which must be the same in every run."),
}


def add_to(parser: pytest.Parser) -> None:
    group = parser.getgroup("quarantine", "tests that an issue has quarantined")
    for name, (metavar, meaning) in _OPTIONS.items():
        group.addoption(f"--quarantine-{name}", metavar=metavar, help=meaning)
        parser.addini(f"quarantine_{name}", help=meaning)


def read(config: pytest.Config) -> Options | None:
    """The options of this session, or None if it has no list."""
    source = _value(config, "list")
    if not source:
        return None
    return Options(
        source=_resolve_source(config, source),
        mode=_mode(_value(config, "mode") or "observe"),
        runs=_runs(_value(config, "runs") or "1"),
        platforms=_session_platforms(_value(config, "platform")),
        fixes=_value(config, "fixes"),
        job=_value(config, "job"),
    )


def _value(config: pytest.Config, name: str) -> str:
    """An empty flag overrides the ini key. An empty variable counts as unset, as is usual in CI."""
    flag = config.getoption(f"quarantine_{name}")
    if flag is not None:
        return str(flag).strip()
    variable = os.environ.get(f"PYTEST_QUARANTINE_{name.upper()}")
    return str(variable or config.getini(f"quarantine_{name}")).strip()


def _resolve_source(config: pytest.Config, source: str) -> str | Path:
    """A path from the ini file is relative to that file, and any other to the working folder."""
    if source.lower().startswith(("http://", "https://")):
        return source
    folder = config.invocation_params.dir
    if config.inipath and source == config.getini("quarantine_list"):
        folder = config.inipath.parent
    return folder / Path(source).expanduser()


def _mode(text: str) -> Mode:
    try:
        return Mode(text.lower())
    except ValueError:
        message = f"The quarantine mode is {text!r}. Choose observe, skip or only."
        raise pytest.UsageError(message) from None


def _runs(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= _MAX_RUNS):
        message = f"The quarantine runs are {text!r}. Give a number from 1 to {_MAX_RUNS}."
        raise pytest.UsageError(message)
    return int(text)


def _session_platforms(text: str) -> tuple[str, ...]:
    """The given words or else the system, and the Python version unless the words have one."""
    words = (text or platform.system()).lower().replace(",", " ").split()
    if not any(map(_PYTHON_VERSION.fullmatch, words)):
        words.append(f"py{sys.version_info.major}.{sys.version_info.minor}")
    return tuple(sorted(set(map(canonical_platform, words))))
