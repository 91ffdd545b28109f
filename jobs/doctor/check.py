"""A row of the doctor's report, and how a trial becomes one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from jobs.runtime import Clock
from tracker.errors import StoppedError, TrackerError
from tracker.sources.github.errors import LowBudgetError, RateLimitError
from tracker.text import duration

Result = Literal["ok", "warning", "failed", "skipped"]
_LONGEST_WAIT_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Check:
    """One row of the doctor's report."""

    check: str
    result: Result
    message: str


class CheckSkippedError(TrackerError):
    """A trial lacks what it needs, and so shows nothing either way."""


class CheckWarningError(TrackerError):
    """A trial showed something that is wrong, and that the tracker gets by with."""


class NoWaitPacer(Clock):
    """A pacer that reports a rate limit, where a poll would wait long for its end."""

    def wait_for_rate_limit(self, seconds: float) -> None:
        if seconds > _LONGEST_WAIT_SECONDS:
            wait = duration(timedelta(seconds=seconds))
            raise RateLimitError(
                f"The rate limit is used up for {wait}. Wait, or use another token."
            )
        self.sleep(seconds)


def skipped(name: str, reason: str) -> Check:
    return Check(name, "skipped", f"Not tried. {reason}")


def attempt(name: str, probe: Callable[[], str]) -> Check:
    """Run a trial, which says what it has shown or raises."""
    try:
        return Check(name, "ok", probe())
    except StoppedError:
        raise
    except (CheckSkippedError, RateLimitError, LowBudgetError) as error:
        return skipped(name, str(error))
    except CheckWarningError as error:
        return Check(name, "warning", str(error))
    except TrackerError as error:
        return Check(name, "failed", str(error))
    except Exception as error:  # a traceback would end the report, and show this machine's paths
        return Check(name, "failed", f"It hit a bug ({type(error).__name__}); report it.")
