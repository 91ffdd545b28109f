"""How fresh and how complete each repository's data is, and how far `collect` has got."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import func, select

from tracker.records import Gap
from tracker.reports.reader import Reader
from tracker.settings import Settings
from tracker.store import collections, leases, queue
from tracker.store.collections import CollectPart, CollectState
from tracker.store.tables import Repository, failures, issues, repositories
from tracker.text import duration, plural
from tracker.times import readable

_INTERVALS_UNTIL_STALE = 3
SAMPLE_NOTICE = "Made-up sample data: none of these tests, issues or people is real."
SOURCE_NOTICE = "Skips in the source code were not checked."
UNLISTED_NOTICE = (
    "Some issues could not be listed, because GitHub sent null in their place. "
    "Tests and jobs may be missing or out of date."
)
_PART_TITLES = {
    CollectPart.SOURCE: "Skips in the source code",
    CollectPart.JOBS: "Results of unstable jobs",
    CollectPart.REPORTS: "Test results",
}


class Notice(NamedTuple):
    """A warning or a remark about the data, shown beside its numbers."""

    level: Literal["info", "warning", "error"]
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class PartStatus:
    """One part of `collect`, for one repository."""

    part: CollectPart
    state: CollectState
    message: str  # the current step, the result, or the error
    done: int = 0
    total: int = 0
    attempted_at: datetime | None = None
    finished_at: datetime | None = None  # the last success

    @property
    def has_failed(self) -> bool:
        return self.state is CollectState.FAILED

    @property
    def title(self) -> str:
        return _PART_TITLES[self.part]


@dataclass(frozen=True, slots=True)
class Health:
    """How fresh and how complete one repository's data is."""

    repo: str
    as_of: datetime | None
    stale: bool
    complete: bool  # the first sync has finished
    sample: bool
    access: str
    polling: bool
    last_poll: datetime | None
    next_poll: datetime | None
    seconds_since_poll: int | None
    last_full_scan: datetime | None
    last_source_scan: datetime | None
    scanning: bool
    scan_done: int
    scan_total: int
    queued: int
    has_unlisted_issues: bool  # GitHub's lists have null entries
    approximate_issues: int
    issues_with_gaps: int  # the approximate issues that were fetched with a token
    waiting_until: datetime | None
    budget_remaining: int | None
    budget_limit: int | None
    error: str
    collect: list[PartStatus]
    act_error: str  # what went wrong when a worker last acted

    @property
    def in_first_sync(self) -> bool:
        return self.scanning and not self.complete

    @property
    def scan_share(self) -> float:
        return min(self.scan_done / self.scan_total, 1) if self.scan_total else 0


@dataclass(frozen=True, slots=True)
class FailureRow:
    """A poll that failed."""

    at: datetime
    repo: str
    message: str


def health(reader: Reader, settings: Settings, now: datetime) -> list[Health]:
    """The health of each watched repository. `now` is this machine's time."""
    held = leases.holders(reader.connection, now)
    return [_health(reader, repo, settings, now, held) for repo in watched_repos(reader, settings)]


def watched_repos(reader: Reader, settings: Settings) -> list[Repository]:
    """All repositories, except any that never had data and is no longer in the settings."""
    return [repo for repo in reader.all_repos if repo.as_of or repo.name in settings.repos]


def is_stale(repo: Repository, settings: Settings, now: datetime) -> bool:
    """Whether no poll has finished for several intervals. The sample data is never stale."""
    oldest_fresh = now - _INTERVALS_UNTIL_STALE * settings.poll_interval
    return not repo.sample and (repo.polled_at is None or repo.polled_at < oldest_fresh)


def recent_failures(reader: Reader, most: int = 20) -> list[FailureRow]:
    query = select(failures.c.at, repositories.c.name, failures.c.message).join(repositories)
    newest = reader.rows(query.order_by(failures.c.id.desc()).limit(most))
    return [FailureRow(*row) for row in newest]


def notices(states: list[Health], repos: tuple[str, ...] = ()) -> list[Notice]:
    """The notices for these repositories, or for all repositories if none is given."""
    chosen = [state for state in states if not repos or state.repo in repos]
    repos_of: dict[Notice, list[str]] = {}
    for state in chosen:
        for notice in _notices(state):
            repos_of.setdefault(notice, []).append(state.repo)

    # A notice names its repositories, unless it is true of them all.
    found = []
    for notice, names in repos_of.items():
        prefix = f"{', '.join(names)}: " if len(names) < len(chosen) else ""
        found.append(Notice(notice.level, prefix + notice.text))
    return found


def _notices(state: Health) -> list[Notice]:
    if state.sample:
        return [Notice("info", SAMPLE_NOTICE)]
    found = []
    if state.stale and state.seconds_since_poll is not None:
        age = duration(timedelta(seconds=state.seconds_since_poll))
        found.append(Notice("warning", f"The data is stale: the last poll finished {age} ago."))
    if state.error:
        found.append(Notice("error", f"The last poll failed. {state.error}"))
    if state.in_first_sync:
        found.append(
            Notice("warning", "The first sync has not finished, so the counts are too low.")
        )
    elif state.as_of and not state.last_poll:
        found.append(Notice("warning", "The data comes from saved files and has not been polled."))
    if state.has_unlisted_issues:
        found.append(Notice("warning", UNLISTED_NOTICE))
    if state.waiting_until:
        until = readable(state.waiting_until)
        found.append(Notice("info", f"Waiting for GitHub's rate limit until {until}."))
    if state.approximate_issues:
        found.append(Notice("info", _approximate_history(state)))
    if state.as_of and not state.last_source_scan:
        found.append(Notice("info", f"{SOURCE_NOTICE} {_how_to_check_the_source(state)}"))
    return found


