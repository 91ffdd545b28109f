"""Two years of made-up issues, modelled on the form and timing of real ones."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

from tracker.records import Citation, DatedSkip, Issue, Revision
from tracker.sources.sample.drafts import Draft, DraftSkip, DraftWriter
from tracker.sources.sample.words import JOBS_LEFT_UNSTABLE, MISTAKES, PEOPLE, SITE, WAVES
from tracker.times import DAY, WEEK

_DAYS = 730
_FLAKY_TESTS = 1100
_JOBS = 60
_RECENT_JOBS = 6  # so that some are still open at the end
_FIRST_NUMBER = 1000
_NUMBER_STEP = 3  # a repository has other issues in between


@dataclass(slots=True)
class SampleData:
    """Made-up issues, and the skips in source that cite some of them."""

    issues: list[Issue]
    skips: list[DatedSkip]
    tests_gone: list[Revision]  # the texts of open issues whose tests the source lacks


def generate(end: datetime, seed: int = 7) -> SampleData:
    """Make up a history that runs until `end`. The same seed gives the same history."""
    random = Random(seed)
    drafts = _write_drafts(DraftWriter(end, random), end)
    drafts.sort(key=lambda draft: draft.created_at)
    numbered = {}
    for index, draft in enumerate(drafts):
        numbered[_FIRST_NUMBER + _NUMBER_STEP * index] = draft

    skips = []
    for number, draft in numbered.items():
        if draft.skip:
            skips.append(_to_skip(draft.skip, number, random))
    issues = [to_issue(draft, number, end, random) for number, draft in numbered.items()]
    gone = [draft.revisions[-1] for draft in drafts if draft.test_is_gone]
    return SampleData(issues=issues, skips=skips, tests_gone=gone)


def _write_drafts(writer: DraftWriter, end: datetime) -> list[Draft]:
    drafts = []
    for _ in range(_FLAKY_TESTS):
        drafts.append(writer.flaky_test(writer.time_within(days=_DAYS)))
    for wave in WAVES:
        drafts.extend(writer.wave(wave))
    for days in (700, 500, 300, 120, 20):
        drafts.append(writer.multiple_tests(writer.time_within(days=days)))
    for days in (12, 26, 41):
        drafts.append(writer.partly_fixed_test(end - days * DAY))
    for _ in range(_JOBS):
        drafts.append(writer.job(writer.time_within(days=_DAYS)))
    for _ in range(_RECENT_JOBS):
        drafts.append(writer.job(writer.time_within(days=25)))
    for title, body in MISTAKES:
        drafts.append(writer.mistake(writer.time_within(days=200), title, body))
    for days in (3, 5, 10, 33, 58):
        drafts.append(writer.skipped_late(end - days * DAY))
    for days in (2, 4, 9, 11, 24, 47):
        drafts.append(writer.skipped_until(end - days * DAY))
    drafts.append(writer.deleted_test(end - 35 * DAY))
    drafts.extend(_jobs_left_unstable(writer, end))
    return drafts


def _jobs_left_unstable(writer: DraftWriter, end: datetime) -> list[Draft]:
    """Enough for a job of each verdict."""
    drafts = []
    for weeks, name in enumerate(JOBS_LEFT_UNSTABLE, start=5):
        drafts.append(writer.job_left_unstable(end - weeks * WEEK, name))
    return drafts


def _to_skip(skip: DraftSkip, issue: int, random: Random) -> DatedSkip:
    return DatedSkip(
        citation=Citation(issue=issue, path=skip.path, line=random.randrange(40, 4000)),
        start=skip.added.at,
        end=skip.removed.at if skip.removed else None,
        added_in=skip.added.id,
        removed_in=skip.removed.id if skip.removed else "",
    )


def to_issue(draft: Draft, number: int, end: datetime, random: Random, site: str = SITE) -> Issue:
    """The issue as it is at `end`, without the draft's later edits and events."""
    last_event_time = end - timedelta(seconds=10)  # keeps out the comment before a later close
    revisions = tuple(revision for revision in draft.revisions if revision.at < end)
    events = tuple(event for event in draft.events if event.at < last_event_time)
    times = [revision.at for revision in revisions] + [event.at for event in events]
    assignees = []
    if random.random() < 0.4:
        assignees = random.sample(PEOPLE, 1)
    return Issue(
        number=number,
        node_id=f"made-up-{number}",
        url=f"{site}/issues/{number}",
        author=draft.author,
        labels=tuple(draft.labels),
        assignees=tuple(assignees),
        updated_at=max(times),
        fetched_at=end,
        revisions=revisions,
        events=events,
    )
