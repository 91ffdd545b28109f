"""What a digest says, in order and cut to length. Every channel renders this one outline."""

from dataclasses import dataclass, field, replace

from tracker.digest import lines
from tracker.digest.facts import Digest, Totals
from tracker.digest.lines import Line
from tracker.history.reasons import Outcome
from tracker.history.state import Status
from tracker.history.verdicts import FAILING
from tracker.presentation import wording
from tracker.presentation.triage import NO_RESULTS
from tracker.reports.change.moves import Change
from tracker.reports.query.links import link
from tracker.text import one_line, plural, shorten, web_link
from tracker.times import DAY, readable

MOST_LINES = 8
_DETAIL_WIDTH = 200


@dataclass(frozen=True, slots=True)
class Section:
    """One kind of news."""

    title: str
    advice: str
    count: int  # of all its items, shown or not
    lines: list[Line]
    url: str  # the page that has them all

    @property
    def more(self) -> int:
        """How many items no line stands for."""
        return self.count - sum(line.size for line in self.lines)

    def cut_to(self, most_lines: int) -> "Section":
        return replace(self, lines=self.lines[:most_lines])


@dataclass(frozen=True, slots=True)
class Outline:
    """A digest's words, with no markup. Its links to pages are empty without a `public_url`."""

    subject: str
    period: str
    notices: list[str]
    totals: list[str]
    sections: list[Section]
    url: str
    triage_url: str  # empty too if there are no results
    hint: str  # how to get results, if there are none
    is_quiet: bool


@dataclass(frozen=True, slots=True)
class _Ends:
    """A digest's `reenabled` rows, by what became of each test."""

    came_back: list[Change] = field(default_factory=list)
    removed_or_renamed: list[Change] = field(default_factory=list)
    left_the_filter: list[Change] = field(default_factory=list)

    @classmethod
    def of(cls, digest: Digest) -> "_Ends":
        ends = cls()
        for change in digest.reenabled:
            if change.outcome is None:
                ends.left_the_filter.append(change)
            elif change.outcome is Outcome.REENABLED:
                ends.came_back.append(change)
            else:
                ends.removed_or_renamed.append(change)
        return ends


def outline(digest: Digest, public_url: str | None) -> Outline:
    """Put a digest's facts into words."""
    return Outline(
        subject=_subject(digest),
        period=_period(digest),
        notices=digest.notices,
        totals=_totals(digest),
        sections=_sections(digest, public_url),
        url=_page_url(digest, public_url, ""),
        triage_url=_page_url(digest, public_url, "triage") if digest.has_results else "",
        hint="" if digest.has_results else NO_RESULTS.replace("`", ""),
        is_quiet=digest.is_quiet,
    )


def _subject(digest: Digest) -> str:
    """The total and the news, such as `nn: 40 not running (...); 12 disabled, 3 again`."""
    total = f"{digest.not_running.end:,} not running ({_short_parts(digest)})"
    news = ", ".join(_main_news(digest) or _other_news(digest))
    if digest.trusted:
        return f"{digest.name}: {total}; {news or 'no changes'}"
    return f"{digest.name}: DATA NOT CURRENT; {total}; {news}".removesuffix("; ")


def _short_parts(digest: Digest) -> str:
    in_source = wording.in_source_count(digest.in_source.end, source_read=digest.source_read)
    return f"{digest.totals.end:,} by issue, {in_source} in source"


def _main_news(digest: Digest) -> list[str]:
    ends = _Ends.of(digest)
    # "3 again" only reads well after "12 disabled".
    again = "again" if digest.new else "disabled again"
    reenabled = "re-enabled" if digest.source_read else f"re-enabled ({wording.MAY_HAVE_MOVED})"
    counts = {
        "disabled": len(digest.new),
        again: len(digest.again),
        reenabled: len(ends.came_back),
        "removed or renamed": len(ends.removed_or_renamed),
        "moved to source": len(digest.skipped_in_source),
        "newly skipped": len(digest.skips_added),
        "no longer skipped": len(digest.skips_removed),
        "found in source": len(digest.skips_found),
        "became ready": len(digest.became_ready),
        "began failing": len(digest.began_failing),
    }
    return [f"{count:,} {what}" for what, count in counts.items() if count]


def _other_news(digest: Digest) -> list[str]:
    counts = {
        "job change": len(digest.jobs.changes),
        "platform change": len(digest.platform_changes),
        "new finding": len(digest.findings),
        "other change": len(_Ends.of(digest).left_the_filter),
    }
    return [plural(count, noun) for noun, count in counts.items() if count]


def _period(digest: Digest) -> str:
    start = readable(digest.start).removesuffix(" UTC")
    return f"{start} to {readable(digest.end)}"


