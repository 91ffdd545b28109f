"""The site's list of tests and jobs: why each is there, and what a search can find it by."""

from collections import defaultdict
from dataclasses import dataclass, replace

from tracker.conventions import Convention
from tracker.conventions.identity import JobIdentity, TestIdentity, is_source_file
from tracker.filters import Filter
from tracker.history.state import WITH_OPEN_ISSUE, Status, TargetState
from tracker.history.target import TargetHistory
from tracker.parsing import Kind
from tracker.presentation import wording
from tracker.reports.choices import own_platforms
from tracker.reports.evidence.candidates import Candidate
from tracker.reports.evidence.failures import BrokenTest
from tracker.reports.evidence.public import NO_TYPE, public_error, public_name, public_test
from tracker.reports.evidence.results import Judgement, judgements
from tracker.reports.query import Query, select
from tracker.reports.reader import Reader
from tracker.reports.rows import TargetRow, standings, target_rows
from tracker.reports.trust import untrusted_issues

_STATUSES = (*WITH_OPEN_ISSUE, Status.SKIPPED_IN_SOURCE)
_TITLES = {
    "by-issue": f"Tests {wording.BY_ISSUE}",
    "in-source": f"Tests {wording.IN_SOURCE}",
    "unstable-tests": "Tests that run and may fail",
    "unstable-jobs": "Unstable jobs",
    "disabled-jobs": "Disabled jobs",
    "ineffective": "Named by an issue that CI ignores",
}
# The headline links to these. An empty list of skips would mislead if the source was not checked.
_SHOWN_WHEN_EMPTY = ("by-issue", "unstable-jobs", "disabled-jobs")


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchKeys:
    """What script.js looks for in pasted text. A key that ends in `*` may be part of a longer word.

    Any text that names something that the row covers has one of `names`. If the text also names a
    file, class, parameters or workflow, and the row has that key, the two must be the same.
    """

    names: list[str]
    file: str = ""
    suite: str = ""
    parameters: str = ""
    workflow: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ListedRow:
    """A row of the list, with what only the site adds to it."""

    row: TargetRow
    why: str
    platforms: list[str]  # those for which `list --platform` has it
    keys: SearchKeys


@dataclass(frozen=True, slots=True, kw_only=True)
class RowGroup:
    """The rows of one status."""

    anchor: str
    title: str
    rows: list[ListedRow]


def row_groups(reader: Reader, filters: Filter) -> list[RowGroup]:
    """The rows of `list`, and the tests that are skipped in source."""
    filters = replace(filters, statuses=_STATUSES)
    repo = reader.repo(filters)
    untrusted = set(untrusted_issues(reader, repo))
    found = standings(reader, filters)
    judged = judgements(reader, filters, [history for history, _ in found])

    platforms = defaultdict(list)
    for platform in own_platforms(reader, repo):
        on_platform = select(reader, Query(replace(filters, platforms=(platform,))))
        for target in on_platform.targets.tolist():
            platforms[target].append(platform)

    groups = {anchor: RowGroup(anchor=anchor, title=_TITLES[anchor], rows=[]) for anchor in _TITLES}
    for (history, state), row in zip(found, target_rows(reader, filters, found), strict=True):
        is_trusted = untrusted.isdisjoint(row.issues)
        if row.status is Status.INEFFECTIVE and not is_trusted:
            continue
        why = ""
        if row.kind is Kind.TEST and row.status is not Status.INEFFECTIVE:
            why = _why(reader, history, state, judged.get(row.id), is_trusted=is_trusted)
        listed = ListedRow(row=row, why=why, platforms=platforms[row.id], keys=_keys(history))
        groups[_anchor(row)].rows.append(listed)
    return [group for group in groups.values() if group.rows or group.anchor in _SHOWN_WHEN_EMPTY]


def keys_of_failing(test: Candidate | BrokenTest) -> SearchKeys:
    """The keys of a test that has results and no issue, so that it covers only itself."""
    identity = TestIdentity.of(test.name, (test.suite,), test.file)
    return _keys_of_test(public_test(identity), covers_longer_names=False)


def _anchor(row: TargetRow) -> str:
    if row.status is Status.INEFFECTIVE:
        return "ineffective"
    if row.status is Status.UNSTABLE:
        return f"unstable-{row.kind}s"
    if row.kind is Kind.JOB:
        return "disabled-jobs"
    return "in-source" if row.status is Status.SKIPPED_IN_SOURCE else "by-issue"


def _why(
    reader: Reader,
    history: TargetHistory,
    state: TargetState,
    judgement: Judgement | None,
    *,
    is_trusted: bool,
) -> str:
    """The error that the test's issue quotes, or else that of its latest failure in CI."""
    errors = {}
    if is_trusted:
        quoted = (history.issues[number].error_signature for number in reversed(state.issues))
        errors["Its issue reports"] = next(filter(None, quoted), "")
    errors["Last failed with"] = judgement.error if judgement else ""
    for words, error in errors.items():
        public = public_error(error, publish_errors=reader.publishes_errors(history.repo))
        if error and public != NO_TYPE:
            return f"{words} {public}"

    if is_trusted and any("flaky" in label.lower() for label in state.labels):
        return "Reported as failing at random"
    return "See its issue for the reason"


def _keys(history: TargetHistory) -> SearchKeys:
    if isinstance(history.identity, JobIdentity):
        return _keys_of_job(history.identity, history.convention)
    test = public_test(history.identity)
    return _keys_of_test(test, covers_longer_names=history.convention.covers_longer_names)


def _keys_of_test(test: TestIdentity, *, covers_longer_names: bool) -> SearchKeys:
    file = public_name(test.file) if is_source_file(test.file) else ""
    if not test.name:
        # unittest names a file as a module, which has no suffix.
        return SearchKeys(names=[file.rpartition("/")[2].rpartition(".")[0]], file=file)

    name = public_name(test.name).partition("…")[0]  # a long name ends in a hash
    names = [name if name == test.name else f"{name}*"]
    suite = public_name(test.suite)
    if covers_longer_names:
        names.append(f"{name}_*")
        suite = suite and f"{suite}*"
    return SearchKeys(names=names, file=file, suite=suite, parameters=test.parameters)


def _keys_of_job(job: JobIdentity, convention: Convention) -> SearchKeys:
    """Actions shows a job without its workflow, and with its shard after its config."""
    if not job.platform:
        return SearchKeys(names=[f"{public_name(job.workflow)} /"])
    if convention.covers(job, replace(job, job=f"not {job.job}")):
        names = [f"{job.platform} /", f"{job.workflow} / {job.platform}"]
    else:
        start = (
            job.full_name if not (job.job or job.config) else replace(job, workflow="").full_name
        )
        names = [start.removesuffix(")")]
    # With more than three parts, the script cannot tell whether some text has the workflow.
    workflow = "" if " / " in job.platform else f"{public_name(job.workflow)} /"
    return SearchKeys(names=[public_name(name) for name in names], workflow=workflow)
