"""`quarantine.json`: the tests that the pytest plugin holds back."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, select

from tracker.conventions import Convention, platforms
from tracker.conventions.identity import TestIdentity, identity_of
from tracker.conventions.trust import is_trusted
from tracker.parsing import Action, Kind
from tracker.reports.evidence.public import holds_url, public_test
from tracker.reports.query.filter import Filter
from tracker.reports.query.periods import holds_at
from tracker.reports.query.reader import Reader
from tracker.reports.state.export import listable_repo
from tracker.store.tables import Repository, issues, spans, targets
from tracker.times import iso

# A plugin refuses a version that it does not know, so a new field alone must not raise this.
_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True, order=True)
class Entry:
    """One test, class or file that one issue switches off."""

    file: str
    classes: tuple[str, ...]
    name: str
    parameters: str
    platforms: tuple[str, ...]  # empty for all
    issue: int
    url: str


def quarantine_file(reader: Reader, where: Filter, *, public: bool = False) -> str:
    """The file's text, for the filter's one repository and its instant. Refuses to be short.

    A `public` list leaves out parameters that hold a URL, so that entry covers any parameters.
    """
    repo = listable_repo(reader, where)
    now = reader.now(where)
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
    """The issues that would be in the list at that instant, were their authors trusted."""
    if repo.convention.is_strict:
        return set()  # its bot turns strangers away, and then their issues are not effective
    trusted_authors = reader.trusted_authors(repo)
    query = _disabling(repo, at, *issues.c["number", "author", "association"]).distinct()
    ignored = set()
    for number, author, association in reader.rows(query):
        if not is_trusted(author, association, trusted_authors):
            ignored.add(number)
    return ignored


def _disabling(repo: Repository, at: datetime, *columns: ColumnElement[Any]) -> Select[Any]:
    """These columns, for each span that switches a test off at that instant."""
    return (
        select(*columns)
        .select_from(spans.join(issues).join(targets))
        .where(
            issues.c.repo_id == repo.id,
            targets.c.kind == Kind.TEST,
            spans.c.action == Action.DISABLED,
            spans.c.effective,
            holds_at(spans.c, at),
        )
    )


def _entries(reader: Reader, repo: Repository, at: datetime, *, public: bool) -> list[Entry]:
    """What the issues of trusted authors switch off at that instant, sorted."""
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
        entry = Entry(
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
    """The plugin only looks for its platform among these, so none may be left implied."""
    if platforms.ALL in words:
        return ()
    return platforms.normalise(convention.covered_platforms(words, among=platforms.KNOWN))
