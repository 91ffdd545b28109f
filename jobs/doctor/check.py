"""A row of the doctor's report, and how the result of a probe becomes a row."""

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
    """A probe cannot run, because something that it needs is missing."""


class CheckWarningError(TrackerError):
    """A probe found a problem that the tracker can work around."""


class NoWaitPacer(Clock):
    """A pacer that raises an error instead of waiting long for a rate limit."""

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
    """Run a probe, which returns a message or raises, and turn the result into a row."""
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
