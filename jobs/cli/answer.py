"""The answer of `show`, as text for a person."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from jobs.cli.output import say, table
from tracker.text import spaced
from tracker.times import readable

if TYPE_CHECKING:
    from tracker.reports.state.detail import Detail
    from tracker.reports.state.lookup import Answer, SkipStatus


def print_answer(found: Answer) -> None:
    for (repo, name, suite), verdicts in groupby(
        found.skipped, lambda v: (v.repo, v.name, v.suite)
    ):
        say(f"{name} ({suite or 'no suite'}) in {repo}, as of {readable(found.as_of)}")
        _verdicts(list(verdicts))
    for detail in found.targets:
        _detail(detail)


def _verdicts(verdicts: list[SkipStatus]) -> None:
    by_issues: dict[tuple[int, ...], list[str]] = {}
    for verdict in verdicts:
        by_issues.setdefault(verdict.issues, []).append(verdict.platform)
    skip = verdicts[0].skip
    for issues, platforms in sorted(by_issues.items(), reverse=True):
        on, by = ", ".join(platforms), ", ".join(f"#{number}" for number in issues)
        free = f"  No issue skips it on {on}" if skip else f"  Not skipped on {on}"
        say(f"  Skipped on {on} by {by}" if issues else free)
    if skip:
        say(f"  It has a skip in source at {skip}; see there for its conditions")
    say("")


def _detail(detail: Detail) -> None:
    row = detail.target
    say(f"History of {row.name} ({row.suite or row.kind}) in {row.repo}")
    facts = {
        "Status": f"{spaced(row.status)} since {readable(row.since)}",
        "Platforms": row.where,
        "Episodes": str(row.episodes),
        "Issues": " ".join(row.urls),
        "File": row.file,
        "Owners": ", ".join(row.owners),
        "Assignees": ", ".join(row.assignees),
    }
    say(*(f"  {name + ':':<11}{value}" for name, value in facts.items() if value), "")
    events = (
        [e.at, f"#{e.issue}", e.event, e.detail, "" if e.url.endswith(f"/{e.issue}") else e.url]
        for e in detail.events
    )
    table(["when (utc)", "issue", "event", "detail", "evidence"], events, indent="  ")
    if detail.sample_error:
        say("", "  Sample error:", *(f"    {x}" for x in detail.sample_error.splitlines()[-12:]))
    say("")
