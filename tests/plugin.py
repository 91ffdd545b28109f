"""Chooses the tests of a run, and prepares its process. pyproject.toml loads it."""

import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings


def pytest_addoption(parser):
    parser.addoption(
        "--all",
        action="store_true",
        help="Also run the slow tests, those on PostgreSQL, and every example of a property.",
    )


def pytest_configure(config):
    settings.register_profile(
        "seeded",
        max_examples=100 if config.getoption("all") else 20,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")

    # A shell ignores SIGINT for a command under `&`, and the processes of tests would inherit that.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)

    # Containers often set this, and then every process of a test compiles its modules again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:  # on one worker, so that they share their servers
        item.add_marker(pytest.mark.xdist_group("browser"))


def pytest_collection_modifyitems(config, items):
    unwanted = _unwanted_markers(config)
    kept, left_out = [], []
    for item in items:
        markers = {marker.name for marker in item.iter_markers()}
        (left_out if markers & unwanted else kept).append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


def pytest_collection_finish():
    gc.freeze()  # what is imported by now stays, so the collector need not look at it again


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    unwanted = _unwanted_markers(config)
    if "slow" in unwanted:
        terminalreporter.line("Add --all for the slow tests and those on PostgreSQL.")
    elif "postgres" in unwanted:
        terminalreporter.line("Set TEST_POSTGRES_URL for the tests on PostgreSQL.")


def _unwanted_markers(config):
    if not config.getoption("all"):
        return {"slow", "postgres"}
    if os.environ.get("TEST_POSTGRES_URL") or os.environ.get("CI"):
        return set()
    return {"postgres"}
