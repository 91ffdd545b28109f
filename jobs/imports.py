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
    for saved in files:
        for snapshot in _assigned(saved, repo, runtime.settings):
            by_repo[str(snapshot.repo)].append(snapshot)
    with runtime.db.write() as connection:
        stored = [_store(connection, runtime.settings, *item) for item in sorted(by_repo.items())]
    return [line for saved in files for line in _describe(saved)] + stored


def _assigned(saved: Saved, repo: str | None, settings: Settings) -> list[Snapshot]:
    """`--repo` names the repository of a file that has one or none, and picks from several."""
    named = {snapshot.repo for snapshot in saved.snapshots if snapshot.repo}
    if repo and len(named) > 1:
        kept = [snapshot for snapshot in saved.snapshots if snapshot.repo in (repo, None)]
        saved.skipped["other repository's issue"] += len(saved.snapshots) - len(kept)
        saved.snapshots = kept
    elif repo and named - {repo}:
        saved.warnings.append(f"it names {min(named)}, but --repo puts it in {repo}")
    possible = [repo] if repo else sorted(named) or settings.repos
    if len(possible) > 1 and not all(snapshot.repo for snapshot in saved.snapshots):
        raise UsageError(f"{saved.name} does not say which repository it is from. Add --repo.")
    return [replace(s, repo=repo or s.repo or possible[0]) for s in saved.snapshots]


def _store(connection: Connection, settings: Settings, name: str, seen: list[Snapshot]) -> str:
    known = repos.find(connection, name)
    rules = known.rules if known else settings.rules(name)
    tracked = {snapshot.number for snapshot in seen if is_tracked(snapshot.title, rules)}
    changed: set[int] = set()
    if known or tracked:
        repo = repos.ensure(connection, name, rules)
        changed = issues.save_snapshots(connection, repo, seen)
        times = [snapshot.updated_at for snapshot in seen if changed]
        if times and (repo.as_of is None or max(times) > repo.as_of):
            repos.update(connection, repo, as_of=max(times))
    others = len({snapshot.number for snapshot in seen} - tracked - changed)
    return (
        f"{name}: {plural(len(changed), 'tracked issue')} added or updated, "
        f"{len(tracked - changed):,} already known, {others:,} skipped for having no prefix."
    )


def _describe(saved: Saved) -> list[str]:
    skipped = "".join(f", skipped {plural(n, what)}" for what, n in saved.skipped.items())
    warnings = [f"Take care with {saved.name}: {text}." for text in dict.fromkeys(saved.warnings)]
    return [f"{saved.name}: read {plural(len(saved.snapshots), 'issue')}{skipped}.", *warnings]
