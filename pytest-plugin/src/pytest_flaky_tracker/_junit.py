"""Puts the truth into the report of `--junit-xml`, once pytest has written it.

pytest writes a forgiven failure as a skip, and a retried one as a pass.
"""

import copy
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import pytest

from pytest_flaky_tracker._attempts import Attempt
from pytest_flaky_tracker._matching import Address

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class JUnitCorrector:
    """Adds the platform, and gives each attempt of a quarantined test a case of its own."""

    def __init__(
        self,
        config: pytest.Config,
        platforms: Sequence[str],
        attempts: Mapping[str, list[Attempt]],
    ) -> None:
        # Found as pytest finds it, and before a test can change the working folder.
        self._path = Path(os.path.expandvars(config.getoption("xmlpath"))).expanduser().absolute()
        self._prefix = config.getoption("junitprefix")
        self._platforms = platforms
        self._attempts = attempts

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if not self._path.is_file():  # such as /dev/null
            return
        tree = ElementTree.parse(self._path)
        for suite in tree.iter("testsuite"):
            self._add_platform(suite)
            self._replace_cases(suite)
        tree.write(self._path, encoding="utf-8", xml_declaration=True)

    def _add_platform(self, suite: Element) -> None:
        properties = suite.find("properties")
        if properties is None:
            properties = Element("properties")
            suite.insert(0, properties)
        SubElement(properties, "property", name="platform", value=", ".join(self._platforms))

    def _replace_cases(self, suite: Element) -> None:
        node_ids = {self._names_in_report(node_id): node_id for node_id in self._attempts}
        children = []
        originals: dict[str, list[Element]] = defaultdict(list)
        for child in suite:
            node_id = node_ids.get((child.get("classname"), child.get("name")))
            if node_id:
                originals[node_id].append(child)
            else:
                children.append(child)

        # The tracker takes more cases than `tests` for hidden retries, so the count must fit.
        tests = int(suite.attrib["tests"])
        for node_id, attempts in self._attempts.items():
            own = originals[node_id] or [Element("testcase")]
            for index, attempt in enumerate(attempts):
                original = own[min(index, len(own) - 1)]
                children.append(_case(Address.of(node_id), attempt, original))
                tests += 1 - attempt.counted

        suite[:] = children
        suite.set("tests", str(tests))
        suite.set("failures", str(len(suite.findall("testcase/failure"))))
        suite.set("skipped", str(len(suite.findall("testcase/skipped"))))

    def _names_in_report(self, node_id: str) -> tuple[str | None, str | None]:
        """The `classname` and the `name` under which pytest has written a test."""
        test = Address.of(node_id)
        classname = ".".join(filter(None, [self._prefix, _classname(test)]))
        return classname, node_id.removeprefix("::".join([test.file, *test.classes, ""]))


def _classname(test: Address) -> str:
    module = test.file.removesuffix(".py").replace("/", ".")
    return ".".join([module, *test.classes])


def _case(test: Address, attempt: Attempt, original: Element) -> Element:
    """A case with the original's properties and output, and the attempt's outcome."""
    case = copy.deepcopy(original)
    case[:] = [child for child in case if child.tag != "skipped"]
    case.set("classname", _classname(test))
    case.set("name", _legal(test.name + test.parameters))
    case.set("file", test.file)  # a dotted name alone does not say where the file's part ends
    case.set("time", f"{attempt.seconds:.3f}")
    if attempt.outcome == "failed":
        failure = SubElement(case, "failure", message=_legal(attempt.message))
        failure.text = _legal(attempt.details)
    elif attempt.outcome == "skipped":
        SubElement(case, "skipped", message=_legal(attempt.message))
    return case


def _legal(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
