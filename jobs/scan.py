"""Scans a checkout for skips and records them."""

import logging
from pathlib import Path

from tracker.errors import NoDataError
from tracker.records import Citation
from tracker.sources.skips import scan_source
from tracker.store import skips
from tracker.store.database import Database
from tracker.store.tables import Repository
from tracker.text import plural

log = logging.getLogger(__name__)


def scan_checkout(db: Database, repo: Repository, root: Path) -> list[Citation]:
    if repo.as_of is None:
        raise NoDataError(f"{repo.name} has no issues yet. Run `flaky-tracker sync` first.")
    scan = scan_source(root, repo.name)
    for path, why in scan.unread.items():
        log.warning("Passed over %s, which cannot be parsed: %s", path, why)
    with db.write() as connection:
        found = skips.record_scan(connection, repo, scan.citations, scan.unread, repo.as_of)
    cited = plural(len({citation.issue for citation in found}), "tracked issue")
    log.info("%s: skips in %s cite %s.", repo.name, plural(scan.files, "file"), cited)
    return found
