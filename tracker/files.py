"""Writing a file so that a reader never sees half of it."""

import os
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """Write a draft beside the file, and then put it in the file's place in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
