"""Writing files so that a reader never sees half of one."""

import os
from collections.abc import Mapping
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """Write a draft beside the file, and then put it in the file's place in one step."""
    write_all({path: data})


def write_all(files: Mapping[Path, bytes]) -> None:
    """Replace each file whole, in the order given.

    All drafts are written first, so that a full disk leaves every old file as it was.
    """
    drafts = {}
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Not from `tempfile`, whose files a web server's user could not read.
            drafts[path] = path.with_name(f".{path.name}.{os.getpid()}")
            drafts[path].write_bytes(data)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