def _totals(digest: Digest) -> list[str]:
    """The tests that are not running, their two parts, and jobs if there is anything to say."""
    tests = f"{plural(digest.not_running.end, 'test')} not running"
    parts = wording.two_parts(
        by_issue=digest.totals.end, in_source=digest.in_source.end, source_read=digest.source_read
    )
    if digest.is_quiet:
        if digest.trusted:
            return [f"No changes from {_period(digest)}; {tests}: {parts}."]
        return [f"What changed after {readable(digest.end)} is not known. Then, {tests}: {parts}."]

    sentences = [f"{tests}, {_movement(digest.not_running)}", parts]
    if _Ends.of(digest).came_back and not digest.source_read:
        sentences.append(wording.SOURCE_UNREAD.replace("`", "").removesuffix("."))
    jobs = digest.jobs.totals
    if jobs.end or digest.jobs.changes:
        sentences.append(f"{plural(jobs.end, 'job')} off, {_movement(jobs)}")
    return sentences


def _movement(totals: Totals) -> str:
    if totals.end > totals.start:
        return f"up {totals.end - totals.start:,} from {totals.start:,}"
    if totals.end < totals.start:
        return f"down {totals.start - totals.end:,} from {totals.start:,}"
    return "as before"


def _sections(digest: Digest, public_url: str | None) -> list[Section]:
    """The sections that have anything in them, the most pressing first."""
    if digest.is_quiet:
        return []

    ends = _Ends.of(digest)
    job_changes = sorted(digest.jobs.changes, key=lambda change: change.at)
    skipped_url = _page_url(digest, public_url, "tests", status=Status.SKIPPED_IN_SOURCE)

    failing_url = ""
    if public_url:
        failing_url = link(public_url, "tests", replace(digest.where, verdicts=FAILING))

    # A date alone means its midnight, so the last day is only included by naming the next.
    dates = {"from": f"{digest.start:%Y-%m-%d}", "to": f"{digest.end + DAY:%Y-%m-%d}"}
    compare_url = _page_url(digest, public_url, "compare", **dates)

    sections = [
        _section(
            "Disabled again",
            lines.of_changes(digest.again),
            advice="The last fix did not hold.",
            url=compare_url,
        ),
        _section(
            "Newly disabled",
            lines.of_changes(digest.new),
            advice="Triage these.",
            url=compare_url,
        ),
        _section(
            "Became ready",
            [lines.of_verdict(row) for row in digest.became_ready],
            advice="These can come back.",
            url=_page_url(digest, public_url, "triage"),
        ),
        _section(
            "Began failing",
            [lines.of_verdict(row) for row in digest.began_failing],
            advice="They had been passing. Keep them off.",
            url=failing_url,
        ),
        _section(
            "Platform changes",
            [lines.of_change(change) for change in digest.platform_changes],
            url=compare_url,
        ),
        _section(
            "Re-enabled",
            lines.of_changes(ends.came_back),
            url=compare_url,
        ),
        _section(
            "Removed or renamed",
            lines.of_changes(ends.removed_or_renamed),
            advice="Closed, but they did not come back.",
            url=compare_url,
        ),
        _section(
            "No longer in this digest",
            [lines.of_change(change) for change in ends.left_the_filter],
            url=compare_url,
        ),
        _section(
            "Moved to source",
            lines.of_changes(digest.skipped_in_source),
            advice="Closed, but still skipped.",
            url=skipped_url,
        ),
        _section(
            "Newly skipped in source",
            [lines.of_added_skip(change) for change in digest.skips_added],
            advice="They ran until a skip was added.",
            url=skipped_url,
        ),
        _section(
            "Found in source",
            [lines.of_found_skip(row) for row in digest.skips_found],
            advice="Skipped before this period, and found only now.",
            url=skipped_url,
        ),
        _section(
            "Skips taken out of source",
            [lines.of_removed_skip(change) for change in digest.skips_removed],
            url=compare_url,
        ),
        _section(
            "Jobs",
            [lines.of_job(change) for change in job_changes],
            url=_page_url(digest, public_url, "jobs"),
        ),
        _section(
            "New audit findings",
            lines.of_findings(digest.findings),
            url=_page_url(digest, public_url, "audit"),
        ),
        _section(
            "Off the longest",
            [lines.of_old_test(row) for row in digest.oldest],
            advice="Fix or delete.",
            url=_page_url(digest, public_url, "tests"),
        ),
    ]
    return [section for section in sections if section.count]


def _section(title: str, all_lines: list[Line], *, url: str, advice: str = "") -> Section:
    return Section(
        title=title,
        advice=advice,
        count=sum(line.size for line in all_lines),
        lines=[_made_safe(line) for line in all_lines[:MOST_LINES]],
        url=url,
    )


def _made_safe(line: Line) -> Line:
    """A line holds a stranger's text, which must not break out of its place in any format."""
    return replace(
        line,
        text=one_line(line.text),
        detail=shorten(one_line(line.detail), _DETAIL_WIDTH),
        url=web_link(line.url),
        evidence_url=web_link(line.evidence_url),
    )


def _page_url(digest: Digest, public_url: str | None, page: str, **query: str) -> str:
    """The address of a dashboard page under the digest's filter."""
    if not public_url:
        return ""
    return link(public_url, page, digest.where, **query)
