"""CI's three lists, for any instant."""

import json
from datetime import datetime

from sqlalchemy import select

from tracker.conventions.lists import CiList, build_lists
from tracker.errors import NoDataError
from tracker.filters import Filter
from tracker.history.spans import is_in_force
from tracker.parsing import parse
from tracker.records import Issue
from tracker.reports.evidence.public import holds_url
from tracker.reports.reader import Reader
from tracker.reports.trust import untrusted_issues
from tracker.store import issues as stored
from tracker.store.tables import Repository, issues, revisions


def open_issues(reader: Reader, repo: Repository, at: datetime) -> list[Issue]:
    """The issues that are in force at that instant."""
    could_be_open = (
        issues.c.created_at <= at,
        issues.c.closed_at.is_(None) | (issues.c.closed_at > at),
    )
    candidates = stored.load(reader.connection, repo, *could_be_open)
    convention = repo.convention
    return [issue for issue in candidates if is_in_force(issue, at, convention)]


def listable_repo(reader: Reader, filters: Filter) -> Repository:
    """The selected repository. Raises NoDataError if its lists could be incomplete.

    CI would re-enable every test that is missing from a list.
    """
    repo = reader.repo(filters)
    if repo.in_first_sync:
        cause = f"The first sync of {repo.name} has not finished"
        remedy = "Let `flaky-tracker sync` finish."
    elif repo.has_new_prefixes:
        cause = f"The prefixes of {repo.name} have changed since its issues were read"
        remedy = "Run `flaky-tracker sync`, or import its files again if it is never polled."
    elif repo.has_unlisted_issues:
        cause = f"GitHub sent null in place of some issues of {repo.name}"
        remedy = "Run `flaky-tracker sync`, which asks for them again."
    elif number := _list_with_no_body(reader, repo, reader.now(filters)):
        cause = f"{repo.name}#{number} names its tests in a body that was not imported"
        remedy = "Run `flaky-tracker sync`, or import a file that has the bodies."
    else:
        return repo
    raise NoDataError(f"{cause}, so the lists could be incomplete. {remedy}")


def _list_with_no_body(reader: Reader, repo: Repository, at: datetime) -> int | None:
    """The number of a MULTIPLE issue that is open at that instant, and whose tests are unknown."""
    has_no_body = issues.c.id.in_(select(revisions.c.issue_id).where(revisions.c.body.is_(None)))
    for issue in stored.load(reader.connection, repo, issues.c.fetched_at.is_(None), has_no_body):
        if not is_in_force(issue, at, repo.convention):
            continue
        revision = issue.revision_at(at)
        if revision.body is None and parse(revision.title, None, repo.rules).is_list:
            return issue.number
    return None


def ci_lists(reader: Reader, filters: Filter) -> dict[str, CiList]:
    """The lists by name. Raises NoDataError if they could be incomplete."""
    repo = listable_repo(reader, filters)
    at = reader.now(filters)
    return build_lists(open_issues(reader, repo, at), at, repo.convention)


def list_files(reader: Reader, filters: Filter) -> dict[str, str]:
    """The text of each file by its name, byte for byte as CI's generator writes it."""
    return _as_files(ci_lists(reader, filters))


def public_list_files(reader: Reader, filters: Filter) -> dict[str, str]:
    """The files for the site, without issues by untrusted users or entries that contain a URL."""
    repo = listable_repo(reader, filters)
    at = reader.now(filters)
    untrusted = untrusted_issues(reader, repo)
    trusted = [issue for issue in open_issues(reader, repo, at) if issue.number not in untrusted]

    # The generator lists a test with parameters as a job of that name, which disables nothing.
    lists = {}
    for name, entries in build_lists(trusted, at, repo.convention).items():
        lists[name] = {key: entry for key, entry in entries.items() if not holds_url(key)}
    return _as_files(lists)


def _as_files(lists: dict[str, CiList]) -> dict[str, str]:
    return {
        f"{name}.json": json.dumps(entries, sort_keys=True, indent=2)
        for name, entries in lists.items()
    }
