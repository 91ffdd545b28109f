"""Gets the list once, and sets up the parts of the plugin that this process needs."""

from dataclasses import replace
from typing import Any

import pytest

from pytest_flaky_tracker._attempts import Recorder
from pytest_flaky_tracker._junit import JUnitCorrector
from pytest_flaky_tracker._listing import ListError, QuarantineList, fetch, parse
from pytest_flaky_tracker._matching import Quarantine
from pytest_flaky_tracker._modes import (
    FailureJudge,
    Repeater,
    Selector,
    Skipper,
    UnfinishedSessionGuard,
)
from pytest_flaky_tracker._options import Mode, Options
from pytest_flaky_tracker._summary import NoListWarning, Summary
from pytest_flaky_tracker._unmatched import UnmatchedFinder

_INPUT_KEY = "quarantine_list"
_NO_LIST = QuarantineList(repo="", rules="none", as_of="", entries=[])


class _WorkerSupplier:
    """Hands the list to pytest-xdist's workers, which must all collect the same tests."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_INPUT_KEY] = self._data


def start(config: pytest.Config, options: Options) -> None:
    if not hasattr(config, "workerinput"):
        _start_main_process(config, options)
    elif _INPUT_KEY in config.workerinput:
        quarantine = _apply_list(config, options, parse(config.workerinput[_INPUT_KEY]))
        config.pluginmanager.register(UnmatchedFinder(config, quarantine))


def _start_main_process(config: pytest.Config, options: Options) -> None:
    register = config.pluginmanager.register
    try:
        data = fetch(options.source)
        listing = parse(data)
    except ListError as error:
        register(NoListWarning(options, error))
        whole_suite = replace(options, mode=Mode.OBSERVE)
        _record(config, whole_suite, _quarantine(config, options, _NO_LIST))
        return

    quarantine = _apply_list(config, options, listing)
    recorder = _record(config, options, quarantine)
    unmatched = UnmatchedFinder(config, quarantine)
    register(unmatched)
    register(_WorkerSupplier(data))
    register(UnfinishedSessionGuard())
    register(Summary(options, quarantine, recorder, unmatched))


def _quarantine(config: pytest.Config, options: Options, listing: QuarantineList) -> Quarantine:
    working_folder = config.invocation_params.dir
    folder = ""
    if working_folder in config.rootpath.parents:
        folder = f"{config.rootpath.relative_to(working_folder).as_posix()}/"
    return Quarantine(listing, platforms=options.platforms, fixes=options.fixes, folder=folder)


def _apply_list(config: pytest.Config, options: Options, listing: QuarantineList) -> Quarantine:
    quarantine = _quarantine(config, options, listing)
    config.pluginmanager.register(FailureJudge(quarantine))
    if options.mode is Mode.SKIP:
        config.pluginmanager.register(Skipper(quarantine))
    elif options.mode is Mode.ONLY:
        config.pluginmanager.register(Selector(quarantine))
    if options.runs > 1:
        config.pluginmanager.register(Repeater(quarantine, options))
    return quarantine


def _record(config: pytest.Config, options: Options, quarantine: Quarantine) -> Recorder:
    """Start recording the real outcomes, and use them to correct any JUnit report."""
    recorder = Recorder(quarantine)
    config.pluginmanager.register(recorder)
    if config.getoption("xmlpath", None):
        config.pluginmanager.register(JUnitCorrector(config, options, quarantine, recorder))
    return recorder
