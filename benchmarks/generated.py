"""The made-up sample behind the tests' fake GitHub, among ordinary issues."""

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

_ORDINARY_TO_ONE = 8  # as in pytorch/pytorch


@contextmanager
def generated_api(scale: int) -> Iterator[str]:
    """In a process of its own, so that its work is not counted."""
    command = [sys.executable, "-m", __name__]
    with process(str(scale), command=command, stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().strip()


def _add(github: FakeGitHub, issue: Issue, copy: int) -> None:
    def renamed(text: str | None) -> str:
        return (text or "").replace("test_", f"test_c{copy}_").replace(" / ", f"-{copy} / ", 1)

    first, *edits = issue.revisions
    fake = github.add(renamed(first.title), renamed(first.body), at=first.at, labels=issue.labels)
    for edit in edits:
        fake.edit(edit.at, renamed(edit.body))
    for event in issue.events:
        kind = "comment" if event.kind is EventKind.COMMENTED else event.kind
        fake.then(kind, event.at, actor=event.actor, body=event.text)
    for _ in range(_ORDINARY_TO_ONE):
        github.add("An ordinary report", at=first.at)


if __name__ == "__main__":
    with FakeGitHub() as served:
        for number in range(int(sys.argv[1])):
            for sample in generate(served.now).issues:
                _add(served, sample, number)
        # Nothing changes here, and sorting everything for each poll would count as the tracker's.
        served.listing = cache(served.listing)
        print(served.url, flush=True)
        threading.Event().wait()
