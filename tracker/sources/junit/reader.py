"""Reads one JUnit file."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol
from xml.parsers.expat.errors import XML_ERROR_NO_ELEMENTS
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from tracker.conventions.identity import is_script, is_source_file
from tracker.errors import SourceError
from tracker.parsing.body import error_signature
from tracker.sources.junit.cleaning import cleaned
from tracker.sources.junit.names import LONGEST_LOCATION, LONGEST_NAME, fit, location_of
from tracker.sources.junit.tally import AttemptTally, CaseGroup, Counts
from tracker.text import one_line, shorten
from tracker.times import in_utc

DEEPEST_NESTING = 100
LONGEST_TAG = 16 * 2**20  # bytes; the parser must hold a whole tag in memory
MOST_MEMORY = 400 * 2**20  # bytes, for the tests of one file or zip; a million take half of it
LARGEST_VOCABULARY = 100_000  # characters in the distinct names of tags and attributes
MOST_VARIANTS = 1000
LONGEST_PROPERTY = 200  # bytes
_MEMORY_OF_A_TEST = 100  # bytes, besides its name
_MEMORY_OF_A_GROUP = 600
_MEMORY_OF_AN_ERROR = 500
_MOST_RETRIES = 9  # a test with more attempts was repeated on purpose
_CHUNK = 2**20
_ERROR_TEXT_KEPT = 4000  # characters

# A runner with no time to give writes the start of an epoch, such as 1970 or 2001, or year 9999.
_REAL_YEARS = range(2002, 9999)

_ROOTS = frozenset({"testsuites", "testsuite"})
_FAILURES = frozenset({"failure", "error"})
# Each stands for one more attempt, which failed. The first is pytest's and the others Surefire's.
_FAILED_ATTEMPTS = frozenset({"rerun", "flakyFailure", "flakyError", "rerunFailure", "rerunError"})
_NOT_RUN = frozenset({"notrun", "disabled", "skipped", "suppressed"})  # GoogleTest and CTest
_EXPECTED_FAILURES = frozenset({"pytest.xfail", "xfail"})  # pytest and unittest-xml-reporting
# Our pytest plugin writes all of these, except for Java's `os.name`.
_PROPERTIES = frozenset(
    {"platform", "os.name", "commit", "job", "run", "mode", "pull_request", "exact_names"}
)
_TEARDOWN_ERROR = "failed on teardown"  # how pytest starts the message
_BROWSER = re.compile(r"\b(?:chrom(?:e|ium)|firefox|webkit|safari|(?:ms)?edge)\b", re.IGNORECASE)


class NotJUnitError(SourceError):
    """XML of another kind, or an empty file."""


class Readable(Protocol):
    """A stream of bytes."""

    def read(self, size: int, /) -> bytes: ...


@dataclass(slots=True, kw_only=True)
class Report:
    """The contents of one JUnit file, or the part of it that ran in one browser."""

    tally: AttemptTally
    digest: str  # of its content
    at: datetime | None  # when its first suite began
    memory: int  # roughly the bytes that its tally takes
    platform: str = ""
    commit: str = ""
    job: str = ""
    variant: str = ""  # Playwright's browser, which makes it a job of its own
    run: str = ""
    is_repeats: bool = False
    is_pull_request: bool = False


def read_reports(stream: Readable, memory_in_use: int = 0) -> list[Report]:
    """Read a JUnit file. Raises SourceError with a clause that says what is wrong with the file.

    `memory_in_use` is the memory of earlier reports in the same zip, which share MOST_MEMORY.
    """
    handler = _Handler()
    parser = create_parser()
    parser.setContentHandler(handler)
    digest = hashlib.sha256()
    in_one_tag = 0
    try:
        for chunk in cleaned(_chunks(stream, digest.update)):
            handler.has_advanced = False
            parser.feed(chunk)
            in_one_tag = 0 if handler.has_advanced else in_one_tag + len(chunk)
            if in_one_tag > LONGEST_TAG:
                raise SourceError(f"it has a tag of over {LONGEST_TAG // 2**20} MB")
            if memory_in_use + handler.memory > MOST_MEMORY:
                raise SourceError(f"its tests need over {MOST_MEMORY // 2**20} MB of memory")
            if sum(map(len, handler.vocabulary)) > LARGEST_VOCABULARY:
                raise SourceError("the names of its tags and attributes are too many or too long")
        parser.close()
    except SAXParseException as error:
        if handler.has_root or error.getMessage() != XML_ERROR_NO_ELEMENTS:
            place = f"{error.getMessage()} on line {error.getLineNumber()}"
            raise SourceError(f"it is cut short or is not XML ({place})") from None
    except DefusedXmlException:
        raise SourceError("it declares entities, which no report needs") from None
    except (ValueError, LookupError) as error:
        raise SourceError(f"its encoding cannot be read ({shorten(str(error), 80)})") from None
    if not handler.has_root:
        raise NotJUnitError("it is empty")
    return handler.reports(digest.hexdigest())


def _chunks(stream: Readable, on_read: Callable[[bytes], None]) -> Iterator[bytes]:
    while chunk := stream.read(_CHUNK):
        on_read(chunk)
        yield chunk


@dataclass(slots=True)
class _Suite:
    """A `<testsuite>` that is still open."""

    name: str = ""  # after the names of the suites around it, unless it is named after a file
    file: str = ""
    variant: str = ""
    declared: int | None = None  # the number of tests that it says it has
    cases: int = 0  # including the cases of nested suites
    tally: AttemptTally = field(default_factory=AttemptTally)
    # The tests whose latest attempt failed, and whether it failed in pytest's teardown.
    failed_last: dict[tuple[CaseGroup, str], bool] = field(default_factory=dict)
    _group: CaseGroup = field(default=CaseGroup("", ""))  # the next case usually has the same one

    def group_of(self, case: AttributesImpl, name: str) -> CaseGroup:
        """A case's location. The suite supplies what the case leaves out."""
        classname = case.get("classname", "")
        # Node's own runner gives every case the class "test".
        is_placeholder = classname == "test" and not name.startswith("test")
        if (not classname or is_placeholder) and self.name != "pytest":
            classname = self.name
        file = case.get("file") or self.file
        if self._group != (classname, file):
            self._group = CaseGroup(fit(classname, LONGEST_LOCATION), fit(file, LONGEST_LOCATION))
        return self._group

    def is_from_pytest(self, group: CaseGroup) -> bool:
        return self.name == "pytest" or location_of(*group).file.endswith(".py")

    def count_hidden_retries(self) -> None:
        """Count as failures the attempts that pytest-rerunfailures wrote as if they had passed.

        The usual sign is a surplus of cases over the number that the suite declares. A retried
        teardown leaves no surplus: it shows as a few passes, and then one error in the teardown.
        """
        tally = self.tally
        for (group, name), in_teardown in self.failed_last.items():
            if not in_teardown or tally.failed[group][name] > 1:
                continue
            passes = tally.passed[group][name]
            if 0 < passes <= _MOST_RETRIES:
                tally.turn_into_failures(group, name, passes)

        surplus = self.cases - (self.declared or self.cases)
        if surplus <= 0:
            return
        for group in filter(self.is_from_pytest, tally.passed):
            for name, passes in list(tally.passed[group].items()):
                last_attempt_passed = (group, name) not in self.failed_last
                if hidden := min(passes - last_attempt_passed, surplus):
                    tally.turn_into_failures(group, name, hidden)
                    surplus -= hidden


