"""Reads the skips in a repository's source, with the commits that added and removed them."""

import logging
from contextlib import closing
from datetime import datetime

from pydantic import BaseModel

from jobs.collect.task import Task
from jobs.scan import scan_checkout, warn_of_unread
from tracker.errors import SourceError
from tracker.records import Commit, MissingTest
from tracker.sources.git.clone import Clone, FileVersion, cache_folder
from tracker.sources.git.program import GitError, Remote, TransferError
from tracker.sources.skips.dating import SkipDater
from tracker.sources.skips.missing import find_missing, locate
from tracker.sources.skips.python import LARGEST_FILE, is_source
from tracker.store import collections, issues, missing, repos, skips
from tracker.text import plural

log = logging.getLogger(__name__)

# Increase this after changing what counts as a skip, so that the history is read again.
_FINDER_VERSION = 2


class _SourceCursor(BaseModel):
    """What the stored skips were read from."""

    finder_version: int
    url: str
    head: str
    since: datetime  # no tracked issue is older
    untracked: set[int]  # issue numbers in the source that were not tracked then
    looked_for: set[tuple[str, str]]  # the file and the key of each open test


def collect_source(task: Task) -> str:
    """Bring the skips up to date from the checkout, or else from git."""
    settings = task.runtime.settings
    if checkout := settings.checkout_of(task.repo.name):
        task.begin_step(f"Reading {checkout}.")
        citations = scan_checkout(task.db, task.repo, checkout)
        return f"The checkout has {plural(len(citations), 'skip')} of tracked issues."

    url = settings.source_url_of(task.repo.name)
    assert url is not None
    clone = Clone(cache_folder(task.repo.name), Remote(url, settings.token_for(url)), task.pause)
    try:
        return _SourceCollector(task, clone, url).run()
    except GitError as error:
        clone.remote_head()  # raises if the network is down, so that the clone is kept
        name = task.repo.name
        if isinstance(error, TransferError) and clone.is_intact():
            log.warning("%s: a fetch failed (%s), so it is tried again.", name, error)
        else:
            task.update_status(
                message="Cloning afresh."
            )  # raises if the clone is now another worker's
            log.warning("%s: git failed (%s), so the source is cloned afresh.", name, error)
            clone.discard()
    try:
        return _SourceCollector(task, clone, url).run()
    except GitError as error:
        raise SourceError(
            f"git cannot fetch {url} ({error}). Check the network, and the space in "
            f"{cache_folder(task.repo.name).parent}."
        ) from None


