"""What a body holds besides platforms: a list of tests, a file and a sample error."""

import re

_FENCE = "```"
_LIST_HEADING = re.compile("disable the following tests:", re.IGNORECASE)
_ERROR_HEADING = re.compile("Sample error message")
_FILE = re.compile(r"Test file path: {0,4}`?([\w./\\-]{1,300}\.\w{1,5})")
_EXCEPTION = re.compile(r"[\w.]{0,100}(?:Error|Exception|Failure|Failed|Expired|Unsupported)\b")
_VARYING = re.compile(
    r"0x[0-9a-f]+|/tmp/\S+|\b[0-9a-f]{12,}\b|\d+(?:\.\d+)?(?:e[-+]?\d+)?", re.IGNORECASE
)


def listed_lines(body: str) -> list[str]:
    """The lines of a `DISABLED MULTIPLE` list."""
    lines = _block_after(_LIST_HEADING, body).splitlines()
    return [line.strip() for line in lines if line.strip()]


def test_file(body: str) -> str:
    match = _FILE.search(body)
    return match[1] if match else ""


def sample_error(body: str) -> str:
    return _block_after(_ERROR_HEADING, body).replace("\r\n", "\n").strip()


def error_signature(error: str) -> str:
    """The first exception of a traceback, with numbers and addresses masked."""
    lines = [line.strip()[:300] for line in error.splitlines() if line.strip()]
    headline = next(filter(_EXCEPTION.match, lines), lines[-1] if lines else "")
    return _VARYING.sub("N", headline)[:160]


def _block_after(heading: re.Pattern[str], body: str) -> str:
    match = heading.search(body)
    parts = body[match.end() :].split(_FENCE, 2) if match else []
    if len(parts) < 3:
        return ""
    first, _, rest = parts[1].partition("\n")
    names_a_language = rest and first.strip().isalpha()
    return rest if names_a_language else parts[1]
