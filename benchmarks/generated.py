"""Serves the made-up sample from the tests' fake GitHub, mixed with ordinary issues."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from tests.fakes.github import FakeGitHub
from tests.support import process
from tracker.records import EventKind, Issue
from tracker.sources.sample import generate

_ORDINARY_FOR_EACH_TRACKED = 8  # as in pytorch/pytorch


@contextmanager
def generated_api(scale: int) -> Iterator[str]:
    """The URL of a server in a process of its own, so that its work is not counted."""
    command = [sys.executable, "-m", __name__]
    with process(str(scale), command=command, stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().strip()


def serve(scale: int) -> None:
    """Print a URL, and serve that many copies of the sample there until killed."""
    with FakeGitHub() as github:
        for copy in range(scale):
            for issue in generate(github.now).issues:
                _add_copy(github, issue, copy)
        # The data never changes, and sorting it for each poll would count as the tracker's time.
        github.listing = cache(github.listing)
        print(github.url, flush=True)
        threading.Event().wait()


def _add_copy(github: FakeGitHub, issue: Issue, copy: int) -> None:
    """Add an issue with its whole history, and its share of ordinary ones."""
    original, *edits = issue.revisions
    title = _renamed(original.title, copy)
    body = _renamed(original.body or "", copy)
    fake = github.add(title, body, at=original.at, labels=issue.labels)

    for edit in edits:
        fake.edit(edit.at, _renamed(edit.body or "", copy))
    for event in issue.events:
        kind = "comment" if event.kind is EventKind.COMMENTED else event.kind
        fake.then(kind, event.at, actor=event.actor, body=event.text)
    for _ in range(_ORDINARY_FOR_EACH_TRACKED):
        github.add("An ordinary report", at=original.at)


def _renamed(text: str, copy: int) -> str:
    """The text with the copy's number in each test's name, and in a job's workflow."""
    with_tests_renamed = text.replace("test_", f"test_c{copy}_")
    return with_tests_renamed.replace(" / ", f"-{copy} / ", 1)


if __name__ == "__main__":
    serve(scale=int(sys.argv[1]))
