"""One line of a digest, for each kind of news."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from tracker.digest.facts import CountedRow
from tracker.history.state import Change
from tracker.history.verdicts import Verdict
from tracker.history.waves import Wave, close_waves, disable_waves
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.findings.audit import CODES, Finding
from tracker.reports.rows import TargetRow, Transition, describe_platforms
from tracker.text import plural, shorten, spaced

_NAME_WIDTH = 110
_SUITE_WIDTH = 60
_TRAITS_OF_A_WAVE = 3
_FEWEST_IN_A_FLOOD = 5

Row = Transition | TargetRow | CountedRow | Candidate | Finding


@dataclass(frozen=True, slots=True)
class Line:
    """A link, with the details that follow it."""

    text: str
    url: str
    rows: tuple[Row, ...]  # the rows that the line represents
    detail: str = ""
    evidence_url: str = ""

    @property
    def size(self) -> int:
        return len(self.rows)


def of_changes(changes: list[Transition]) -> list[Line]:
    """The lines for a list of starts, or a list of ends. A wave is one line, and comes first."""
    if not changes:
        return []

    # A correction keeps a line of its own, or its note would be lost.
    ordinary = [change for change in changes if not change.note]
    are_starts = changes[0].change in (Change.NEW, Change.AGAIN)
    waves = disable_waves(ordinary) if are_starts else close_waves(ordinary)

    lines = []
    in_a_wave: set[Transition] = set()
    for wave in sorted(waves, key=lambda wave: len(wave.members), reverse=True):
        lines.append(_of_wave(wave))
        in_a_wave.update(wave.members)
    for change in changes:
        if change not in in_a_wave:
            lines.append(of_change(change))
    return lines


def of_change(change: Transition) -> Line:
    """A test's start, end or change of platforms."""
    detail = _joined(
        f"#{change.issue}", change.where, _why(change), ", ".join(change.owners), change.note
    )
    evidence_url = ""
    if change.evidence_url and change.evidence_url != change.url:
        evidence_url = change.evidence_url
    return Line(
        text=_name(change), url=change.url, rows=(change,), detail=detail, evidence_url=evidence_url
    )


def of_status(change: Transition) -> Line:
    """A job's start or end, or a change to or from unstable."""
    what = wording.what_happened(change)
    if change.change is Change.REENABLED:
        # A job with no outcome has only left the digest's filter, which its note says.
        what = change.note
        if change.outcome and change.reason:
            what = f"{spaced(change.outcome)} ({spaced(change.reason)})"
    detail = _joined(f"#{change.issue}", f"{what} on {change.at:%Y-%m-%d}")
    return Line(text=_name(change), url=change.url, rows=(change,), detail=detail)


def of_found_skip(row: TargetRow) -> Line:
    """A test that was skipped in source before the period, which no digest has reported."""
    detail = _joined(f"#{row.issues[0]}", f"skipped at {row.skip} since {row.since:%Y-%m-%d}")
    return Line(
        text=_name(row),
        url=row.urls[0],
        rows=(row,),
        detail=detail,
        evidence_url=row.skip_url or "",
    )


def of_added_skip(change: Transition) -> Line:
    """A test that ran until a skip was added to the source."""
    detail = _joined(f"#{change.issue}", f"skipped at {change.skip} on {change.at:%Y-%m-%d}")
    return replace(of_change(change), detail=detail)


def of_removed_skip(change: Transition) -> Line:
    """A test that was skipped in source, and runs again."""
    gone = f"skip removed on {change.at:%Y-%m-%d}"
    return replace(of_change(change), detail=_joined(f"#{change.issue}", gone, change.note))


def of_old_test(row: TargetRow) -> Line:
    """A test that has been disabled for a long time."""
    detail = _joined(f"#{row.issues[0]}", row.where, plural(int(row.age_days), "day"))
    return Line(text=_name(row), url=row.urls[0], rows=(row,), detail=detail)


def of_counted(row: CountedRow) -> Line:
    """A test or a job that one of the totals counts."""
    platforms = describe_platforms(row.kind, row.platforms)
    standing = f"{spaced(row.status)} since {row.since:%Y-%m-%d}"
    detail = _joined(f"#{row.issue}", platforms, standing)
    return Line(text=_name(row), url=row.url, rows=(row,), detail=detail)


