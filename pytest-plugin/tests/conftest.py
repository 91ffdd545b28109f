import json
import os
from collections import Counter
from xml.etree import ElementTree

import pytest

from pytest_flaky_tracker._origin import _SERVICES

ISSUES = "https://github.example/made-up/garden/issues"


class Project:
    """A made-up project with a list, on which pytest runs in a process of its own."""

    def __init__(self, pytester):
        self.pytester = pytester
        self.list_file = pytester.path / "quarantine.json"
        self.entries = []
        self.save()

    def write(self, **sources):
        self.pytester.makepyfile(**sources)

    def quarantine(self, node_id, platforms=()):
        """Add an entry, under the next issue number."""
        file, *path = node_id.split("::")
        name, bracket, rest = (path.pop() if path else "").partition("[")
        issue = len(self.entries) + 1
        entry = {"file": file, "classes": path, "name": name, "parameters": bracket + rest}
        entry |= {"platforms": list(platforms), "issue": issue, "url": f"{ISSUES}/{issue}"}
        self.entries.append(entry)
        self.save()

    def save(self):
        head = {"version": 1, "repo": "made-up/garden", "rules": "none", "as_of": "2026-01-02"}
        self.list_file.write_text(json.dumps(head | {"tests": self.entries}))

    def run(self, *arguments, source="quarantine.json"):
        given = [f"--quarantine-list={source}"] if source else []
        return self.pytester.runpytest_subprocess(*given, "--junit-xml=report.xml", *arguments)

    def suite(self):
        return ElementTree.parse(self.pytester.path / "report.xml").find("testsuite")

    def properties(self):
        stated = self.suite().iterfind("properties/property")
        return {element.get("name"): element.get("value") for element in stated}

    def reported(self):
        """How many cases of the JUnit report have each name and outcome."""
        cases = Counter()
        for case in self.suite().iter("testcase"):
            tags = [child.tag for child in case if child.tag in ("failure", "error", "skipped")]
            cases[case.get("name"), " ".join(tags) or "passed"] += 1
        return cases


@pytest.fixture
def project(pytester, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PYTEST_QUARANTINE_", "PYTEST_XDIST_")):
            monkeypatch.delenv(name)
    for service in _SERVICES:  # these tests may run in CI themselves
        for name in (service.commit, service.run, *service.job, *service.pull_request):
            monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "200")
    return Project(pytester)


@pytest.fixture(params=[[], ["-n2"]], ids=["alone", "xdist"])
def workers(request):
    return request.param
