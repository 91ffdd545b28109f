"""The errors that are shown to users. Each message names the cause and the remedy."""


class TrackerError(Exception):
    """A failure that is shown as one message, with no traceback."""

    exit_code = 1


class UsageError(TrackerError):
    """A wrong argument or setting."""

    exit_code = 2


class NoDataError(TrackerError):
    """The database does not hold enough to answer."""


class StoreError(TrackerError):
    """The database cannot be read or written."""


class SourceError(TrackerError):
    """GitHub or a file could not be read, or did not contain what was expected."""


class StoppedError(TrackerError):
    """The work was asked to stop. Its progress so far is saved."""

    def __init__(self) -> None:
        super().__init__("Stopped. Progress is saved, and the next run continues from here.")