class _Handler(ContentHandler):
    """Counts each case as it ends, and keeps nothing else of it."""

    def __init__(self) -> None:
        super().__init__()
        self.has_root = False
        self.has_advanced = False
        self.memory = 0
        self.vocabulary: set[str] = set()  # the parser keeps each of these names to the end
        self._depth = 0
        self._suites = [_Suite()]
        self._at: datetime | None = None
        self._properties: dict[str, str] = {}
        self._variants: dict[str, AttemptTally] = defaultdict(AttemptTally)
        self._root_has_id = False

        # The case being read
        self._case: AttributesImpl | None = None
        self._has_failed = False
        self._is_skipped = False
        self._has_failed_as_expected = False
        self._failed_attempts = 0
        self._error = ""
        self._wants_text = False

    def reports(self, digest: str) -> list[Report]:
        """One report for each variant in the file."""
        tallies = dict(self._variants)
        rest = self._suites[0].tally
        if not tallies or not rest.is_empty:
            tallies[""] = rest

        stated = self._properties
        reports = []
        for variant, tally in tallies.items():
            if stated.get("exact_names") != "true":
                tally.join_repeats()
            report = Report(
                tally=tally,
                digest=_digest_of_variant(digest, variant),
                at=self._at,
                memory=self.memory // len(tallies),
                platform=stated.get("platform") or stated.get("os.name", ""),
                commit=stated.get("commit", ""),
                job=stated.get("job", ""),
                variant=variant,
                run=stated.get("run", ""),
                is_repeats=stated.get("mode") == "repeats",
                is_pull_request=stated.get("pull_request", "").lower() == "true",
            )
            reports.append(report)
        return reports

    def startElement(self, name: str, attrs: AttributesImpl) -> None:  # noqa: N802
        self.has_advanced = True
        self.vocabulary.add(name)
        self.vocabulary.update(attrs.keys())
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise SourceError(f"it is nested over {DEEPEST_NESTING} levels deep")
        if not self.has_root and name not in _ROOTS:
            raise NotJUnitError(f"it is not JUnit: it starts with <{shorten(name, 40)}>")
        self.has_root = True

        if self._case is not None:
            self._start_in_case(name, attrs)
        elif name == "testcase":
            self._case = attrs
        elif name in _ROOTS:
            self._start_suite(name, attrs)
        elif name == "property" and attrs.get("name") in _PROPERTIES:
            self._properties[attrs["name"]] = _short_text(attrs.get("value", ""))

    def endElement(self, name: str) -> None:  # noqa: N802
        self._depth -= 1
        self._wants_text = False
        if self._case is None:
            if name in _ROOTS:
                self._end_suite()
        elif name == "testcase":
            self._end_case(self._case)

    def characters(self, content: str) -> None:
        self.has_advanced = True
        if self._wants_text and len(self._error) < _ERROR_TEXT_KEPT:
            self._error += content

    def _start_suite(self, name: str, attrs: AttributesImpl) -> None:
        if name == "testsuites":
            self._root_has_id = "id" in attrs
            self._suites.append(_Suite())
        else:
            self._suites.append(self._suite_of(attrs))
        with suppress(ValueError, OverflowError):  # the time is optional
            at = in_utc(datetime.fromisoformat(attrs.get("timestamp", "")))
            if at.year in _REAL_YEARS:
                self._at = min(at, self._at or at)

    def _suite_of(self, attrs: AttributesImpl) -> _Suite:
        outer = self._suites[-1]
        name = attrs.get("name", "")
        file = attrs.get("file") or outer.file
        if is_source_file(name):
            name, file = "", attrs.get("file") or name
        elif outer.name and name != "pytest":
            name = f"{outer.name} > {name}"
        tests = attrs.get("tests", "")
        return _Suite(
            name=fit(name, LONGEST_LOCATION),
            file=fit(file, LONGEST_LOCATION),
            variant=self._variant_of(attrs) or outer.variant,
            declared=int(tests) if tests.isdecimal() and len(tests) < 10 else None,
        )

    def _variant_of(self, suite: AttributesImpl) -> str:
        """Playwright's project, which it writes where other runners write the machine's name.

        Vitest also names its suites after scripts, but does not give its root an `id`.
        """
        host = _short_text(suite.get("hostname", ""))
        if is_script(suite.get("name", "")) and (self._root_has_id or _BROWSER.search(host)):
            return host
        return ""

    def _end_suite(self) -> None:
        suite = self._suites.pop()
        if not self._properties.keys() & {"exact_names", "mode"}:  # our plugin hides no retry
            suite.count_hidden_retries()
        outer = self._suites[-1]
        outer.cases += suite.cases
        if suite.variant:
            self._variants[suite.variant].absorb(suite.tally)
            if len(self._variants) > MOST_VARIANTS:
                raise SourceError(f"it has over {MOST_VARIANTS:,} Playwright projects")
        else:
            outer.tally.absorb(suite.tally)

    def _start_in_case(self, name: str, attrs: AttributesImpl) -> None:
        if name == "skipped":
            self._is_skipped = True
            self._has_failed_as_expected = _is_expected_failure(attrs)
        elif name in _FAILURES or name in _FAILED_ATTEMPTS:
            if name in _FAILURES:
                self._has_failed = True
            else:
                self._failed_attempts += 1
            if not self._error:
                self._error = _headline(attrs)
                self._wants_text = not self._error

    def _end_case(self, case: AttributesImpl) -> None:
        suite = self._suites[-1]
        suite.cases += 1
        tally = suite.tally
        name = case.get("name", "")
        group = suite.group_of(case, name)
        if "@" in name and suite.is_from_pytest(group):
            name = _without_xdist_group(name)
        name = fit(name, LONGEST_NAME)

        failures = self._failed_attempts + self._has_failed
        if failures or self._has_failed_as_expected:
            tally.note_first_attempt(group, name)
        if failures:
            self._count(tally.failed, group, name, failures)
            if (group, name) not in tally.errors:
                tally.errors[group, name] = error_signature(self._error)
                self.memory += _MEMORY_OF_AN_ERROR
        if self._has_failed:
            suite.failed_last[group, name] = self._error.startswith(_TEARDOWN_ERROR)
        elif self._has_failed_as_expected:
            self._count(tally.expected_failures, group, name, 1)
        elif self._is_skipped or case.get("status") in _NOT_RUN:
            tally.skipped += 1
        else:
            self._count(tally.passed, group, name, 1)
            if suite.failed_last:
                suite.failed_last.pop((group, name), None)

        self._case = None
        self._has_failed = False
        self._is_skipped = False
        self._has_failed_as_expected = False
        self._failed_attempts = 0
        self._error = ""

    def _count(self, counts: Counts, group: CaseGroup, name: str, attempts: int) -> None:
        names = counts[group]
        if not names:
            self.memory += _MEMORY_OF_A_GROUP + len(group.classname) + len(group.file)
        if name in names:
            names[name] += attempts
        else:
            names[name] = attempts
            self.memory += _MEMORY_OF_A_TEST + len(name)


def _without_xdist_group(name: str) -> str:
    """pytest-xdist's `loadgroup` adds `@group` after the name and its parameters."""
    at = name.find("@", name.rfind("]") + 1)
    return name[:at] if at > 0 else name


def _short_text(value: str) -> str:
    return fit(one_line(value).strip(), LONGEST_PROPERTY)


def _digest_of_variant(digest: str, variant: str) -> str:
    return hashlib.sha256(f"{digest} {variant}".encode()).hexdigest() if variant else digest


def _is_expected_failure(skipped: AttributesImpl) -> bool:
    """Whether the test ran and failed. pytest marks one with `xfail(run=False)` as not run."""
    has_run = "[NOTRUN]" not in skipped.get("message", "")
    return has_run and skipped.get("type", "").lower() in _EXPECTED_FAILURES


def _headline(failure: AttributesImpl) -> str:
    """The first line of a failure's message, after its exception's name. Empty if it has none."""
    message = failure.get("message", "")[:_ERROR_TEXT_KEPT].strip().partition("\n")[0]
    exception = failure.get("type", "")[:_ERROR_TEXT_KEPT]
    if message and exception and exception not in message:
        return f"{exception}: {message}"
    return message
