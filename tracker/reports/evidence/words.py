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
    """The upper bound on the failure rate that holds on every platform. None unless all pass.

    It counts runs, because the repeats within one run are not independent.
    """
    if any(each.verdict not in (Verdict.READY, Verdict.PASSING) for each in evidence):
        return None
    runs = min(each.runs for each in evidence)
    return _rounded_up(failure_rate_bound(runs), 4) if runs else None


def streak_in_words(evidence: list[Evidence]) -> str:
    """Such as "Passed 700 of 700 times in 14 days". Empty unless every platform has passed.

    One result can count for several platforms, so their passes cannot be added up. The sentence
    is about the platform with the fewest passes.
    """
    if bound(evidence) is None:
        return ""
    weakest = min(evidence, key=lambda each: each.passed)
    sentence = f"Passed {weakest.passed:,} of {plural(weakest.passed, 'time')}"
    sentence += f" in {plural(weakest.days, 'day')}"
    if len(evidence) > 1:
        sentence += f" on {weakest.platform}, and at least as often on the other platforms"
    return sentence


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
        return "no pass since it was disabled"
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
