"""Imports saved issues."""

from collections import defaultdict
from dataclasses import replace

from sqlalchemy import Connection

from jobs.runtime import Runtime
from tracker.errors import UsageError
from tracker.parsing import is_tracked
from tracker.records import Snapshot
from tracker.settings import Settings
from tracker.sources.saved import Saved, read_saved
from tracker.sources.saved.dates import DateOrder
from tracker.store import issues, repos
from tracker.text import plural


def import_files(
    runtime: Runtime, places: list[str], repo: str | None, date_order: DateOrder | None
) -> list[str]:
    """Store all the files in one transaction, and return the lines of a report."""
    files = [read_saved(place, runtime.clock.now(), date_order) for place in places]
    by_repo: dict[str, list[Snapshot]] = defaultdict(list)
    report = []
    for saved in files:
        if repo:
            _narrow_to(saved, repo)
        for snapshot in _with_repositories(saved, repo, runtime.settings):
            by_repo[str(snapshot.repo)].append(snapshot)
        report.extend(_describe(saved))
    with runtime.db.write() as connection:
        for name in sorted(by_repo):
            report.append(_store(connection, runtime.settings, name, by_repo[name]))
    return report


def _named_repositories(saved: Saved) -> set[str]:
    return {snapshot.repo for snapshot in saved.snapshots if snapshot.repo}


def _narrow_to(saved: Saved, repo: str) -> None:
    """Apply `--repo`, which picks from a file of several repositories and overrules one of one."""
    named = _named_repositories(saved)
    if len(named) > 1:
        kept = [snapshot for snapshot in saved.snapshots if snapshot.repo in (repo, None)]
        saved.skipped["other repository's issue"] += len(saved.snapshots) - len(kept)
        saved.snapshots = kept
    elif named and repo not in named:
        saved.warnings.append(f"it names {min(named)}, but --repo puts it in {repo}")


def _with_repositories(saved: Saved, repo: str | None, settings: Settings) -> list[Snapshot]:
    """The file's issues, each with the repository that it is to be stored in."""
    if repo:
        return [replace(snapshot, repo=repo) for snapshot in saved.snapshots]
    candidates = sorted(_named_repositories(saved)) or settings.repos
    snapshots = []
    for snapshot in saved.snapshots:
        if snapshot.repo:
            snapshots.append(snapshot)
        elif len(candidates) == 1:
            snapshots.append(replace(snapshot, repo=candidates[0]))
        else:
            raise UsageError(f"{saved.name} does not say which repository it is from. Add --repo.")
    return snapshots


def _store(connection: Connection, settings: Settings, name: str, snapshots: list[Snapshot]) -> str:
    """Store one repository's issues, and return its line of the report."""
    known_repo = repos.find(connection, name)
    rules = known_repo.rules if known_repo else settings.rules(name)
    numbers = {snapshot.number for snapshot in snapshots}
    tracked = {snapshot.number for snapshot in snapshots if is_tracked(snapshot.title, rules)}
    changed: set[int] = set()
    # A file with nothing to track does not add its repository.
    if known_repo or tracked:
        repo = repos.ensure(connection, name, rules)
        changed = issues.save_snapshots(connection, repo, snapshots)
        newest = max(snapshot.updated_at for snapshot in snapshots)
        if changed and (repo.as_of is None or newest > repo.as_of):
            repos.update(connection, repo, as_of=newest)
    unchanged = tracked - changed
    untracked = numbers - tracked - changed
    return (
        f"{name}: {plural(len(changed), 'tracked issue')} added or updated, "
        f"{len(unchanged):,} already known, {len(untracked):,} skipped for having no prefix."
    )


def _describe(saved: Saved) -> list[str]:
    """One file's lines of the report."""
    summary = f"read {plural(len(saved.snapshots), 'issue')}"
    for what, count in saved.skipped.items():
        summary += f", skipped {plural(count, what)}"
    lines = [f"{saved.name}: {summary}."]
    for warning in dict.fromkeys(saved.warnings):
        lines.append(f"Take care with {saved.name}: {warning}.")
    return lines