def of_verdict(row: TargetRow) -> Line:
    """A test or a job that has a new verdict, with the evidence."""
    is_job = row.kind is Kind.JOB
    detail = _joined(
        f"#{row.issues[0]}",
        f"{row.status} job" if is_job else "",
        f"{row.verdict}: {row.verdict_evidence}",
    )
    if row.verdict is Verdict.READY and row.relapse_risk is not None:
        detail = _joined(detail, f"relapse risk {row.relapse_risk:.0%}")
    if row.verdict is Verdict.READY and row.skip:
        detail = _joined(detail, f"skipped at {row.skip}")
    return Line(text=_name(row), url=row.urls[0], rows=(row,), detail=detail)


def of_candidate(row: Candidate) -> Line:
    """A flaky test, linked to its closed issue or to a new issue that is filled in."""
    detail = _joined(
        f"#{row.reopen}" if row.reopen else "",
        ", ".join(row.platforms),
        row.evidence,
        f"turned {plural(row.red_runs, 'run')} red" if row.red_runs else "",
    )
    return Line(text=_name(row), url=row.url, rows=(row,), detail=detail, evidence_url=row.run_url)


def of_findings(findings: list[Finding]) -> list[Line]:
    """A line for each finding, except that many findings of one kind share a line."""
    by_code = defaultdict(list)
    for finding in findings:
        by_code[finding.code].append(finding)

    lines = []
    for alike in by_code.values():
        if len(alike) >= _FEWEST_IN_A_FLOOD:
            lines.append(_of_flood(alike))
        else:
            lines.extend(of_finding(finding) for finding in alike)
    return lines


def of_finding(finding: Finding) -> Line:
    """A finding with its fix, or with its message if it has no fix."""
    advice = wording.how_to_fix(finding.fix) or finding.message
    detail = _joined(f"#{finding.issue}", CODES[finding.code], advice)
    return Line(
        text=shorten(finding.title, _NAME_WIDTH), url=finding.url, rows=(finding,), detail=detail
    )


def _of_flood(alike: list[Finding]) -> Line:
    example = alike[0]
    return Line(
        text=f"{CODES[example.code]}: {plural(len(alike), 'issue')}",
        url=example.url,
        detail=_joined(f"such as #{example.issue}", example.fix or example.message),
        rows=tuple(alike),
    )


def _of_wave(wave: Wave[Transition]) -> Line:
    # Summarise ends by their reasons, and starts by their platforms.
    traits: Counter[str] = Counter()
    for change in wave.members:
        trait = spaced(change.reason) if change.reason else change.where
        traits[trait] += 1
    commonest = [f"{trait} ({count:,})" for trait, count in traits.most_common(_TRAITS_OF_A_WAVE)]

    first = wave.members[0]
    repeats = f"{len(wave.members):,} times in all" if len(wave.members) > wave.size else ""
    when = f"on {wave.start:%Y-%m-%d}"
    detail = _joined(when, repeats, "; ".join(commonest), f"first: #{first.issue}")
    return Line(text=wave.label, url=first.url, detail=detail, rows=tuple(wave.members))


def _why(change: Transition) -> str:
    """The reason for a change, if it is known."""
    if change.change is Change.SKIPPED_IN_SOURCE:
        return f"skipped at {change.skip}"
    if change.reason and change.evidence:
        return f"{spaced(change.reason)}: {change.evidence}"
    if change.reason:
        return spaced(change.reason)
    if change.change is Change.AGAIN:
        return _joined(wording.time_until_relapse(change), wording.times_disabled(change.episode))
    return ""


def _name(target: Transition | TargetRow | CountedRow | Candidate) -> str:
    name = shorten(target.name, _NAME_WIDTH)
    suite = shorten(target.suite, _SUITE_WIDTH)
    return wording.full_name(name, suite)


def _joined(*parts: str) -> str:
    """A line's details, without the empty ones."""
    return " · ".join(part for part in parts if part)
