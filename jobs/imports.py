"""Imports saved issues."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from jobs.runtime import Runtime
from tracker.errors import UsageError
from tracker.parsing import is_tracked
from tracker.records import Snapshot
from tracker.settings import Settings
from tracker.sources.saved import (
    FileSummary,
    ImportOptions,
    TrackedIssues,
    read_saved,
    warn_of_missing_pages,
)
from tracker.sources.saved.dates import DateOrder
from tracker.sources.saved.spool import Spool, open_spool
from tracker.store import issues, repos
from tracker.store.opening import ensure_repo
from tracker.text import plural

_NUMBERS_SHOWN = 10


@dataclass(slots=True)
class _ImportCounts:
    """Counts of one repository's imported issues."""

    changed: int = 0
    unchanged: int = 0
    untracked: int = 0
    newest: datetime | None = None  # the latest update of any of the issues
    open_and_unseen: set[int] = field(default_factory=set)

    def add(self, batch: list[Snapshot], *, tracked: set[int], changed: set[int]) -> None:
        numbers = {snapshot.number for snapshot in batch}
        self.changed += len(changed)
        self.unchanged += len(tracked - changed)
        self.untracked += len(numbers - tracked - changed)
        self.open_and_unseen -= numbers
        self.advance_to(max(snapshot.updated_at for snapshot in batch))

    def advance_to(self, at: datetime) -> None:
        self.newest = max(at, self.newest or at)


def import_files(
    runtime: Runtime,
    places: list[str],
    *,
    repo: str | None,
    date_order: DateOrder | None,
    skip_bad_rows: bool,
) -> list[str]:
    """Read all the files, store them in one transaction, and return the lines of a report."""
    options = ImportOptions(
        now=runtime.clock.now(),
        tracked=_tracked_issues(runtime, repo),
        date_order=date_order,
        skip_bad_rows=skip_bad_rows,
    )
    report = []
    files = []
    with open_spool() as spool:
        for file, place in enumerate(places):
            saved = read_saved(place, options, keep=partial(spool.add, file))
            if repo:
                _narrow_to(saved, repo)
            for named_repo in saved.issues:
                destination = repo or named_repo or _only_repository(saved, runtime.settings)
                spool.route(file, named_repo=named_repo, repo=destination)
            files.append(saved)
        warn_of_missing_pages(files)
        for saved in files:
            report.extend(_describe(saved))
        with runtime.db.write() as connection:
            for name in spool.repos():
                report.extend(_store(connection, runtime.settings, name, spool))
                _note_prefixes_read(connection, name)
    return report


def _tracked_issues(runtime: Runtime, repo: str | None) -> TrackedIssues:
    """The tracked issues of every repository, since an invalid row may not name its own."""
    settings = runtime.settings
    # The empty name stands for a repository that has no settings of its own.
    names = [repo] if repo else ["", *settings.repos, *settings.repo]
    rules = {settings.rules(name) for name in names}
    stored_numbers = {}
    with runtime.db.read() as connection:
        for known in repos.all_repos(connection):
            rules.add(known.rules)
            stored_numbers[known.name] = issues.all_numbers(connection, known)
    return TrackedIssues(rules=frozenset(rules), stored_numbers=stored_numbers, forced_repo=repo)


def _named_repositories(saved: FileSummary) -> set[str]:
    return {name for name in saved.issues if name}


def _narrow_to(saved: FileSummary, repo: str) -> None:
    """Apply `--repo`: it filters a file of several repositories, and overrides a file of one."""
    named = _named_repositories(saved)
    if len(named) > 1:
        for other in named - {repo}:
            saved.skipped["other repository's issue"] += saved.issues.pop(other)
    elif named and repo not in named:
        saved.warnings.append(f"it names {min(named)}, but --repo puts it in {repo}")


def _only_repository(saved: FileSummary, settings: Settings) -> str:
    """The repository to use for a file's issues that do not name their repository."""
    candidates = sorted(_named_repositories(saved)) or settings.repos
    if len(candidates) != 1:
        raise UsageError(f"{saved.name} does not say which repository it is from. Add --repo.")
    return candidates[0]


def _store(connection: Connection, settings: Settings, name: str, spool: Spool) -> list[str]:
    """Store one repository's issues, and return its lines of the report."""
    repo = repos.find(connection, name)
    rules = repo.rules if repo else settings.rules(name)
    counts = _ImportCounts()
    if repo:
        counts.open_and_unseen = set(issues.open_ids(connection, repo))

    for batch in spool.batches(name):
        tracked = {snapshot.number for snapshot in batch if is_tracked(snapshot.title, rules)}
        # A file with nothing to track does not add its repository.
        if repo is None and tracked:
            repo = ensure_repo(connection, settings, name)
        changed: set[int] = set()
        if repo:
            changed = issues.save_snapshots(connection, repo, batch)
            # A close that has no time of day can be stored later than its file says.
            for issue in issues.load_numbers(connection, repo, changed & counts.open_and_unseen):
                if issue.closed_at:
                    counts.advance_to(issue.closed_at)
        counts.add(batch, tracked=tracked, changed=changed)

    lines = [
        f"{name}: {plural(counts.changed, 'tracked issue')} added or updated, "
        f"{counts.unchanged:,} already known, {counts.untracked:,} skipped for having no prefix."
    ]
    if repo and counts.newest and (repo.as_of is None or counts.newest > repo.as_of):
        if counts.changed:
            repos.update(connection, repo, as_of=counts.newest)
        if counts.open_and_unseen:
            lines.append(_missing_warning(name, counts.open_and_unseen))
    return lines


def _note_prefixes_read(connection: Connection, name: str) -> None:
    """If a repository has never been polled, only files can bring the issues of new prefixes."""
    repo = repos.find(connection, name)
    if repo and repo.has_new_prefixes and repo.attempted_at is None:
        repos.update(connection, repo, has_new_prefixes=False)


def _missing_warning(name: str, numbers: set[int]) -> str:
    """Warn that a missing issue may be closed, since a list of open issues omits closed ones."""
    shown = ", ".join(f"#{number}" for number in sorted(numbers)[:_NUMBERS_SHOWN])
    if len(numbers) > _NUMBERS_SHOWN:
        shown += f" and {len(numbers) - _NUMBERS_SHOWN:,} more"
    verb = "is" if len(numbers) == 1 else "are"
    return (
        f"Take care with {name}: {plural(len(numbers), 'open issue')} ({shown}) {verb} missing "
        "from this newer data, and may be closed. Until you sync, or import a file saved with "
        "`--state all`, what is missing counts as open."
    )


def _describe(saved: FileSummary) -> list[str]:
    """One file's lines of the report."""
    summary = f"read {plural(saved.issues.total(), 'issue')}"
    for what, count in saved.skipped.items():
        summary += f", skipped {plural(count, what)}"
    lines = [f"{saved.name}: {summary}."]
    for warning in saved.warnings:
        lines.append(f"Take care with {saved.name}: {warning}.")
    return lines
