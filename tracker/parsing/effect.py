"""What CI will do about an issue, in sentences."""

from tracker.conventions.identity import Kind
from tracker.conventions.rules import Action
from tracker.parsing.model import Job, Parsed, Target


def effects(parsed: Parsed) -> list[str]:
    """One sentence for each target."""
    if parsed.kind is Kind.OTHER:
        return ["This is an ordinary issue: it switches nothing off."]
    if not parsed.targets:
        return ["CI will do nothing."]
    return [_effect(target, parsed.action) for target in parsed.targets]


def _effect(target: Target, action: Action | None) -> str:
    subject = _subject(target)
    if not target.effective:
        return f"CI will keep running {subject}."
    if action is Action.UNSTABLE:
        return f"CI will let {subject} fail."
    if isinstance(target, Job):
        return f"CI will not run {subject}."
    return f"CI will skip {subject}."


def _subject(target: Target) -> str:
    if isinstance(target, Job):
        return f"the job {target.name}"
    name = f"{target.name} in {target.suite}" if target.suite else target.name
    return f"{name} on {', '.join(target.platforms) or 'every platform'}"
