"""The stored digests that may be published, rendered again from their facts.

Their stored HTML is not used. It links to a dashboard, which may be private, and its notices quote
the errors of polls, even those of other repositories.
"""

from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import TypeAdapter

from tracker.digest.facts import DigestWave
from tracker.digest.lines import Line, Row
from tracker.digest.outline import Sentence, own_changes
from tracker.digest.render import data_url
from tracker.digest.sections import Facts, Listing, Total, listing_of_total, listings, waves_of
from tracker.filters import Filter
from tracker.presentation import wording
from tracker.reports.evidence.acted import TakenAction
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.public import holds_url, public_name
from tracker.reports.findings.audit import Finding
from tracker.reports.reader import Reader
from tracker.reports.rows import Transition
from tracker.reports.service.archive import archive, archived
from tracker.reports.service.health import SAMPLE_NOTICE, SOURCE_NOTICE, Notice
from tracker.reports.today import Todo
from tracker.store.digest_tables import DigestRow
from tracker.store.tables import Repository

MOST_DIGESTS = 50
_MOST_LOOKED_AT = 2_000  # counted over all repositories, newest first
_ACTED = TypeAdapter(list[TakenAction])
_TODOS = TypeAdapter(list[Todo])


@dataclass(frozen=True, slots=True, kw_only=True)
class PublicSection:
    """One section of a digest, with all its lines."""

    title: str
    lines: list[Line]


@dataclass(frozen=True, slots=True, kw_only=True)
class PublicDigest:
    """A digest with nothing in it about its recipients, its dashboard or its polls."""

    file: str
    subject: str
    covered: str  # its filter in words, or the repository if it was stored without one
    start: datetime
    end: datetime
    notices: list[Notice]
    chart_url: str  # a data: URL, or empty
    today: list[Todo]
    waves: list[str]
    acted: Sentence
    news: list[PublicSection]
    totals: list[PublicSection]


def public_digests(reader: Reader, repo: Repository) -> list[PublicDigest]:
    """The newest digests that are about this repository alone."""
    digests = []
    for entry in archive(reader, most=_MOST_LOOKED_AT):
        stored = archived(reader, entry.id)
        # A digest that does not list what it counts may count the tests of another repository.
        if stored.facts["repos"] == [repo.name] and stored.facts["counted"] is not None:
            digests.append(_public(stored, repo, publish_errors=reader.publishes_errors(repo.name)))
        if len(digests) == MOST_DIGESTS:
            break
    return digests


def _public(stored: DigestRow, repo: Repository, *, publish_errors: bool) -> PublicDigest:
    totals = []
    for total in (Total.BY_ISSUE, Total.IN_SOURCE, Total.JOBS):
        listing = listing_of_total(stored.facts, total)
        if listing and listing.rows:
            totals.append(_section(listing))

    return PublicDigest(
        file=f"{stored.end:%Y-%m-%d}-{stored.id}.html",
        subject=stored.subject,
        covered=_covered(stored.facts, repo),
        start=stored.start,
        end=stored.end,
        notices=_notices(stored.facts, repo),
        chart_url=data_url(stored.chart) if stored.chart else "",
        today=_today(stored.facts, publish_errors=publish_errors),
        waves=[_public_wave(wave) for wave in waves_of(stored.facts)],
        acted=own_changes(_ACTED.validate_python(stored.facts.get("acted", []))),
        news=[_section(listing) for listing in listings(stored.facts)],
        totals=totals,
    )


def _covered(facts: Facts, repo: Repository) -> str:
    if "filter" not in facts:
        return repo.name
    return wording.covered_by(replace(Filter.read(facts["filter"]), repos=(repo.name,)))


def _today(facts: Facts, *, publish_errors: bool) -> list[Todo]:
    todos = _TODOS.validate_python(facts.get("public_today", []))
    if publish_errors:
        return todos
    # The digest may have been made while errors were still published.
    return [replace(todo, reason="") if todo.key == "cause" else todo for todo in todos]


def _public_wave(wave: DigestWave) -> str:
    if wave.shared == "error" or holds_url(wave.line) or "…" in wave.line:
        return f"{wave.count:,} disabled together on {wave.start:%Y-%m-%d}"
    return wave.line


def _section(listing: Listing) -> PublicSection:
    # It has every row, even those of a wave, because there is no dashboard to list them.
    lines = [listing.line_of(_public_row(row)) for row in listing.rows]
    return PublicSection(title=listing.title, lines=lines)


def _public_row(row: Row) -> Row:
    if isinstance(row, Finding):
        return replace(row, message="", fix="")  # they quote an issue that anyone can write
    if isinstance(row, Transition):
        row = _with_public_evidence(row)
    if isinstance(row, Candidate):
        row = _without_failure(row)
    return replace(row, name=public_name(row.name), suite=public_name(row.suite))


def _without_failure(candidate: Candidate) -> Candidate:
    """The text for its issue quotes a failure, and so does the URL that opens a new issue."""
    url = candidate.url if candidate.reopen else ""
    return replace(candidate, action="", body="", url=url)


def _with_public_evidence(change: Transition) -> Transition:
    """Remove evidence that may be private, such as a closing commit in another repository."""
    own_repository, _, _ = change.url.rpartition("/issues/")
    if change.evidence_url and not change.evidence_url.startswith(f"{own_repository}/"):
        return replace(change, evidence=None, evidence_url=None)
    # Evidence can quote the test's name, and may have been cut in the middle of its URL.
    if holds_url(f"{change.name} {change.evidence}"):
        return replace(change, evidence=None)
    return change


def _notices(facts: Facts, repo: Repository) -> list[Notice]:
    found = []
    if repo.sample:
        found.append(Notice("info", SAMPLE_NOTICE))
    if not facts["trusted"]:
        found.append(Notice("warning", "The data was stale or incomplete when this was made."))
    if not facts["source_read"]:
        found.append(Notice("info", SOURCE_NOTICE))
    return found
