"""Shows the progress of a scan on standard error."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeRemainingColumn

from jobs.cli.output import print_stderr


class _Bars:
    """A bar for each repository, for a terminal."""

    def __init__(self, console: Console) -> None:
        self._tasks: dict[str, TaskID] = {}
        self._display = Progress(
            "{task.description}",
            BarColumn(),
            MofNCompleteColumn(),
            "issues",
            TimeRemainingColumn(),
            console=console,
            transient=True,
        )

    def update(self, repo: str, done: int, total: int) -> None:
        if repo not in self._tasks:
            self._display.start()  # only now, since most polls have no scan to show
            self._tasks[repo] = self._display.add_task(repo)
        self._display.update(self._tasks[repo], completed=done, total=total)

    def close(self) -> None:
        if self._tasks:
            self._display.stop()


class _Lines:
    """A line for each tenth of the work, for a log."""

    def __init__(self) -> None:
        self._last_tenth: dict[str, int] = {}

    def update(self, repo: str, done: int, total: int) -> None:
        tenth = 10 * done // max(total, 1)
        if tenth != self._last_tenth.get(repo):
            self._last_tenth[repo] = tenth
            print_stderr(f"{repo}: looked through {done:,} of {total:,} issues")


@contextmanager
def showing_progress() -> Iterator[Callable[[str, int, int], None]]:
    """A function to call with a repository, the issues that are done, and their total."""
    console = Console(stderr=True)
    if console.is_terminal:
        with closing(_Bars(console)) as bars:
            yield bars.update
    else:
        yield _Lines().update
