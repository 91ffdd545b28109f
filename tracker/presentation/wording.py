"""The phrases that pages, digests and commands share, so that each fact reads the same in all."""

from collections.abc import Sequence
from datetime import datetime

from tracker.filters import Filter
from tracker.history.state import Change
from tracker.parsing import Action
from tracker.reports.evidence.failures import OutageRow
from tracker.reports.evidence.summaries import ResultSummary, Trouble
from tracker.reports.rows import Transition
from tracker.reports.stats import Ends
from tracker.text import duration, plural
from tracker.times import readable

NOT_RUNNING = "Not running"
BY_ISSUE = "disabled by an issue"
IN_SOURCE = "skipped in source"

_MOST_JOBS = 4
_SHORT_COMMIT = 12

CHANGES = {
    Change.NEW: "disabled",
    Change.AGAIN: "disabled again",
    Change.DISABLED: "disabled",
    Change.UNSTABLE: "marked unstable",
    Change.REENABLED: "re-enabled",
    Change.REMOVED: "removed",
    Change.RENAMED: "renamed",
    Change.SKIPPED_IN_SOURCE: IN_SOURCE,
    Change.SKIP_ADDED: "skip added",
    Change.SKIP_REMOVED: "skip removed",
    Change.NO_LONGER_UNSTABLE: "no longer unstable",
    Change.WIDENED: "widened",
    Change.NARROWED: "narrowed",
    Change.ENTERED_FILTER: "began to match the filter",
    Change.LEFT_FILTER: "stopped matching the filter",
    Change.CAME_AND_WENT: "came and went",
}

TRIAGE_HEADINGS = {
    "ready": "Ready to come back",
    "narrow": "Ready on some platforms",
    "widen": "Flaky on another platform",
    "not_run": "Not run by CI",
    "causes": "One error behind several tests",
    "candidates": "Flaky, with no open issue",
    "broken": "Failing every time",
    "outages": "Outages",
}

NO_RESULTS = (
    "There are no test results yet. Run `flaky-tracker collect` with GITHUB_TOKEN set, or read "
    "JUnit files with `flaky-tracker import-results PATH`."
)
NOTHING_TO_DO = "There is nothing to do today."
NO_JOB_RESULTS = (
    "There are no results of jobs yet. Run `flaky-tracker collect` with GITHUB_TOKEN set."
)

TRIAGE_EXPLANATIONS = {
    "ready": "These have passed often enough to be re-enabled. The lowest risk is first.",
    "narrow": "These fail only on some platforms. Replace the issue's line with the new one.",
    "widen": "These have flaked on a platform that their issue does not list. Add that platform.",
    "not_run": "These have no recent pass or failure on some platform, so they cannot be ready.",
    "causes": "One fix may bring back all the tests of a group. The largest is first.",
    "candidates": "These flaked in the last 30 days. The one with the most red runs is first.",
    "broken": "These fail in every run of some job. Disabling one would hide a regression.",
    "outages": "Many tests failed together in these runs, so that counts against none of them.",
}

TRIAGE_WHEN_EMPTY = {
    "ready": "No test or job has passed often enough to be re-enabled.",
    "narrow": "No issue can be narrowed to the platforms where its test still fails.",
    "widen": "No disabled test has flaked on a platform that its issue does not list.",
    "not_run": "No test or job has the verdict “not run”.",
    "causes": "No two tests that are not running are known to share an error.",
    "candidates": "No test without an open issue has flaked often enough in the last 30 days.",
    "broken": "No test is failing in every run of a job.",
    "outages": "There has been no outage in the last 30 days.",
}


def owners_in_brief(owners: Sequence[str]) -> str:
    """Such as `Owners: module: nn and 2 more.` Empty if there are none."""
    if not owners:
        return ""
    return f"{'Owners' if len(owners) > 1 else 'Owner'}: {first_of(owners)}."


def first_of(names: Sequence[str]) -> str:
    """Such as `module: nn and 2 more`. Empty if there are none."""
    return f"{names[0]} and {len(names) - 1:,} more" if len(names) > 1 else "".join(names)


def total(*, by_issue: int, in_source: int) -> str:
    """`164 tests disabled`, or with skips `170 tests not running (164 by issue, 6 in source)`."""
    if not in_source:
        return f"{plural(by_issue, 'test')} disabled"
    tests = plural(by_issue + in_source, "test")
    return f"{tests} not running ({by_issue:,} by issue, {in_source:,} in source)"


def covered_by(filters: Filter) -> str:
    """What a digest covers, such as `Filtered tests and jobs (platform: rocm; owner: nn)`."""
    parameters = filters.between(None, None).parameters()
    repos = ", ".join(parameters.pop("repo", []))
    kinds = f"{parameters.pop('kind')[0]}s" if filters.kind else "tests and jobs"
    subject = f"{kinds} of {repos}" if repos else kinds

    conditions = []
    for key, values in parameters.items():
        if key == "match":
            conditions.append(" and ".join(values))
        elif key == "everywhere":
            conditions.append("disabled everywhere")
        else:
            conditions.append(f"{key}: {' or '.join(values)}")
    return f"Filtered {subject} ({'; '.join(conditions)})" if conditions else f"All {subject}"


