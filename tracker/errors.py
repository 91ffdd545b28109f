"""The errors that a user can meet. Each message names the cause and the cure."""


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
    """GitHub or a file did not give what was asked for."""


class StoppedError(TrackerError):
    """The work was told to stop. What it had saved stays."""

    def __init__(self) -> None:
        super().__init__("Stopped. Progress is saved, and the next run carries on from here.")
