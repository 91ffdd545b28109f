"""Works out when each skip was added and removed, from the versions of its file."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tracker.records import Citation, Commit, DatedSkip
from tracker.sources.skips.finder import find_citations, mentioned_numbers
from tracker.sources.skips.python import UnreadableError, check_size


class SkipDater:
    """Takes each file's versions, oldest first, and records when skips are added and removed."""

    def __init__(self, repo: str, tracked: set[int], earlier: Iterable[DatedSkip]) -> None:
        """`earlier` are the skips up to the commit before the first version."""
        self._repo = repo
        self._tracked = tracked
        self._ended: list[DatedSkip] = []
        self._active: dict[str, list[DatedSkip]] = defaultdict(list)  # by path
        for skip in earlier:
            if skip.end is None:
                self._active[skip.citation.path].append(skip)
            else:
                self._ended.append(skip)
        self.untracked: set[int] = set()  # mentioned numbers, whose skips were not looked for
        self.unread: dict[str, str] = {}  # the reason, by path, if the latest version is unreadable

    def add_version(self, path: str, commit: Commit, data: bytes) -> None:
        """Read a file as that commit left it. For a deleted file, `data` is empty."""
        self.unread.pop(path, None)
        try:
            self._read(path, commit, data)
        except UnreadableError as error:
            self.unread[path] = str(error)  # the file's skips stay as they were

    def skips(self) -> list[DatedSkip]:
        """Every skip, current or removed, oldest first."""
        skips = list(self._ended)
        for active in self._active.values():
            skips += active
        return _without_moves(sorted(skips, key=lambda skip: skip.start))

    def _read(self, path: str, commit: Commit, data: bytes) -> None:
        check_size(len(data))
        mentioned = mentioned_numbers(data)
        self.untracked.update(number for number in mentioned if number not in self._tracked)
        # A file with skips is parsed even with no mention left, so that a corrupt file keeps them.
        if self._active.get(path) or not mentioned.isdisjoint(self._tracked):
            self._update(path, commit, find_citations(path, data, self._repo, self._tracked))

    def _update(self, path: str, commit: Commit, citations: list[Citation]) -> None:
        new = {citation.identity: citation for citation in citations}
        still_active = []
        for skip in self._active[path]:
            if citation := new.pop(skip.citation.identity, None):
                still_active.append(replace(skip, citation=citation))
            else:
                # A committer's clock can be behind that of the commit before.
                end = max(commit.at, skip.start)
                self._ended.append(replace(skip, end=end, removed_in=commit.id))
        for citation in new.values():
            still_active.append(DatedSkip(citation=citation, start=commit.at, added_in=commit.id))
        self._active[path] = still_active


def _without_moves(skips: list[DatedSkip]) -> list[DatedSkip]:
    """Join a skip that a commit removes with the same skip that it adds in another place."""
    joined: list[DatedSkip] = []
    removed: dict[tuple[str, int, str], int] = {}  # its index, by commit, issue and function
    for skip in skips:
        cited = (skip.citation.issue, skip.citation.function)
        index = removed.pop((skip.added_in, *cited), None)
        if index is None:
            index = len(joined)
            joined.append(skip)
        else:
            first = joined[index]
            joined[index] = replace(skip, start=first.start, added_in=first.added_in)
        if skip.removed_in:
            removed[skip.removed_in, *cited] = index
    return joined
