"""`quarantine.json`: the list of disabled tests that the pytest plugin reads."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, select

from tracker.conventions import Convention, platforms
from tracker.conventions.identity import TestIdentity, identity_of
from tracker.errors import NoDataError
from tracker.filters import Filter
from tracker.parsing import Action, Kind
from tracker.reports.evidence.public import holds_url, public_test
from tracker.reports.export import listable_repo
from tracker.reports.reader import Reader
from tracker.reports.trust import untrusted_issues
from tracker.store.tables import Repository, issues, spans, targets
from tracker.text import plural
from tracker.times import iso

# The plugin refuses a version that it does not know, so do not increase this just to add a field.
_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True, order=True)
class QuarantineEntry:
    """One test, class or file that one issue disables."""

    file: str
    classes: tuple[str, ...]
    name: str
    parameters: str
    platforms: tuple[str, ...]  # empty for all
    issue: int
    url: str


def quarantine_file(reader: Reader, filters: Filter, *, public: bool = False) -> str:
    """The file's text for the filter's repository and instant.

    Raises NoDataError if the list could be incomplete. A `public` list leaves out parameters that
    contain a URL, so such an entry covers the test with any parameters.
    """
    repo = listable_repo(reader, filters)
    now = reader.now(filters)
    refuse_unknown_trust(reader, repo, now)
    document: dict[str, object] = {
        "version": _VERSION,
        "repo": repo.name,
        "rules": repo.rules.ci_rules,
        "as_of": iso(now),
    }
    if repo.sample:
        document["made_up"] = True
    document["tests"] = [asdict(entry) for entry in _entries(reader, repo, now, public=public)]
    return json.dumps(document, indent=2) + "\n"


def ignored_issues(reader: Reader, repo: Repository, at: datetime) -> set[int]:
    """The issues that are left out of the list because their authors are not trusted."""
    return set(_untrusted(reader, repo, at))


def _untrusted(reader: Reader, repo: Repository, at: datetime) -> dict[int, str]:
    """The author association of each ignored issue, by number. It is "" if it is not known."""
    untrusted = untrusted_issues(reader, repo)
    if not untrusted:
        return {}
    disabling = reader.connection.scalars(_disabling(repo, at, issues.c.number).distinct())
    return {number: untrusted[number] for number in disabling if number in untrusted}


def refuse_unknown_trust(reader: Reader, repo: Repository, at: datetime) -> None:
    """An issue may only be left out of the list if its author is known not to be trusted."""
    untrusted = _untrusted(reader, repo, at)
    unknown = [number for number, association in untrusted.items() if not association]
    if unknown:
        raise NoDataError(
            f"For {plural(len(unknown), 'issue')} of {repo.name}, such as #{min(unknown)}, it is "
            "not known whether the author is a member, so the quarantine list could be incomplete. "
            "Run `flaky-tracker sync`, with --full if the list is for an earlier date."
        )
    if untrusted and repo.trusted_authors is None:
        raise NoDataError(
            f"The trusted authors of {repo.name} have not been stored since the upgrade, so the "
            "quarantine list could be incomplete. Run this command in the folder that has "
            "tracker.toml, or pass --config. If there is no such file, run `flaky-tracker sync`."
        )


def _disabling(repo: Repository, at: datetime, *columns: ColumnElement[Any]) -> Select[Any]:
    """These columns, for each span that disables a test at that instant."""
    return (
        select(*columns)
        .select_from(spans.join(issues).join(targets))
        .where(
            issues.c.repo_id == repo.id,
            targets.c.kind == Kind.TEST,
            spans.c.action == Action.DISABLED,
            spans.c.effective,
            spans.c.start <= at,
            spans.c.end.is_(None) | (spans.c.end > at),
        )
    )


def _entries(
    reader: Reader, repo: Repository, at: datetime, *, public: bool
) -> list[QuarantineEntry]:
    """The tests that the issues of trusted authors disable at that instant, sorted."""
    ignored = ignored_issues(reader, repo, at)
    query = _disabling(repo, at, targets.c.key, issues.c.number, issues.c.url, spans.c.platform)
    words_by_claim: dict[tuple[str, int, str], set[str]] = defaultdict(set)
    for key, number, url, word in reader.rows(query):
        if number not in ignored:
            words_by_claim[key, number, url].add(word)

    listed = set()
    for (key, number, url), words in words_by_claim.items():
        test = identity_of(key)
        assert isinstance(test, TestIdentity)
        if public:
            test = public_test(test)
            if holds_url(test.key):
                continue  # no Python function, class or file has a URL in its name
        entry = QuarantineEntry(
            file=test.file,
            classes=test.classes,
            name=test.name,
            parameters=test.parameters,
            platforms=_platforms_covered(words, repo.convention),
            issue=number,
            url=url,
        )
        listed.add(entry)
    return sorted(listed)


def _platforms_covered(words: set[str], convention: Convention) -> tuple[str, ...]:
    """Every platform that the words cover, because the plugin does not know what implies what."""
    if platforms.ALL in words:
        return ()
    return platforms.normalise(convention.covered_platforms(words, among=platforms.KNOWN))
