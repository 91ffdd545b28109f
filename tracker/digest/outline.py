"""What a digest says, in order and cut to length. Every channel renders this one outline."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tracker.digest import wording
from tracker.digest.facts import ChangeSummary, Digest
from tracker.digest.wording import Line
from tracker.history.reasons import Outcome
from tracker.history.state import Status
from tracker.reports.change.moves import Change
from tracker.reports.query.links import link
from tracker.text import one_line, plural, shorten, web_link
from tracker.times import DAY, readable

MOST_LINES = 8


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    advice: str
    count: int
    lines: list[Line]
    more: int
    url: str


@dataclass(frozen=True, slots=True)
class Outline:
    subject: str
    period: str
    notices: list[str]
    totals: list[str]
    sections: list[Section]
    url: str
    is_quiet: bool


def outline(digest: Digest, public_url: str | None) -> Outline:
    def url(page: str, **extra: str) -> str:
        return link(public_url, page, digest.where, **extra) if public_url else ""

    dates = {"from": f"{digest.start:%Y-%m-%d}", "to": f"{digest.end + DAY:%Y-%m-%d}"}
    period = f"{readable(digest.start).removesuffix(' UTC')} to {readable(digest.end)}"
    sections = [] if digest.is_quiet else _sections(digest, url, url("compare", **dates))
    return Outline(
        subject=_subject(digest),
        period=period,
        notices=digest.notices,
        totals=_totals(digest, period),
        sections=[section for section in sections if section.count],
        url=url(""),
        is_quiet=digest.is_quiet,
    )


def _subject(digest: Digest) -> str:
    back, gone, left = _ends(digest.reenabled)
    counts = {
        "disabled": len(digest.new),
        "again": len(digest.again),
        "re-enabled": len(back),
        "removed or renamed": len(gone),
        "moved to source": len(digest.skipped_in_source) + len(digest.skips_found),
    }
    if not digest.new:
        counts = {"disabled again": counts.pop("again"), **counts}
    others = {
        "job change": len(digest.jobs.changes),
        "platform change": len(digest.platform_changes),
        "new finding": len(digest.findings),
        "other change": len(left) + len(digest.skips_removed),
    }
    news = [f"{count:,} {what}" for what, count in counts.items() if count]
    news = news or [plural(count, what) for what, count in others.items() if count]
    if not digest.trusted:
        news = ["DATA NOT CURRENT", *news]
    return f"{digest.name}: {', '.join(news) or 'no changes'}"


def _totals(digest: Digest, period: str) -> list[str]:
    still = plural(digest.totals.end, "test")
    if digest.is_quiet and digest.trusted:
        return [f"No changes from {period}; {still} off."]
    if digest.is_quiet:
        return [f"What changed after {readable(digest.end)} is not known. Then: {still} off."]
    jobs = digest.jobs
    has_jobs = jobs.totals.end or jobs.changes
    return [_total(digest, "test"), *([_total(jobs, "job")] if has_jobs else [])]


def _total(account: ChangeSummary, noun: str) -> str:
    start, end = account.totals.start, account.totals.end
    moved = f"{'up' if end > start else 'down'} {abs(end - start):,} from {start:,}"
    return f"{plural(end, noun)} off, {moved if end != start else 'as before'}"


def _ends(changes: list[Change]) -> tuple[list[Change], list[Change], list[Change]]:
    """Those that came back, those that were removed or renamed, and those that left the filter."""
    back = [change for change in changes if change.outcome is Outcome.REENABLED]
    gone = [change for change in changes if change.outcome not in (Outcome.REENABLED, None)]
    return back, gone, [change for change in changes if change.outcome is None]


def _sections(digest: Digest, url: Callable[..., str], changes_url: str) -> list[Section]:
    back, gone, left = _ends(digest.reenabled)
    skips = wording.grouped(digest.skipped_in_source) + [
        wording.of_found_skip(row) for row in digest.skips_found
    ]
    lifted = [
        replace(wording.of_change(change), detail="its skip is gone")
        for change in digest.skips_removed
    ]
    parts = [
        ("Disabled again", "The last fix did not hold.", wording.grouped(digest.again)),
        ("Newly disabled", "Triage these.", wording.grouped(digest.new)),
        ("Platform changes", "", list(map(wording.of_change, digest.platform_changes))),
        ("Re-enabled", "", wording.grouped(back)),
        ("Removed or renamed", "Closed, but they did not come back.", wording.grouped(gone)),
        ("No longer in this digest", "", list(map(wording.of_change, left))),
    ]
    jobs = sorted(digest.jobs.changes, key=lambda change: change.at)
    skipped_url = url("tests", status=Status.SKIPPED_IN_SOURCE)
    return [
        *(_section(*part, changes_url) for part in parts),
        _section("Moved to source", "Closed, but still skipped.", skips, skipped_url),
        _section("Skips taken out of source", "", lifted, url("reenables")),
        _section("Jobs", "", list(map(wording.of_job, jobs)), url("jobs")),
        _section("New audit findings", "", wording.of_findings(digest.findings), url("audit")),
        _section(
            "Off the longest",
            "Fix or delete.",
            list(map(wording.of_old, digest.oldest)),
            url("tests"),
        ),
    ]


def _section(title: str, advice: str, lines: list[Line], url: str) -> Section:
    shown = [
        replace(
            line,
            text=one_line(line.text),
            detail=shorten(one_line(line.detail), 200),
            url=web_link(line.url),
            evidence_url=web_link(line.evidence_url),
        )
        for line in lines[:MOST_LINES]
    ]
    count = sum(line.size for line in lines)
    return Section(title, advice, count, shown, count - sum(line.size for line in shown), url)
