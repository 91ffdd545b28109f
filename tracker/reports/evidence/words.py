"""A verdict's evidence in words."""

import math

from tracker.history.verdicts import FAILING, Evidence, Needs, Verdict, failure_rate_bound
from tracker.parsing import Kind
from tracker.text import plural


def in_words(kind: Kind, evidence: list[Evidence]) -> str:
    """Such as "passed 150 of 150 times in 15 days on linux; no known result on windows"."""
    if kind is Kind.JOB:
        return _of_job(evidence[0])
    platforms: dict[tuple[str, str], list[str]] = {}
    for each in evidence:
        phrases = _of_test(each), _still_needed(each.needs)
        platforms.setdefault(phrases, []).append(each.platform or "any platform")
    sentences = [f"{seen} on {', '.join(own)}{needed}" for (seen, needed), own in platforms.items()]
    return "; ".join(sentences)


def bound(evidence: list[Evidence]) -> float | None:
    """The upper bound on the failure rate that holds on every platform. None unless all pass.

    It counts runs, because the repeats within one run are not independent.
    """
    if any(each.verdict not in (Verdict.READY, Verdict.PASSING) for each in evidence):
        return None
    runs = min(each.runs for each in evidence)
    return _rounded_up(failure_rate_bound(runs), 4) if runs else None


def _rounded_up(bound: float, places: int) -> float:
    """Rounded down, a bound would claim more than the runs show."""
    steps: int = 10**places
    return math.ceil(round(bound * steps, 6)) / steps


def _of_test(evidence: Evidence) -> str:
    if evidence.verdict is Verdict.NOT_RUN:
        return _not_run(evidence)
    of_repeats = " of repeats" if evidence.in_repeats else ""
    times = plural(evidence.passed + evidence.failed, "time")
    if evidence.verdict in FAILING:
        return (
            f"failed {evidence.failed:,} of {times} in {plural(evidence.runs, 'run')}{of_repeats}"
        )
    if not evidence.runs:
        kind = "" if evidence.in_repeats else " in an ordinary run of the suite"
        return f"has yet to pass{kind}"
    return f"passed {evidence.passed:,} of {times} in {plural(evidence.days, 'day')}{of_repeats}"


def _still_needed(needs: Needs) -> str:
    amounts = [
        f"{needs.passes:,} more {'pass' if needs.passes == 1 else 'passes'}"
        if needs.passes
        else "",
        plural(needs.runs, "more clean run") if needs.runs else "",
        plural(needs.days, "more day") if needs.days else "",
    ]
    return f", and needs {' and '.join(filter(None, amounts))}" if needs else ""


def _of_job(evidence: Evidence) -> str:
    if evidence.verdict is Verdict.NOT_RUN:
        return _not_run(evidence)
    latest = f"its latest {plural(evidence.runs, 'run')}"
    if evidence.failed:
        return f"failed in {evidence.failed} of {latest}"
    return f"passed in {latest}"


def _not_run(evidence: Evidence) -> str:
    if evidence.last_seen is None:
        return "no known result"  # it may have run before the oldest stored result
    return f"not run since {evidence.last_seen:%Y-%m-%d}"
