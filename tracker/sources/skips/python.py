"""Which files count as source, and their bytes as a syntax tree."""

import ast
import codecs
import io
import tokenize
import warnings
from dataclasses import dataclass

from tracker.errors import SourceError
from tracker.text import one_line, shorten

LARGEST_FILE = 5 * 2**20  # bytes; a syntax tree takes over a hundred times as much memory
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_OTHER_PEOPLES = frozenset({"node_modules", "site-packages", "third_party", "__pycache__"})
# A coding line can name any codec, and the parser has several ways to run out of room.
_PARSE_ERRORS = (SyntaxError, ValueError, LookupError, RecursionError, MemoryError)


class UnreadableError(SourceError):
    """A file that tells us nothing, so its skips stay as they were."""


@dataclass(frozen=True, slots=True)
class PythonFile:
    """A file that has been parsed."""

    text: str
    tree: ast.Module


def is_own_folder(name: str) -> bool:
    """Hidden folders and other people's code are passed over."""
    return not name.startswith(".") and name not in _OTHER_PEOPLES


def is_source(path: str) -> bool:
    """Whether to read the file at this path from the root."""
    *folders, name = path.split("/")
    return name.endswith(".py") and all(map(is_own_folder, folders))


def check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise UnreadableError(f"it is over {LARGEST_FILE // 2**20} MB")


def parse_python(data: bytes) -> PythonFile:
    """Raises UnreadableError, whatever is wrong with it."""
    check_size(len(data))
    try:
        text = _decode(data)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old escape sequences are not our business
            return PythonFile(text, ast.parse(text))
    except _PARSE_ERRORS as error:
        cause = shorten(one_line(str(error) or type(error).__name__), 200)
        raise UnreadableError(f"it cannot be parsed: {cause}") from None


def _decode(data: bytes) -> str:
    """By the coding line, as Python does. Windows editors also save UTF-16."""
    encoding = "utf-16"
    if not data.startswith(UTF_16_MARKS):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()
