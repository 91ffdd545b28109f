"""Entries that name no test, as after a rename or a typo."""

import os
from typing import Any

import pytest

from pytest_flaky_tracker._listing import ListEntry
from pytest_flaky_tracker._matching import Quarantine

_OUTPUT_KEY = "quarantine_unmatched"


class UnmatchedFinder:
    """Finds the entries that match nothing in a file that was collected whole."""

    def __init__(self, config: pytest.Config, quarantine: Quarantine) -> None:
        self._config = config
        self._quarantine = quarantine
        self._collected: set[str] = set()
        self._matched: set[ListEntry] = set()
        self._positions: set[int] = set()  # in the list, which all workers share

    @property
    def entries(self) -> list[ListEntry]:
        listed = self._quarantine.listing.entries
        return [listed[position] for position in sorted(self._positions)]

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._matched.update(self._quarantine.matching_entries(item.nodeid))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        # pytest reports no file of which only some node ids were asked for.
        if report.passed and "::" not in report.nodeid:
            self._collected.add(report.nodeid)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # `--last-failed` hides a file's other tests, and so does a class that cannot be collected.
        if self._config.getoption("lf", False) or session.testsfailed:
            return
        for position, entry in enumerate(self._quarantine.listing.entries):
            if entry.file and entry not in self._matched and self._was_collected(entry.file):
                self._positions.add(position)
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_OUTPUT_KEY] = sorted(self._positions)

    def _was_collected(self, file: str) -> bool:
        """Whether the file was collected, even if its path is not relative to pytest's rootdir."""
        if file in self._collected:
            return True
        if os.path.exists(self._config.rootpath / file):  # noqa: PTH110 - never raises
            return False
        return any(
            file.endswith(f"/{path}") or path.endswith(f"/{file}") for path in self._collected
        )

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Under pytest-xdist only the workers collect. A crashed worker has no output."""
        self._positions.update(getattr(node, "workeroutput", {}).get(_OUTPUT_KEY, ()))
