"""The cached clone: one branch's commits and trees, and only the blobs that are needed."""

import shutil
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import IO

from platformdirs import user_cache_path

from tracker.errors import SourceError
from tracker.records import Commit
from tracker.sources.git.program import Git, GitError, Remote

_BRANCH = "refs/heads/tracked"
_INIT = ("init", "--quiet", "--bare", "--template=")
_FETCH = ("fetch", "origin", "--quiet", "--no-tags", "--no-write-fetch-head")
_NO_BLOBS = "--filter=blob:none"
_BLOBS_PER_REQUEST = 50_000
_REGULAR_FILE = "100"  # how the mode starts; links and submodules have others
_LATEST_DATE = datetime(9000, 1, 1, tzinfo=UTC).timestamp()  # a commit can claim any date
_CHUNK = 2**16


@dataclass(frozen=True, slots=True)
class FileVersion:
    """A file as one commit left it."""

    path: str
    commit: Commit
    blob: str | None  # None if the commit deleted it


def cache_folder(repo: str) -> Path:
    """Where the clone of this repository is kept."""
    cache = user_cache_path("flaky-tracker", appauthor=False)
    return cache / "source" / f"{repo.replace('/', '+')}.git"


class Clone:
    """A bare, partial clone. Methods raise GitError if the clone is damaged or a fetch fails."""

    def __init__(self, folder: Path, remote: Remote, pause: Callable[[float], None]) -> None:
        self._folder = folder
        self._remote = remote
        self._pause = pause
        self._git = Git(folder, remote, pause)

    def remote_head(self) -> str:
        """The latest commit of the default branch. It needs no clone, so it tests the network."""
        # `ls-remote` would download every ref, and GitHub keeps some for each pull request. A fetch
        # asks only for the ref that it names, and this one gets a single commit with no trees.
        with tempfile.TemporaryDirectory() as folder:
            git = Git(Path(folder), self._remote, self._pause)
            try:
                git.run(*_INIT)
                git.transfer(*_FETCH, "--depth=1", "--filter=tree:0", f"HEAD:{_BRANCH}")
                return git.run("rev-parse", _BRANCH).decode().strip()
            except GitError as error:
                raise SourceError(
                    f"Cannot read the default branch of {self._remote.url} ({error}). Check the "
                    "network, `source_url`, the token, any proxy, and that GIT_SSL_CAINFO holds "
                    "any private authority."
                ) from None

    def update(self) -> None:
        """Fetch the default branch, even if it was rewritten."""
        if not self._folder.exists():
            self._create()
        self._git.transfer(*_FETCH, _NO_BLOBS, f"+HEAD:{_BRANCH}")

    def is_intact(self) -> bool:
        """Whether every commit and tree can be read, and no killed git has left a lock."""
        try:
            self._git.run("rev-list", "--all", "--objects", _NO_BLOBS, "--quiet")
        except GitError:
            return False
        return not any(self._folder.rglob("*.lock"))

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        with suppress(OSError):  # the path may be a file
            self._folder.unlink()

    def commits(self) -> list[Commit]:
        """The branch's first-parent history, oldest first."""
        listing = self._git.run("rev-list", "--first-parent", "--timestamp", "--reverse", _BRANCH)
        commits = []
        for line in listing.decode().splitlines():
            seconds, commit_id = line.split()
            at = datetime.fromtimestamp(min(int(seconds), _LATEST_DATE), UTC)
            commits.append(Commit(commit_id, at))
        return commits

    def files(self, commit: Commit, is_wanted: Callable[[str], bool]) -> list[FileVersion]:
        """The wanted files of one commit."""
        versions = []
        with self._git.reading("ls-tree", "-r", "-z", commit.id) as output:
            for entry in _fields(output):
                about, _, path = entry.partition("\t")
                mode, _, blob = about.split()
                if mode.startswith(_REGULAR_FILE) and is_wanted(path):
                    versions.append(FileVersion(path, commit, blob))
        return versions

    def changes(self, commits: list[Commit], is_wanted: Callable[[str], bool]) -> list[FileVersion]:
        """What each commit after the first did to the wanted files. This reads only trees."""
        by_id = {commit.id: commit for commit in commits}
        pairs = (f"{commit.id} {parent.id}" for parent, commit in pairwise(commits))
        versions = []
        commit = commits[0]
        arguments = ("diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames", "--no-abbrev")
        with self._git.reading(*arguments, lines=pairs) as output:
            fields = _fields(output)
            for field in fields:
                # A commit's id, then for each file ":mode mode blob blob status" and its path.
                if not field.startswith(":"):
                    commit = by_id[field]
                    continue
                _, mode, _, blob, _ = field.split()
                path = next(fields, "")
                if is_wanted(path):
                    is_a_file = mode.startswith(_REGULAR_FILE)
                    versions.append(FileVersion(path, commit, blob if is_a_file else None))
        return versions

    def fetch_blobs(self, blobs: Iterable[str]) -> None:
        """Fetch the blobs that the clone lacks, in batches."""
        missing = dict.fromkeys(blobs)
        if not missing:
            return
        listing = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
        with self._git.reading(*listing) as output:
            for line in output:
                missing.pop(line.decode().strip(), None)

        remaining = iter(missing)
        while batch := list(islice(remaining, _BLOBS_PER_REQUEST)):
            # If we reported our commits, the server would assume that we have their blobs too.
            no_negotiation = ("-c", "fetch.negotiationAlgorithm=noop")
            self._git.transfer(*no_negotiation, *_FETCH, _NO_BLOBS, "--stdin", lines=batch)

    def read_blobs(self, blobs: list[str], max_bytes: int) -> Generator[bytes, None, None]:
        """The contents of each blob, in order. A longer blob is cut to `max_bytes` + 1."""
        with self._git.reading("cat-file", "--batch", "--buffer", lines=blobs) as output:
            for blob in blobs:
                header = output.readline().split()
                if header[1:2] != [b"blob"]:
                    raise GitError(f"the blob {blob} is missing or damaged")
                size = int(header[2])
                data = output.read(min(size, max_bytes + 1))
                _discard(output, size - len(data) + len(b"\n"))
                yield data

    def _create(self) -> None:
        try:
            self._folder.mkdir(parents=True)
        except OSError as error:
            raise SourceError(
                f"Cannot create {self._folder}: {error.strerror}. "
                "Set XDG_CACHE_HOME to a writable folder."
            ) from None
        self._git.run(*_INIT)


def _fields(output: IO[bytes]) -> Iterator[str]:
    """The parts between NUL bytes."""
    rest = b""
    for chunk in iter(partial(output.read, _CHUNK), b""):
        *fields, rest = (rest + chunk).split(b"\0")
        for field in fields:
            yield field.decode(errors="replace")


def _discard(output: IO[bytes], size: int) -> None:
    while size > 0:
        chunk = output.read(min(size, _CHUNK))
        if not chunk:
            raise GitError("a blob was cut short")
        size -= len(chunk)
