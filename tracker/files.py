"""Writes files atomically, so that a reader never sees a partly written file."""

import glob
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tracker.times import wall_clock

_LONGEST_WRITE_SECONDS = 3600


def write_whole(path: Path, data: bytes) -> None:
    """Write a temporary file (a draft) beside the path, and then rename it to the path."""
    write_all({path: data})


def write_all(files: Mapping[Path, bytes]) -> None:
    """Replace each file atomically, in the order given.

    All drafts are written first, so that a full disk leaves every old file as it was.
    """
    for path in files:
        remove_drafts(path.parent, glob.escape(path.name))

    drafts = {}
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            # `tempfile` is not used, because a web server's user could not read its files.
            drafts[path] = path.with_name(f".{path.name}.{os.getpid()}")
            drafts[path].write_bytes(data)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, pattern: str) -> None:
    """Delete drafts left behind by a killed process, for the files that match this glob."""
    for draft in folder.glob(f".{pattern}.*"):
        pid = draft.suffix.removeprefix(".")
        if draft.with_suffix("").match(f".{pattern}") and pid.isdecimal():
            with suppress(FileNotFoundError):  # its writer has just finished
                if _is_abandoned(draft, int(pid)):
                    draft.unlink()


def _is_abandoned(draft: Path, pid: int) -> bool:
    # Check the age too, because the process id may have been reused.
    if wall_clock().timestamp() - draft.stat().st_mtime > _LONGEST_WRITE_SECONDS:
        return True
    if os.name != "posix":
        return False
    try:
        os.kill(pid, 0)  # signal 0 only asks whether the process exists
    except (OSError, OverflowError) as error:
        return not isinstance(error, PermissionError)
    return False
