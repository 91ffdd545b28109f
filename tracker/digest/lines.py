"""One line of a digest, for each kind of news."""

from collections import defaultdict
from dataclasses import dataclass, replace

from tracker.digest.facts import CountedRow
from tracker.history.reasons import Reason
from tracker.history.state import Change
from tracker.history.verdicts import Verdict
from tracker.presentation import wording
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.findings.audit import CODES, Finding
from tracker.reports.rows import TargetRow, Transition, describe_platforms
from tracker.text import plural, shorten, spaced

_NAME_WIDTH = 110
_SUITE_WIDTH = 60
_FEWEST_IN_A_FLOOD = 3
_SELF_EXPLAINING = (Reason.MANUAL, Reason.PASSED_RERUNS, Reason.TEST_GONE)  # by their evidence
# Only these findings come with their fix. The others are about a test that is disabled, and their
# fix could contradict what today's actions say about it.
_NAMING_NO_TEST = ("title_ignored", "line_ignored", "unreadable", "template_left")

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


def of_change(change: Transition) -> Line:
    """A test's start, end or change of platforms."""
    owner = change.owners[0] if change.owners else ""
    detail = _joined(f"#{change.issue} ({change.where})", _why(change), owner, change.note)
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
        if change.outcome:
            what = spaced(change.outcome)
    detail = f"#{change.issue} {what} on {change.at:%Y-%m-%d}"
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


def of_counted(row: CountedRow) -> Line:
    """A test or a job that one of the totals counts."""
    platforms = describe_platforms(row.kind, row.platforms)
    standing = f"{spaced(row.status)} since {row.since:%Y-%m-%d}"
    detail = _joined(f"#{row.issue}", platforms, standing)
    return Line(text=_name(row), url=row.url, rows=(row,), detail=detail)


def of_verdict(row: TargetRow) -> Line:
    """A test or a job that has a new verdict, with the evidence."""
    detail = f"#{row.issues[0]} {row.verdict_evidence}"
    if row.verdict is Verdict.READY and row.relapse_risk is not None:
        detail = _joined(detail, f"relapse risk {row.relapse_risk:.0%}")
    if row.verdict is Verdict.READY and row.skip:
        detail = _joined(detail, f"skipped at {row.skip}")
    return Line(text=_name(row), url=row.urls[0], rows=(row,), detail=detail)


def of_candidate(row: Candidate) -> Line:
    """A flaky test, linked to its closed issue or to a new issue that is filled in."""
    detail = _joined(
        f"#{row.reopen}" if row.reopen else "",
        f"on {', '.join(row.platforms)}" if row.platforms else "",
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
    """What is wrong with one issue. Its title is left out, as it repeats a test's name."""
    detail = _joined(f"#{finding.issue}" if finding.issue else "", _advice(finding))
    return Line(text=CODES[finding.code], url=finding.url, rows=(finding,), detail=detail)


def url_of(row: Row) -> str:
    """The row's issue, or for a flaky test the form that opens one."""
    return row.urls[0] if isinstance(row, TargetRow) else row.url


def _of_flood(alike: list[Finding]) -> Line:
    example = of_finding(alike[0])
    return Line(
        text=f"{example.text}: {plural(len(alike), 'issue')}",
        url=example.url,
        detail=f"such as {example.detail}" if example.detail else "",
        rows=tuple(alike),
    )


def _advice(finding: Finding) -> str:
    if finding.code not in _NAMING_NO_TEST:
        return ""
    return wording.how_to_fix(finding.fix) or finding.message


def _why(change: Transition) -> str:
    """The reason for a change, if it is known."""
    if change.change is Change.SKIPPED_IN_SOURCE:
        return f"skipped at {change.skip}"
    if change.change is Change.AGAIN:
        return _joined(wording.time_until_relapse(change), wording.times_disabled(change.episode))
    if change.reason in (None, Reason.UNKNOWN):
        return ""
    if change.reason in _SELF_EXPLAINING and change.evidence:
        return change.evidence
    return ": ".join(filter(None, [spaced(change.reason or ""), change.evidence]))


def _name(target: Transition | TargetRow | CountedRow | Candidate) -> str:
    name = shorten(target.name, _NAME_WIDTH)
    suite = shorten(target.suite, _SUITE_WIDTH)
    return wording.full_name(name, suite)


def _joined(*parts: str) -> str:
    """A line's details, without the empty ones."""
    return "; ".join(part for part in parts if part)
