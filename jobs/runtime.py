"""The context that every job runs in."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from tracker.errors import StoppedError
from tracker.settings import Settings
from tracker.sources.github.batch_size import BatchSize
from tracker.store.database import Database
from tracker.times import wall_clock


class Clock:
    """This machine's time, and sleeps that end as soon as the process is asked to stop."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self.started_at = self.now()

    def now(self) -> datetime:
        return wall_clock()

    def sleep(self, seconds: float) -> None:
        """Wait, but raise StoppedError as soon as `stop` has been called."""
        if self._stopping.wait(seconds):
            raise StoppedError

    def stop(self) -> None:
        self._stopping.set()


def _show_no_progress(_task: str, _done: int, _total: int) -> None:
    """The default, for a job with no progress bar."""


@dataclass(frozen=True)
class Runtime:
    """The settings, the database and the clock, and where to report progress."""

    settings: Settings
    db: Database
    clock: Clock = field(default_factory=Clock)
    progress: Callable[[str, int, int], None] = _show_no_progress
    # By repository, so that a worker's next poll does not try a size that has timed out.
    batch_sizes: dict[str, BatchSize] = field(default_factory=dict)
