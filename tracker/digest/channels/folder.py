"""A folder: each digest as Markdown and as HTML."""

import tempfile
from pathlib import Path

from tracker.digest.channels.base import Channel, DeliveryError, FailureKind
from tracker.digest.render import standalone
from tracker.files import write_whole
from tracker.store.digest_tables import DigestRow


class FolderChannel(Channel):
    """Writes two files for each digest. The destination is the folder's path."""

    def send(self, digest: DigestRow) -> None:
        folder = Path(self.destination)
        stem = f"{digest.name}-{digest.end:%Y-%m-%d}-{digest.id}"
        page = standalone(digest.html, digest.chart)
        try:
            write_whole(folder / f"{stem}.md", digest.markdown.encode())
            write_whole(folder / f"{stem}.html", page.encode())
        except OSError as error:
            raise _unwritable(error) from None

    def probe(self) -> str:
        try:
            Path(self.destination).mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.destination):
                return "can be written"
        except OSError as error:
            raise _unwritable(error) from None


def _unwritable(error: OSError) -> DeliveryError:
    return DeliveryError(
        f"The folder cannot be written: {error.strerror}. Check `folder`.",
        kind=FailureKind.NEEDS_FIX,
    )
