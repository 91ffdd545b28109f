"""Scans a checkout for skips and records them."""

import logging
import shlex
from pathlib import Path

from tracker.errors import NoDataError, SourceError
from tracker.records import Citation
from tracker.sources.skips.folder import scan_source
from tracker.sources.skips.missing import find_missing, locate
from tracker.store import missing, skips
from tracker.store.database import Database
from tracker.store.tables import Repository
from tracker.text import plural

log = logging.getLogger(__name__)


def scan_checkout(
    db: Database, repo: Repository, root: Path, *, force: bool = False
) -> list[Citation]:
    """Record what the folder holds now, and return its citations of tracked issues.

    Without `force`, a folder that holds none of the files of the stored skips is refused.
    """
    if repo.as_of is None:
        raise NoDataError(f"{repo.name} has no issues yet. Run `flaky-tracker sync` first.")
    scan = scan_source(root, repo.name)
    warn_of_unread(scan.unread)

    with db.read() as connection:
        open_tests = missing.open_tests(connection, repo)
        skipped_files = skips.current_paths(connection, repo)
    if skipped_files and not force and not any(map(scan.holds, skipped_files)):
        raise SourceError(
            f"{root} holds none of the files that have skips, such as {min(skipped_files)}, so "
            f"the skips were left as they were. Give the root of a checkout of {repo.name}. If "
            "those files really have moved or gone, run "
            f"`flaky-tracker scan-source {shlex.quote(str(root))} --repo {repo.name} --force`."
        )

    paths = locate(open_tests, scan.files)
    missing_tests = find_missing(open_tests, paths, scan.read, repo.convention)

    with db.write() as connection:
        citations = skips.record_scan(connection, repo, scan.citations, scan.unread, repo.as_of)
        missing.record(connection, repo, missing_tests, repo.as_of)
    cited = plural(len({citation.issue for citation in citations}), "tracked issue")
    log.info("%s: skips in %s cite %s.", repo.name, plural(len(scan.files), "file"), cited)
    return citations


def warn_of_unread(unread: dict[str, str]) -> None:
    """Warn about each file or folder that could not be read, with the reason."""
    for path, why in unread.items():
        log.warning("Ignored %s, so its stored skips are unchanged: %s.", path, why)
