"""A verdict's evidence in words."""

import math

from tracker.history.verdicts import FAILING, Evidence, Verdict, failure_rate_bound
from tracker.parsing import Kind
from tracker.text import plural


def in_words(kind: Kind, evidence: list[Evidence]) -> str:
    """Such as "150 passes in 3 runs on rocm; no known result on windows"."""
    if kind is Kind.JOB:
        return _of_job(evidence[0])
    platforms_by_phrase: dict[str, list[str]] = {}
    for each in evidence:
        platforms_by_phrase.setdefault(_of_test(each), []).append(each.platform or "any platform")
    return "; ".join(
        f"{phrase} on {', '.join(platforms)}" for phrase, platforms in platforms_by_phrase.items()
    )


def bound(evidence: list[Evidence]) -> float | None:
    """The failure rate that the runs rule out on every platform. None unless all of them pass.

    It goes by runs, since the repeats inside one are not independent.
    """
    if any(each.verdict not in (Verdict.READY, Verdict.PASSING) for each in evidence):
        return None
    runs = min(each.runs for each in evidence)
    return _rounded_up(failure_rate_bound(runs), 4) if runs else None


def bound_in_words(evidence: list[Evidence]) -> str:
    """A sentence on how rarely it fails, as far as the runs show. Empty if they show nothing."""
    by_runs = bound(evidence)
    if by_runs is None:
        return ""
    sentence = f"At 95% confidence, it fails in under {_rounded_up(by_runs, 2):.0%} of runs"
    passes = min(each.passed for each in evidence)
    if passes > min(each.runs for each in evidence):
        by_attempts = _rounded_up(failure_rate_bound(passes), 3)
        sentence += f", and in under {by_attempts:.1%} of attempts if repeats are independent"
    return f"{sentence}."


def _rounded_up(bound: float, places: int) -> float:
    """Rounded down, a bound would claim more than the runs show."""
    steps: int = 10**places
    return math.ceil(round(bound * steps, 6)) / steps


def _of_test(evidence: Evidence) -> str:
    if evidence.verdict is Verdict.NOT_RUN:
        return _not_run(evidence)
    runs = plural(evidence.runs, "run")
    if evidence.verdict in FAILING:
        return f"{plural(evidence.failed, 'failure')} and {_passes(evidence.passed)} in {runs}"
    if not evidence.runs:
        return "no pass since it was switched off"
    return f"{_passes(evidence.passed)} in {runs}"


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


def _passes(count: int) -> str:
    return "1 pass" if count == 1 else f"{count:,} passes"