def _how_to_check_the_source(state: Health) -> str:
    source = next(status for status in state.collect if status.part is CollectPart.SOURCE)
    if source.state is CollectState.OFF:
        return 'Set "source_url" to check them.'
    return "`flaky-tracker collect` checks them."


def _approximate_history(state: Health) -> str:
    """How many issues have an approximate history, and why."""
    text = f"The history of {plural(state.approximate_issues, 'issue')} is approximate."
    if state.issues_with_gaps:
        text += (
            f" For {plural(state.issues_with_gaps, 'issue')}, GitHub left entries out or sent "
            "edits that are not whole bodies, so past states and platforms may be wrong."
        )
    if state.approximate_issues > state.issues_with_gaps:
        text += " A sync with GITHUB_TOKEN set adds reopens, edits and the reason for each close."
    return text


def _health(
    reader: Reader, repo: Repository, settings: Settings, now: datetime, held: Collection[str]
) -> Health:
    """`held` has the names of the leases that a running worker holds."""
    interval = settings.poll_interval
    age = now - repo.polled_at if repo.polled_at else None
    count = select(func.count()).where(issues.c.repo_id == repo.id)
    never_fetched = reader.connection.scalar(count.where(issues.c.fetched_at.is_(None))) or 0
    has_gap = issues.c.gap.in_([Gap.NULL_ENTRIES, Gap.UNREADABLE_EDITS])
    with_gaps = (
        reader.connection.scalar(count.where(has_gap, issues.c.fetched_at.is_not(None))) or 0
    )
    waiting = repo.waiting_until if repo.waiting_until and repo.waiting_until > now else None
    acted = collections.find(reader.connection, repo, collections.ACT)
    return Health(
        repo=repo.name,
        as_of=repo.as_of,
        stale=is_stale(repo, settings, now),
        complete=repo.scanned_at is not None,
        sample=repo.sample,
        access=repo.access,
        polling=repo.name in held,
        last_poll=repo.polled_at,
        next_poll=repo.attempted_at + interval if repo.attempted_at else None,
        seconds_since_poll=None if age is None else int(age.total_seconds()),
        last_full_scan=repo.scanned_at,
        last_source_scan=repo.source_scanned_at,
        scanning=repo.scan_started_at is not None,
        scan_done=repo.scan_done,
        scan_total=repo.scan_total,
        queued=queue.length(reader.connection, repo),
        has_unlisted_issues=repo.has_unlisted_issues,
        approximate_issues=never_fetched + with_gaps,
        issues_with_gaps=with_gaps,
        waiting_until=waiting,
        budget_remaining=repo.budget_remaining,
        budget_limit=repo.budget_limit,
        error=repo.error,
        collect=_part_statuses(reader, repo, settings, held),
        act_error=acted.message if acted and settings.actions_of(repo.name) else "",
    )


# The parts of `collect`


def _part_statuses(
    reader: Reader, repo: Repository, settings: Settings, held: Collection[str]
) -> list[PartStatus]:
    """`held` has the names of the leases that a running worker holds."""
    is_collecting = collections.lease_name(repo.name) in held
    return [_part_status(reader, repo, settings, part, is_collecting) for part in CollectPart]


def why_disabled(settings: Settings, repo: str, part: CollectPart) -> str | None:
    """Why the settings disable this part, and the remedy. None if the part is enabled."""
    if part is CollectPart.SOURCE and not (
        settings.checkout_of(repo) or settings.source_url_of(repo)
    ):
        return "The source is not read. Set `source_url` to the repository's git URL."
    if part is CollectPart.JOBS and not settings.token:  # the polls need the 60 requests of an hour
        return "With no token, the results of unstable jobs are not read. Set GITHUB_TOKEN."
    if part is CollectPart.REPORTS and not settings.report_artifacts_of(repo):
        return "Test reports are not read. Set `report_artifacts` to a pattern of their names."
    if part is CollectPart.REPORTS and not (
        settings.token or settings.artifact_bucket_url_of(repo)
    ):
        return "With no token, the test reports in artifacts are not read. Set GITHUB_TOKEN."
    return None


def _part_status(
    reader: Reader, repo: Repository, settings: Settings, part: CollectPart, is_collecting: bool
) -> PartStatus:
    stored = collections.find(reader.connection, repo, part)
    if repo.sample:
        return PartStatus(part=part, state=CollectState.DONE, message="Made up, like the issues.")
    if stored is None or stored.attempted_at is None:
        if reason := why_disabled(settings, repo.name, part):
            return PartStatus(part=part, state=CollectState.OFF, message=reason)
        message = (
            "Not collected yet. A worker starts after the first sync, or you can run `collect`."
        )
        return PartStatus(part=part, state=CollectState.WAITING, message=message)

    status = PartStatus(
        part=part,
        state=CollectState(stored.state),
        message=stored.message,
        done=stored.done,
        total=stored.total,
        attempted_at=stored.attempted_at,
        finished_at=stored.finished_at,
    )
    if status.state is CollectState.RUNNING and not is_collecting:
        return replace(
            status, state=CollectState.WAITING, message="It was stopped, and will start again."
        )
    return status
