"""Helpers for tests: a controlled clock, a tracker to drive, and real processes."""

import json
import math
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import hypothesis
import pytest

from jobs import poll
from jobs.runtime import Clock, Runtime
from tests.fakes.issues import day
from tracker.filters import Filter
from tracker.history.state import Status
from tracker.reports.export import ci_lists
from tracker.reports.query import Query, What
from tracker.reports.reader import reading
from tracker.reports.rows import list_targets, transitions
from tracker.settings import Settings
from tracker.store import repos

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"
COMMAND = [sys.executable, "-m", "jobs"]


def compare(reader, filters):
    """The rows of `compare --format json`."""
    return transitions(reader, Query(filters, What.DIFFERENCES))


def need(found, what):
    """A missing program is a skip on a laptop, and a failure in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")
    return found


def examples(count):
    """Give a property this many examples with --all, and a fifth of them without."""
    share = hypothesis.settings().max_examples / 100
    return hypothesis.settings(max_examples=math.ceil(count * share))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


@contextmanager
def process(*arguments, command=COMMAND, **options):
    with subprocess.Popen([*command, *arguments], text=True, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def read_cases(name):
    return [json.loads(line) for line in (CASES / name).read_text().splitlines()]


def load_history(github, name):
    for case in read_cases(name):
        issue = github.add(
            case["title"],
            case["body"],
            number=case["number"],
            at=datetime.fromisoformat(case["created_at"]),
            labels=case["labels"],
        )
        for event in case["events"]:
            issue.then(event.pop("type"), datetime.fromisoformat(event.pop("at")), **event)


class FakeClock(Clock):
    """Sleeping takes no time, and moves GitHub's clock with it."""

    def __init__(self, github):
        self.time, self.github, self.slept = day(100), github, []
        super().__init__()

    def now(self):
        return self.time

    def sleep(self, seconds):
        super().sleep(0)
        if seconds:
            self.slept.append(seconds)
            self.time += timedelta(seconds=int(seconds))
            self.github.now += timedelta(seconds=int(seconds))


@dataclass
class Tracker:
    runtime: Runtime

    @property
    def db(self):
        return self.runtime.db

    @property
    def clock(self):
        return self.runtime.clock

    def configure(self, **values):
        self.runtime = replace(self.runtime, settings=Settings(**values))

    def travel(self, at):
        self.clock.time = self.clock.github.now = at

    def sync(self, at=None, **options):
        if at:
            self.travel(at)
        poll.sync(self.runtime, **options)

    def report(self, report, *arguments, **filters):
        with reading(self.db) as reader:
            return report(reader, Filter(**filters), *arguments)

    def rows(self, **filters):
        found = self.report(list_targets, **({"statuses": tuple(Status)} | filters))
        return {row.name: row for row in found}

    def statuses(self, **filters):
        return {name: row.status for name, row in self.rows(**filters).items()}

    def lists(self, **filters):
        return self.report(ci_lists, **filters)

    def repo(self, name="pytorch/pytorch"):
        with self.db.read() as connection:
            return repos.find(connection, name)
