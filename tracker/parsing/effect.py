"""What CI will do about an issue, in sentences."""

from tracker.parsing.model import Action, Job, Kind, Parsed, Target


def effects(parsed: Parsed) -> list[str]:
    if parsed.kind is Kind.OTHER:
        return ["This is an ordinary issue: it switches nothing off."]
    return [_effect(target, parsed.action) for target in parsed.targets] or ["CI will do nothing."]


def _effect(target: Target, action: Action | None) -> str:
    if isinstance(target, Job):
        subject, verb = f"the job {target.name}", "not run"
    else:
        subject = f"{target.name} in {target.suite}" if target.suite else target.name
        subject, verb = f"{subject} on {', '.join(target.platforms) or 'every platform'}", "skip"
    if not target.effective:
        return f"CI will keep running {subject}."
    return (
        f"CI will {verb} {subject}."
        if action is Action.DISABLED
        else f"CI will let {subject} fail."
    )
