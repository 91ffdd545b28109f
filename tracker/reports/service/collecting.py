"""The status of each part of `collect`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from tracker.reports.reader import Reader
from tracker.settings import Settings
from tracker.store import collections
from tracker.store.collections import CollectPart, CollectState
from tracker.store.tables import Repository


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


def part_statuses(
    reader: Reader, repo: Repository, settings: Settings, held: Collection[str]
) -> list[PartStatus]:
    """`held` has the names of the leases that a running worker holds."""
    is_collecting = collections.lease_name(repo.name) in held
    return [_status(reader, repo, settings, part, is_collecting) for part in CollectPart]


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


def _status(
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
