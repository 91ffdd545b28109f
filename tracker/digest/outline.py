"""What a digest says, in order and cut to length. Every channel renders this one outline."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from tracker.digest.compose import Account, Digest
from tracker.history.reasons import Outcome
from tracker.history.standing import Status
from tracker.history.waves import Wave, close_waves, disable_waves
from tracker.reports.audit import CODES, Finding
from tracker.reports.changes import Change, Move
from tracker.reports.links import link
from tracker.reports.targets import TargetRow
from tracker.text import one_line, plural, shorten, spaced, web_link
from tracker.times import DAY, readable

MOST_LINES = 8
_NAME_WIDTH = 110


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    url: str
    detail: str = ""
    evidence_url: str = ""
    size: int = 1  # how many items it stands for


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


def _total(account: Account, noun: str) -> str:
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
    skips = _grouped(digest.skipped_in_source) + [_found_skip(row) for row in digest.skips_found]
    lifted = [replace(_line(change), detail="its skip is gone") for change in digest.skips_removed]
    parts = [
        ("Disabled again", "The last fix did not hold.", _grouped(digest.again)),
        ("Newly disabled", "Triage these.", _grouped(digest.new)),
        ("Platform changes", "", list(map(_line, digest.platform_changes))),
        ("Re-enabled", "", _grouped(back)),
        ("Removed or renamed", "Closed, but they did not come back.", _grouped(gone)),
        ("No longer in this digest", "", list(map(_line, left))),
    ]
    jobs = sorted(digest.jobs.changes, key=lambda change: change.at)
    skipped_url = url("tests", status=Status.SKIPPED_IN_SOURCE)
    return [
        *(_section(*part, changes_url) for part in parts),
        _section("Moved to source", "Closed, but still skipped.", skips, skipped_url),
        _section("Skips taken out of source", "", lifted, url("reenables")),
        _section("Jobs", "", list(map(_job, jobs)), url("jobs")),
        _section("New audit findings", "", _findings(digest.findings), url("audit")),
        _section("Off the longest", "Fix or delete.", list(map(_old, digest.oldest)), url("tests")),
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


def _grouped(changes: list[Change]) -> list[Line]:
    """A wave is one line, and waves come first."""
    are_starts = bool(changes) and changes[0].change.step > 0
    waves = (disable_waves if are_starts else close_waves)([c for c in changes if not c.note])
    taken = {id(member) for wave in waves for member in wave.members}
    singles = [_line(change) for change in changes if id(change) not in taken]
    return [*map(_wave, sorted(waves, key=lambda wave: -len(wave.members))), *singles]


def _wave(wave: Wave[Change]) -> Line:
    first = wave.members[0]
    shared = Counter(spaced(c.reason) if c.reason else c.where for c in wave.members)
    common = "; ".join(f"{what} ({count:,})" for what, count in shared.most_common(3))
    detail = f"on {wave.start:%Y-%m-%d} · {common} · first: #{first.issue}"
    return Line(wave.label, first.url, detail, size=len(wave.members))


def _name(subject: Change | TargetRow) -> str:
    name = shorten(subject.name, _NAME_WIDTH)
    return f"{name} ({shorten(subject.suite, 60)})" if subject.suite else name


def _line(change: Change) -> Line:
    if change.change is Move.SKIPPED_IN_SOURCE:
        why = f"skipped at {change.skip}"
    elif change.reason:
        why = ": ".join(filter(None, (spaced(change.reason), change.evidence)))
    else:
        why = f"episode {change.episode}" if change.change is Move.AGAIN else ""
    parts = (f"#{change.issue}", change.where, why, ", ".join(change.owners), change.note)
    evidence = change.evidence_url if change.evidence_url != change.url else ""
    return Line(_name(change), change.url, " · ".join(filter(None, parts)), evidence or "")


def _job(change: Change) -> Line:
    off = "marked unstable" if change.is_unstable_start else "disabled"
    what = off if change.change.step > 0 else f"back ({spaced(change.reason or change.note)})"
    return Line(_name(change), change.url, f"#{change.issue} · {what} on {change.at:%Y-%m-%d}")


def _found_skip(row: TargetRow) -> Line:
    return Line(
        _name(row), row.urls[0], f"#{row.issues[0]} · closed earlier, skipped at {row.skip}"
    )


def _old(row: TargetRow) -> Line:
    detail = f"#{row.issues[0]} · {row.where} · {plural(int(row.age_days), 'day')}"
    return Line(_name(row), row.urls[0], detail)


def _findings(findings: list[Finding]) -> list[Line]:
    """A flood of one kind is one line too."""
    lines = []
    for code, count in Counter(finding.code for finding in findings).items():
        found = [finding for finding in findings if finding.code == code]
        if count > MOST_LINES // 2:
            text, first = f"{CODES[code]}: {plural(count, 'issue')}", found[0]
            lines.append(Line(text, first.url, f"such as #{first.issue} · {first.fix}", size=count))
        else:
            lines += [
                Line(
                    shorten(f.title, _NAME_WIDTH),
                    f.url,
                    f"#{f.issue} · {CODES[code]} · Fix: {f.fix}",
                )
                for f in found
            ]
    return lines
