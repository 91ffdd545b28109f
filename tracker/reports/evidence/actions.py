"""What to do about a target, by its verdict."""

from tracker.conventions.identity import TestIdentity
from tracker.history.state import Status
from tracker.history.target import TargetHistory
from tracker.history.verdicts import FAILING, UNNAMED, Verdict
from tracker.reports.evidence.public import public_test
from tracker.reports.evidence.results import Judgement
from tracker.reports.rows import TargetRow


def to_bring_back(row: TargetRow, history: TargetHistory) -> str:
    """The steps that re-enable a test or a job, as a sentence."""
    steps = []
    if row.status is not Status.SKIPPED_IN_SOURCE:
        for number in row.issues:
            if history.issues[number].is_list:
                steps.append(f"remove its line from #{number}")  # its other tests may not be ready
            else:
                steps.append(f"close #{number}")
    places = [skip.place for skip in history.skips if skip.end is None]
    steps += [f"remove the skip at {place}" for place in dict.fromkeys(places)]
    sentence = " and ".join(steps)
    return f"{sentence[:1].upper()}{sentence[1:]}."


def comment_for_return(row: TargetRow) -> str:
    """The evidence, to paste into the issue or the commit."""
    return f"Re-enabling: {row.verdict_evidence}. {row.streak}."


def narrower_line(row: TargetRow, history: TargetHistory, judgement: Judgement) -> str | None:
    """The line that keeps a test disabled only on the platforms where it is not ready.

    Returns None if that line would re-enable the test nowhere.
    """
    verdicts = {each.platform: each.verdict for each in judgement.evidence}
    ready = {platform for platform, verdict in verdicts.items() if verdict is Verdict.READY}
    is_failing = any(verdict in FAILING for verdict in verdicts.values())
    if row.status is Status.SKIPPED_IN_SOURCE or not is_failing:
        return None

    convention = history.convention
    kept = sorted(verdicts.keys() - ready)
    if UNNAMED in kept or ready <= convention.covered_platforms(kept):
        return None
    words = ", ".join(kept)
    if all(history.issues[number].is_list for number in row.issues):
        assert isinstance(history.identity, TestIdentity)
        return f"{convention.spelling(public_test(history.identity))}: {words}"
    return f"Platforms: {words}"


def last_seen(judgement: Judgement) -> tuple[str, str]:
    """A sentence on where and when the test or job last ran, and the URL of that run."""
    idle = [each for each in judgement.evidence if each.verdict is Verdict.NOT_RUN]
    seen = [each for each in idle if each.last_seen]
    if not seen:
        platforms = ", ".join(each.platform for each in idle if each.platform)
        return f"It has no stored result{f' on {platforms}' if platforms else ''}.", ""
    latest = max(seen, key=lambda each: str(each.last_seen))
    where = f" on {latest.platform}" if latest.platform else ""
    return f"Last seen{where} on {latest.last_seen:%Y-%m-%d}.", latest.last_seen_url
