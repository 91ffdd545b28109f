"""Completes and corrects the report of `--junit-xml`, after pytest has written it.

pytest writes a quarantined failure as a skip, and a retried failure as a pass.
"""

import copy
import os
import re
from collections import defaultdict
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import pytest

from pytest_flaky_tracker._attempts import Attempt, Recorder
from pytest_flaky_tracker._matching import Address, Quarantine
from pytest_flaky_tracker._options import Mode, Options
from pytest_flaky_tracker._origin import origin_properties

_Names = tuple[str | None, str | None]

_OUTCOMES = ("failure", "error", "skipped")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class JUnitCorrector:
    """Gives the report its origin, each case its file, and each attempt its true outcome."""

    def __init__(
        self, config: pytest.Config, options: Options, quarantine: Quarantine, recorder: Recorder
    ) -> None:
        # Found as pytest finds it, and before a test can change the working folder.
        self._path = Path(os.path.expandvars(config.getoption("xmlpath"))).expanduser().absolute()
        self._prefix = config.getoption("junitprefix")
        self._config = config
        self._options = options
        self._quarantine = quarantine
        self._recorder = recorder
        self._properties = origin_properties(config.rootpath, options.platforms, options.job)
        if not config.pluginmanager.has_plugin("repeat"):
            # The tracker would take the parameters `[1-2]` and `[2-2]` for pytest-repeat's.
            self._properties["exact_names"] = "true"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if not self._path.is_file():  # such as /dev/null
            return
        tree = ElementTree.parse(self._path)
        for suite in tree.iter("testsuite"):
            self._add_properties(suite)
            self._correct_cases(suite)
        tree.write(self._path, encoding="utf-8", xml_declaration=True)

    def _add_properties(self, suite: Element) -> None:
        properties = suite.find("properties")
        if properties is None:
            properties = Element("properties")
            suite.insert(0, properties)
        mode = "suite" if self._ran_the_suite_once() else "repeats"
        for name, value in (self._properties | {"mode": mode}).items():
            SubElement(properties, "property", name=name, value=_xml_safe(value))

    def _ran_the_suite_once(self) -> bool:
        """A test may pass whenever it runs alone, so the tracker trusts only the suite's passes."""
        if self._options.mode is Mode.ONLY:
            return False
        if self._options.runs > 1 and any(map(self._quarantine.fixed, self._recorder.attempts)):
            return False
        return not (_picks_tests(self._config) or _repeats_tests(self._config))

    def _correct_cases(self, suite: Element) -> None:
        cases_by_name: dict[_Names, list[Element]] = defaultdict(list)
        for case in suite.iterfind("testcase"):
            cases_by_name[case.get("classname"), case.get("name")].append(case)

        for node_id in self._recorder.ordinary_tests:
            test = self._quarantine.reported_address(node_id)
            cases = cases_by_name[self._names_in_report(node_id)]
            for case in cases:
                case.set("classname", self._with_prefix(_classname(test)))
                # A dotted name alone does not say where the file's part ends.
                case.set("file", test.file)
            if cases and node_id in self._recorder.retries:
                _fold_retries(cases, list(self._recorder.retries[node_id].values()))
            if node_id in self._recorder.crashed_tests:
                # A crash after the teardown leaves a pass too, which would look like a flake.
                cases[:] = filter(_has_outcome, cases)
        for node_id, attempts in self._recorder.attempts.items():
            test = self._quarantine.reported_address(node_id)
            names = self._names_in_report(node_id)
            cases_by_name[names] = _cases_of(test, attempts, originals=cases_by_name[names])

        others = [child for child in suite if child.tag != "testcase"]
        all_cases = list(chain.from_iterable(cases_by_name.values()))
        suite[:] = others + all_cases
        suite.set("tests", str(len(all_cases)))
        suite.set("failures", str(len(suite.findall("testcase/failure"))))
        suite.set("errors", str(len(suite.findall("testcase/error"))))
        suite.set("skipped", str(len(suite.findall("testcase/skipped"))))

    def _names_in_report(self, node_id: str) -> _Names:
        """The `classname` and the `name` under which pytest has written a test."""
        test = Address.of(node_id)
        name = node_id.removeprefix("::".join([test.file, *test.classes, ""]))
        return self._with_prefix(_classname(test)), name

    def _with_prefix(self, classname: str) -> str:
        return f"{self._prefix}.{classname}" if self._prefix else classname


def _picks_tests(config: pytest.Config) -> bool:
    """Whether the session runs single tests, or none. A shard or a marker still makes a suite."""
    if any(
        config.getoption(name, False) for name in ("lf", "stepwise", "collectonly", "setuponly")
    ):
        return True
    return bool(config.args) and all("::" in argument for argument in config.args)


def _repeats_tests(config: pytest.Config) -> bool:
    """Whether pytest-repeat, pytest-flakefinder or pytest-xdist runs each test several times."""
    return bool(
        (config.pluginmanager.has_plugin("repeat") and config.getoption("count") > 1)
        or config.getoption("flake_finder_enable", False)
        or config.getoption("dist", None) == "each"
    )


def _fold_retries(cases: list[Element], retries: list[Attempt]) -> None:
    """Put an ordinary test's retries inside its last case, as Surefire does."""
    false_passes = [case for case in cases[:-1] if not _has_outcome(case)]
    for false_pass in false_passes[: len(retries)]:
        cases.remove(false_pass)
    last = cases[-1]
    tag = "rerunFailure" if _has_outcome(last) else "flakyFailure"
    for retry in retries:
        SubElement(last, tag, type="", message=_xml_safe(retry.message))


def _has_outcome(case: Element) -> bool:
    return any(child.tag in _OUTCOMES for child in case)


def _cases_of(test: Address, attempts: list[Attempt], originals: list[Element]) -> list[Element]:
    """A case for each attempt, in the order in which they ran. pytest may have written fewer."""
    originals = originals or [Element("testcase")]
    cases = []
    for index, attempt in enumerate(attempts):
        original = originals[min(index, len(originals) - 1)]
        cases.append(_case(test, attempt, original))
    return cases


def _classname(test: Address) -> str:
    module = test.file.removesuffix(".py").replace("/", ".")
    return ".".join([module, *test.classes])


def _case(test: Address, attempt: Attempt, original: Element) -> Element:
    """A case with the original's properties and output, and the attempt's outcome."""
    case = copy.deepcopy(original)
    case[:] = [child for child in case if child.tag not in _OUTCOMES]
    case.set("classname", _classname(test))
    case.set("name", _xml_safe(test.name + test.parameters))
    case.set("file", test.file)
    case.set("time", f"{attempt.seconds:.3f}")
    if attempt.outcome == "failed":
        failure = SubElement(case, "failure", message=_xml_safe(attempt.message))
        failure.text = _xml_safe(attempt.details)
    elif attempt.outcome == "skipped":
        SubElement(case, "skipped", message=_xml_safe(attempt.message))
    return case


def _xml_safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
