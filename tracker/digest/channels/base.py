"""What every channel has in common."""

import os
from abc import ABC, abstractmethod
from enum import Enum, auto

from tracker.errors import TrackerError, UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import DigestRow

TIMEOUT_SECONDS = 30


class FailureKind(Enum):
    """The kind of a failure, which decides whether the delivery is retried."""

    TRANSIENT = auto()  # it may go away by itself
    NEEDS_FIX = auto()  # it lasts until an operator fixes something
    PERMANENT = auto()  # the destination will never accept this message


class DeliveryError(TrackerError):
    """A digest did not reach its destination.

    The message is stored and shown, so it never holds a URL or a password.
    """

    def __init__(
        self, message: str, *, kind: FailureKind = FailureKind.TRANSIENT, retry_after: int = 0
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after  # the seconds that the destination asked us to wait


class Channel(ABC):
    """A way to deliver digests, set up for one destination."""

    def __init__(self, settings: Settings, destination: str) -> None:
        """Raises UsageError if a setting or a secret that it needs is missing."""
        self.settings = settings
        self.destination = destination

    @abstractmethod
    def send(self, digest: DigestRow) -> None:
        """Deliver the digest, or raise DeliveryError."""

    @abstractmethod
    def probe(self) -> str:
        """Check what can be checked without sending, and say what that was."""


def secret(variable: str, key: str) -> str:
    """The value of the environment variable that this key of the settings names."""
    value = os.environ.get(variable, "").strip()
    if not value:
        raise UsageError(
            f"{key} names the variable {variable}, which is not set. Put the URL in it."
        )
    return value