def came_back(ends: Ends) -> str:
    """How many tests were re-enabled in a date range, and how many of those re-enables relapsed."""
    held = ends.reenabled - ends.disabled_again
    return (
        f"{plural(ends.tests, 'test')} came back, in {plural(ends.reenabled, 're-enable')}. "
        f"Since then, {ends.disabled_again:,} of those ended in another disable "
        f"and {held:,} did not."
    )


def as_of(instant: datetime) -> str:
    """The words that say which instant a report shows."""
    return f"As of {readable(instant)}"


def time_to_reenable(median_days: float | None, *, disables: int, reenabled: int) -> str:
    """The median time that a test stays disabled. It is unknown until half are re-enabled."""
    if not disables:
        return "Nothing was disabled"
    if median_days is not None:
        return f"Half are re-enabled within {median_days:.1f} days, of {disables:,} disabled"
    if reenabled:
        return f"Only {reenabled:,} of {disables:,} have been re-enabled"
    return f"None of the {disables:,} has been re-enabled"


def times_disabled(number: int) -> str:
    """Such as `disabled for the 4th time`."""
    is_teen = number % 100 in (11, 12, 13)
    suffix = "th" if is_teen else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"disabled for the {number}{suffix} time"


def time_until_relapse(transition: Transition) -> str:
    """Such as `reopened after 6 hours`. Empty if the test had not been running."""
    if transition.reenabled_at is None:
        return ""
    what = "reopened" if transition.reopened else "disabled again"
    return f"{what} after {duration(transition.at - transition.reenabled_at)}"


def how_to_fix(fix: str) -> str:
    """The remedy for a problem or a finding, or "" if it has none."""
    return f"Fix: {fix}" if fix else ""


def full_name(name: str, suite: str) -> str:
    """A test or a job as `name (Suite)`, or its name alone if it has no suite."""
    return f"{name} ({suite})" if suite else name


def what_happened(transition: Transition) -> str:
    """A transition in a word or two, such as "disabled again"."""
    is_a_start = transition.change in (Change.NEW, Change.AGAIN)
    if is_a_start and transition.action is Action.UNSTABLE:
        return CHANGES[Change.UNSTABLE]
    return CHANGES[transition.change]


def node_id(file: str, suite: str, name: str) -> str:
    """A test with its file if that is known, and otherwise as `name (Suite)`."""
    if file and file != name:
        return "::".join(filter(None, (file, suite, name)))
    return full_name(name, suite)


def percentage(share: float) -> str:
    """Such as `12%` or `0.4%`. Only a share of exactly 0 or 1 reads as `0%` or `100%`."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def cost(failure_rate: float | None, red_runs: int | None) -> str:
    """A test's last 30 days, such as `failure rate 12%, 9 red runs`. Empty if it has not run."""
    if failure_rate is None:
        return ""
    return f"failure rate {percentage(failure_rate)}, {plural(red_runs or 0, 'red run')}"


def jobs_of_outage(outages: Sequence[OutageRow]) -> str:
    """The jobs that one run took down, such as `linux and 10 other jobs`."""
    others = f" and {plural(len(outages) - 1, 'other job')}" if len(outages) > 1 else ""
    return outages[0].job + others


def where_it_fails(jobs: Sequence[str], commit: str | None) -> str:
    """Such as `in linux, mac, first on commit 0123456789ab`."""
    text = f"in {', '.join(jobs[:_MOST_JOBS])}"
    if len(jobs) > _MOST_JOBS:
        text += f" and {plural(len(jobs) - _MOST_JOBS, 'other job')}"
    return f"{text}, first on commit {commit[:_SHORT_COMMIT]}" if commit else text


def result_facts(summary: ResultSummary, *, has_issue: bool) -> dict[str, str]:
    """What a test's results say, by label."""
    recent = "it has not run"
    if summary.runs:
        recent = f"failed in {summary.failed_runs:,} of {plural(summary.runs, 'run')}"
        recent += f"; {cost(summary.failure_rate, summary.red_runs)}"
    match summary.trouble:
        case Trouble.BROKEN:
            triage = f"broken: it {summary.evidence}"
        case Trouble.CANDIDATE:
            triage = f"a candidate for quarantine: it {summary.evidence}"
        case None if has_issue:
            return {"30 days": recent}  # its verdict says the rest
        case None:
            triage = "neither broken nor a candidate for quarantine"
    return {"Triage": triage, "30 days": recent}


def risk_in_words(chance: float, explanation: str | None) -> str:
    """A relapse risk as a percentage, and the sentence that explains it."""
    return f"{chance:.0%}. {explanation or ''}".strip()
