"""What every channel has in common."""

import os
from abc import ABC, abstractmethod

from tracker.errors import TrackerError, UsageError
from tracker.settings import Settings
from tracker.store.digest_tables import Digest

TIMEOUT = 30


class DeliveryError(TrackerError):
    """Its message is stored and shown, so it never holds a URL or a password."""

    def __init__(self, message: str, *, permanent: bool = False, retry_after: int = 0) -> None:
        super().__init__(message)
        self.permanent, self.retry_after = permanent, retry_after


class Channel(ABC):
    def __init__(self, settings: Settings, destination: str) -> None:
        """Raises UsageError if a setting or a secret that it needs is missing."""
        self.settings, self.destination = settings, destination

    @abstractmethod
    def send(self, digest: Digest) -> None: ...

    @abstractmethod
    def probe(self) -> str:
        """Check what can be checked without sending, and say what that was."""


def secret(variable: str, key: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    raise UsageError(f"{key} names the variable {variable}, which is not set. Put the URL in it.")
