"""PyTorch CI's three lists, for any instant."""

import json
from datetime import datetime

from tracker.conventions.lists import CiList, build_lists
from tracker.errors import NoDataError
from tracker.records import Issue
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader, open_at
from tracker.store import issues as stored
from tracker.store.tables import Repository, issues


def open_issues(reader: Reader, repo: Repository, at: datetime) -> list[Issue]:
    maybe = (open_at(issues.c.closed_at, at), issues.c.created_at <= at)
    return [issue for issue in stored.load(reader.connection, repo, *maybe) if issue.is_open(at)]


def ci_lists(reader: Reader, where: Filter) -> dict[str, CiList]:
    """Refuses while the lists could be short: CI would take that for tests re-enabled."""
    repo, at = reader.repo(where), reader.now(where)
    if repo.in_first_sync:
        raise NoDataError(
            f"The first sync of {repo.name} has not finished, so the lists could be short. "
            "Let `flaky-tracker sync` finish."
        )
    return build_lists(open_issues(reader, repo, at), at, repo.rules)


def list_files(reader: Reader, where: Filter) -> dict[str, str]:
    """Each file's text by its name, byte for byte as CI's generator writes it."""
    return {
        f"{name}.json": json.dumps(entries, sort_keys=True, indent=2)
        for name, entries in ci_lists(reader, where).items()
    }
