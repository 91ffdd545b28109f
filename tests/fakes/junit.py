"""Made-up JUnit reports."""

import io
import zipfile
from itertools import count
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tracker.times import iso

_numbers = count()


def attempts(name, passed=0, failed=0, skipped=0, *, classname="TestA", error="AssertionError: no"):
    """A `<testcase>` for each attempt of one test."""
    start = f"<testcase classname={quoteattr(classname)} name={quoteattr(name)}>"
    failures = f"{start}<failure message={quoteattr(error)}/></testcase>" * failed
    passes = f"{start}</testcase>" * passed
    skips = f"{start}<skipped/></testcase>" * skipped
    return failures + passes + skips


def suite(*cases, at=None):
    timestamp = f' timestamp="{iso(at)}"' if at else ""
    return f"<testsuites><testsuite{timestamp}>{''.join(cases)}</testsuite></testsuites>"


def saved(*cases, at=None):
    """The path of a new report."""
    path = Path(f"report-{next(_numbers)}.xml")
    path.write_text(suite(*cases, at=at), encoding="utf-8")
    return path


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
