"""The two places that store a run's reports: GitHub's artifacts, and an S3 bucket."""

import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from tracker.errors import SourceError
from tracker.sources.github.actions import Actions, Artifact, WorkflowRun
from tracker.sources.github.errors import AccessError, NotFoundError, TransientError
from tracker.sources.junit.files import BrokenReportError, read_zip
from tracker.sources.junit.reader import Report
from tracker.sources.storage import LARGEST_DOWNLOAD, RefusedError, Storage, TooLargeError

_MAX_CONSECUTIVE_ERRORS = 3
# PyTorch puts this in an artifact's name, and leaves it out of the name of its copy in the bucket.
ATTEMPT_IN_NAME = re.compile(r"runattempt(?P<attempt>[0-9]{1,4})-")


class ExpiredError(SourceError):
    """An artifact that GitHub no longer has."""


class PostponedError(SourceError):
    """A store failed with an error that may be transient, so the next `collect` retries it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Upload:
    """A zip of reports, in one store."""

    name: str
    attempt: int
    size: int
    at: datetime
    store: "Store"
    locate: Callable[[], str]  # returns the URL, since a signed URL lasts only a minute


class Store(ABC):
    """Lists and reads uploads. After repeated errors, the store is not asked again in this pass."""

    def __init__(self, actions: Actions, storage: Storage) -> None:
        self._actions = actions
        self._storage = storage
        self._consecutive_errors = 0
        self._fatal_error: str | None = None  # why the store is no longer asked

    def uploads(self, run: WorkflowRun, first_attempt: int) -> list[Upload]:
        """What the run uploaded from that attempt on. Raises PostponedError."""
        self._check()
        try:
            return self._list(run, first_attempt)
        except (TransientError, NotFoundError, RefusedError, AccessError) as error:
            raise self._postpone(error) from None

    def read(self, upload: Upload) -> list[Report]:
        """Raises PostponedError, or the permanent ExpiredError or BrokenReportError."""
        self._check()
        try:
            if upload.size > LARGEST_DOWNLOAD:
                raise TooLargeError(LARGEST_DOWNLOAD)
            with tempfile.TemporaryFile() as file:
                self._storage.download(upload.locate(), file, upload.size)
                self._consecutive_errors = 0
                reports = list(read_zip(file, upload.name))
        except TooLargeError as error:
            raise BrokenReportError(upload.name, error) from None
        except (TransientError, NotFoundError, RefusedError, AccessError) as error:
            raise self._postpone(error) from None
        except OSError as error:
            cause = f"A download cannot be saved ({error.strerror})"
            raise PostponedError(f"{cause}; check the space in the temporary folder.") from None
        if not reports:
            raise BrokenReportError(upload.name, "it holds no JUnit report")
        return reports

    @abstractmethod
    def _list(self, run: WorkflowRun, first_attempt: int) -> list[Upload]: ...

    def _check(self) -> None:
        if self._fatal_error:
            raise PostponedError(self._fatal_error)

    def _postpone(self, error: SourceError) -> PostponedError:
        if isinstance(error, TransientError):
            self._consecutive_errors += 1
        if isinstance(error, AccessError) or self._consecutive_errors >= _MAX_CONSECUTIVE_ERRORS:
            self._fatal_error = str(error)
        return PostponedError(str(error))


class Bucket(Store):
    """An S3 bucket that anyone may read, laid out as PyTorch's is."""

    def __init__(self, actions: Actions, storage: Storage, url: str) -> None:
        super().__init__(actions, storage)
        self._url = url

    def _list(self, run: WorkflowRun, first_attempt: int) -> list[Upload]:
        uploads = []
        for attempt in range(first_attempt, run.attempt + 1):
            prefix = f"{self._actions.home.name}/{run.id}/{attempt}/artifact/"
            for file in self._storage.list_bucket(self._url, prefix):
                upload = Upload(
                    name=file.name,
                    attempt=attempt,
                    size=file.size,
                    at=file.created_at,
                    store=self,
                    locate=partial(str, file.url),
                )
                uploads.append(upload)
        return uploads


class Artifacts(Store):
    """GitHub's own store. A download needs a token."""

    def _list(self, run: WorkflowRun, first_attempt: int) -> list[Upload]:
        artifacts = self._actions.artifacts(run)
        if not artifacts:
            return []
        starts = self._actions.attempt_starts(run)
        uploads = []
        for artifact in artifacts:
            attempt = _attempt_of(artifact, starts)
            upload = Upload(
                name=artifact.name,
                attempt=attempt or 1,
                size=artifact.size,
                at=artifact.created_at or run.created_at,
                store=self,
                locate=partial(self._locate, artifact),
            )
            if attempt is None or first_attempt <= attempt <= run.attempt:
                uploads.append(upload)
        return uploads

    def _locate(self, artifact: Artifact) -> str:
        url = None if artifact.expired else self._actions.signed_url(artifact)
        if url is None:
            raise ExpiredError
        return url


def _attempt_of(artifact: Artifact, attempt_starts: list[datetime]) -> int | None:
    """The attempt that uploaded the artifact, from its name or time. None if that is unknown."""
    if match := ATTEMPT_IN_NAME.search(artifact.name):
        return int(match["attempt"])
    if artifact.created_at is None:
        return None
    return 1 + sum(start <= artifact.created_at for start in attempt_starts)
