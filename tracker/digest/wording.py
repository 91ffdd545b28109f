"""One line of a digest, for each kind of news."""

from collections import Counter
from dataclasses import dataclass

from tracker.history.waves import Wave, close_waves, disable_waves
from tracker.reports.change.moves import Change, Move
from tracker.reports.findings.audit import CODES, Finding
from tracker.reports.state.targets import TargetRow
from tracker.text import plural, shorten, spaced

_NAME_WIDTH = 110
_FEWEST_IN_A_FLOOD = 5


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    url: str
    detail: str = ""
    evidence_url: str = ""
    size: int = 1  # how many items it stands for


def grouped(changes: list[Change]) -> list[Line]:
    """A wave is one line, and waves come first."""
    are_starts = bool(changes) and changes[0].change.step > 0
    waves = (disable_waves if are_starts else close_waves)([c for c in changes if not c.note])
    taken = {id(member) for wave in waves for member in wave.members}
    singles = [of_change(change) for change in changes if id(change) not in taken]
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


def of_change(change: Change) -> Line:
    if change.change is Move.SKIPPED_IN_SOURCE:
        why = f"skipped at {change.skip}"
    elif change.reason:
        why = ": ".join(filter(None, (spaced(change.reason), change.evidence)))
    else:
        why = f"episode {change.episode}" if change.change is Move.AGAIN else ""
    parts = (f"#{change.issue}", change.where, why, ", ".join(change.owners), change.note)
    evidence = change.evidence_url if change.evidence_url != change.url else ""
    return Line(_name(change), change.url, " · ".join(filter(None, parts)), evidence or "")


def of_job(change: Change) -> Line:
    off = "marked unstable" if change.is_unstable_start else "disabled"
    what = off if change.change.step > 0 else f"back ({spaced(change.reason or change.note)})"
    return Line(_name(change), change.url, f"#{change.issue} · {what} on {change.at:%Y-%m-%d}")


def of_found_skip(row: TargetRow) -> Line:
    return Line(
        _name(row), row.urls[0], f"#{row.issues[0]} · closed earlier, skipped at {row.skip}"
    )


def of_old(row: TargetRow) -> Line:
    detail = f"#{row.issues[0]} · {row.where} · {plural(int(row.age_days), 'day')}"
    return Line(_name(row), row.urls[0], detail)


def of_findings(findings: list[Finding]) -> list[Line]:
    """A flood of one kind is one line too."""
    lines = []
    for code, count in Counter(finding.code for finding in findings).items():
        found = [finding for finding in findings if finding.code == code]
        if count >= _FEWEST_IN_A_FLOOD:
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