class _SourceCollector:
    """Reads the commits that have not been read yet, and saves once at the end."""

    def __init__(self, task: Task, clone: Clone, url: str) -> None:
        self._task = task
        self._clone = clone
        self._url = url
        repo = task.repo
        assert repo.as_of is not None
        self._now = repo.as_of
        with task.runtime.db.read() as connection:
            self._tracked = issues.all_numbers(connection, repo)
            self._since = issues.first_created(connection, repo) or self._now
            self._open_tests = missing.open_tests(connection, repo)
            self._stored_skips = skips.dated(connection, repo)
            self._skipped_files = skips.current_paths(connection, repo)
        self._looked_for = {
            (file, test.key) for file, tests in self._open_tests.items() for test in tests
        }

    def run(self) -> str:
        cursor = self._usable_cursor()
        head = self._clone.remote_head()
        if cursor and cursor.head == head and self._looked_for <= cursor.looked_for:
            with self._task.writing() as connection:
                repos.update(connection, self._task.repo, source_scanned_at=self._now)
            return f"The source has no commit after {head[:12]}."

        self._task.begin_step("Fetching the commits.")
        self._clone.update()
        commits = self._clone.commits()
        ids = [commit.id for commit in commits]
        if cursor and cursor.head in ids:
            dater = SkipDater(self._task.repo.name, self._tracked, self._stored_skips)
            dater.untracked.update(cursor.untracked)
            versions = self._clone.changes(commits[ids.index(cursor.head) :], is_source)
            self._read(versions, dater)
        else:  # the first time, or the branch was rewritten
            dater = SkipDater(self._task.repo.name, self._tracked, earlier=[])
            needed = _commits_to_read(commits, self._since)
            versions = self._clone.files(needed[0], is_source)
            versions += self._clone.changes(needed, is_source)
            self._read(versions, dater)
            self._refuse_another_project(versions, dater)

        self._save(commits[-1], dater, self._missing_tests(commits[-1]))
        warn_of_unread(dater.unread)
        return _summary(commits[-1], dater, versions)

    def _usable_cursor(self) -> _SourceCursor | None:
        """The last run's cursor, or None if the whole history must be read again."""
        stored = self._task.cursor()
        if stored is None or stored.get("finder_version") != _FINDER_VERSION:
            return None
        cursor = _SourceCursor.model_validate(stored)
        has_new_issues = self._since < cursor.since or self._tracked & cursor.untracked
        return None if cursor.url != self._url or has_new_issues else cursor

    def _read(self, versions: list[FileVersion], dater: SkipDater) -> None:
        # File by file, since git stores a file's versions as changes to one another.
        versions = sorted(versions, key=lambda version: version.path)
        blobs = [version.blob for version in versions if version.blob]
        amount = f"{plural(len(blobs), 'version')} of Python files"
        self._task.begin_step(f"Fetching {amount}.")
        self._clone.fetch_blobs(blobs)
        self._task.begin_step(f"Reading {amount}.", total=len(versions))
        with closing(self._clone.read_blobs(blobs, LARGEST_FILE)) as contents:
            for done, version in enumerate(versions):
                data = next(contents) if version.blob else b""
                dater.add_version(version.path, version.commit, data)
                self._task.advance(done)

    def _refuse_another_project(self, versions: list[FileVersion], dater: SkipDater) -> None:
        """The history of a wrong `source_url` would make every skipped test look re-enabled."""
        if not self._skipped_files or dater.skips():
            return
        if self._skipped_files.isdisjoint(version.path for version in versions):
            raise SourceError(
                f"{self._url} holds none of the files that have skips, such as "
                f"{min(self._skipped_files)}, so the skips were left as they were. Check "
                "`source_url`. If it is right, run `flaky-tracker scan-source --force` once on "
                "a checkout of it."
            )

    def _missing_tests(self, head: Commit) -> list[MissingTest]:
        blobs = {file.path: str(file.blob) for file in self._clone.files(head, is_source)}
        paths = locate(self._open_tests, blobs)
        wanted = [blobs[path] for path in paths.values()]
        self._clone.fetch_blobs(wanted)  # a fresh clone may lack those that have not changed
        contents = dict(
            zip(paths.values(), self._clone.read_blobs(wanted, LARGEST_FILE), strict=True)
        )
        return find_missing(
            self._open_tests, paths, contents.__getitem__, self._task.repo.convention
        )

    def _save(self, head: Commit, dater: SkipDater, missing_tests: list[MissingTest]) -> None:
        cursor = _SourceCursor(
            finder_version=_FINDER_VERSION,
            url=self._url,
            head=head.id,
            since=self._since,
            untracked=dater.untracked,
            looked_for=self._looked_for,
        )
        repo = self._task.repo
        with self._task.writing() as connection:
            skips.record_history(connection, repo, dater.skips(), self._now)
            missing.record(connection, repo, missing_tests, self._now)
            collections.update(
                connection, repo, self._task.part, cursor=cursor.model_dump(mode="json")
            )


def _commits_to_read(commits: list[Commit], since: datetime) -> list[Commit]:
    """The commits from just before the oldest issue, since no earlier skip can cite an issue."""
    for index, commit in enumerate(commits):
        if commit.at > since:
            return commits[max(index - 1, 0) :]
    return commits[-1:]


def _summary(head: Commit, dater: SkipDater, versions: list[FileVersion]) -> str:
    cited = {skip.citation.issue for skip in dater.skips() if skip.end is None}
    summary = (
        f"At commit {head.id[:12]}, skips cite {plural(len(cited), 'tracked issue')}. "
        f"Read {plural(len(versions), 'version')} of files."
    )
    if dater.unread:
        summary += f" Ignored {plural(len(dater.unread), 'file')}, such as {min(dater.unread)}."
    return summary
