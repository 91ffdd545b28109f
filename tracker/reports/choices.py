"""The values that a filter can take."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import chain

from sqlalchemy import select

from tracker.conventions.platforms import ALL, KNOWN
from tracker.conventions.rules import NO_OWNER
from tracker.errors import UsageError
from tracker.filters import NOBODY, Filter, label_key
from tracker.reports.reader import Reader
from tracker.store.result_tables import batches, runs
from tracker.store.tables import Repository, issues, spans

_MOST_PLATFORMS = 100  # anyone can invent a platform, and each costs a pass over the timeline


@dataclass(frozen=True, slots=True)
class Choices:
    """The values in the data, for each field of the filter."""

    repos: list[str]
    platforms: list[str]
    suites: list[str]
    owners: list[str]
    assignees: list[str]
    labels: list[str]


def choices(reader: Reader) -> Choices:
    timeline = reader.timeline
    owners = _distinct(timeline.owners.values)
    return Choices(
        repos=[repo.name for repo in reader.all_repos if repo.as_of],
        platforms=_accepted_platforms(reader, Filter()),
        suites=sorted(filter(None, timeline.suite.values)),
        owners=[NO_OWNER, *sorted(owners)],
        assignees=[NOBODY, *sorted(_distinct(timeline.assignees.values), key=str.lower)],
        labels=sorted(_distinct(timeline.labels.values) - owners),
    )


def platform_names(reader: Reader, filters: Filter) -> tuple[str, ...]:
    """The platforms of the filter's repositories, then any other word that their issues use."""
    repos = [repo for repo in reader.all_repos if not filters.repos or repo.name in filters.repos]
    own = _distinct(own_platforms(reader, repo) for repo in repos)
    used = _distinct(_platforms_in_issues(reader, repo) for repo in repos)
    return (*sorted(own), *sorted(used - own))


def platform_groups(reader: Reader, filters: Filter) -> tuple[str, ...]:
    """The platforms to count by. A repository that has never named one has the group `all`."""
    return filters.platforms or platform_names(reader, filters) or (ALL,)


def own_platforms(reader: Reader, repo: Repository) -> tuple[str, ...]:
    """The platforms of one repository's CI.

    If neither its rules nor its settings list them, they are the words that its issues have used
    and the platforms that its results ran on. There may be none.
    """
    if repo.convention.lists_platforms:
        return repo.convention.platforms

    def load() -> tuple[str, ...]:
        in_results = select(batches.c.platforms).join(runs).where(runs.c.repo_id == repo.id)
        words = _distinct(reader.connection.scalars(in_results.distinct())) - {ALL}
        return tuple(sorted(words | _platforms_in_issues(reader, repo)))

    return reader.remember(("own platforms", repo.id), load)


def _platforms_in_issues(reader: Reader, repo: Repository) -> set[str]:
    named = select(spans.c.platform).join(issues).where(issues.c.repo_id == repo.id)
    query = named.where(spans.c.platform != ALL).distinct().limit(_MOST_PLATFORMS)
    key = ("platforms in issues", repo.id)
    return reader.remember(key, lambda: set(reader.connection.scalars(query)))


def _accepted_platforms(reader: Reader, filters: Filter) -> list[str]:
    """`platform_names`, and the usual words too if a repository does not list its platforms.

    An issue that names no platform applies on mac, even if nothing has mentioned mac yet.
    """
    names = dict.fromkeys(platform_names(reader, filters))
    if not all(repo.convention.lists_platforms for repo in reader.all_repos):
        names |= dict.fromkeys(KNOWN)
    return list(names)


def owner_prefixes(reader: Reader) -> list[str]:
    """The prefixes of owner labels, in all repositories."""
    return [prefix for repo in reader.all_repos for prefix in repo.convention.owner_prefixes]


def check(reader: Reader, filters: Filter) -> list[str]:
    """Raise UsageError for an unknown platform. Return a warning for each other unknown name."""
    if filters.only and not filters.platforms:
        raise UsageError("The filter `only` (--only) needs a platform. Choose one too.")
    if all(repo.convention.is_strict for repo in reader.repos(filters)):
        valid = platform_names(reader, filters)
        for name in filters.platforms:
            if name not in valid:
                raise UsageError(f"{name!r} is not a platform. Choose from: {', '.join(valid)}.")
    if not (filters.suites or filters.owners or filters.assignees or filters.labels):
        return []

    known = choices(reader)
    warnings = []
    for name in filters.suites:
        warnings.append(_warning("suite", name, [name], known.suites))
    for name in filters.owners:
        spellings = Filter(owners=(name,)).owner_labels(owner_prefixes(reader))
        warnings.append(_warning("owner", name, spellings, known.owners))
    for name in sorted(filters.assignee_logins):
        warnings.append(_warning("assignee", name, [name], known.assignees))
    for name in filters.labels:
        warnings.append(_warning("label", name, [label_key(name)], known.labels + known.owners))
    return list(filter(None, warnings))


def unmatched(reader: Reader, filters: Filter, polled_repos: Collection[str]) -> list[str]:
    """A warning for each name in a subscription that matches nothing, such as a misspelt owner.

    There are no warnings until the first sync has finished, because it may still find the name.
    """
    synced_repos = {repo.name for repo in reader.all_repos if repo.as_of and repo.scanned_at}
    if not synced_repos.issuperset(filters.repos or polled_repos):
        return []

    # `check` would refuse an unknown platform, or under lenient rules ignore it.
    warnings = check(reader, replace(filters, platforms=(), only=False))
    for name in filters.platforms:
        warnings.append(_warning("platform", name, [name], _accepted_platforms(reader, filters)))
    return list(filter(None, warnings))


def _distinct(groups: Iterable[Iterable[str]]) -> set[str]:
    return set(chain.from_iterable(groups))


def _warning(noun: str, name: str, spellings: list[str], valid: list[str]) -> str:
    """A warning that suggests similar names, or "" if some spelling of the name is valid."""
    lowered = {value.lower() for value in valid}
    if any(spelling.lower() in lowered for spelling in spellings):
        return ""
    nearest = []
    for spelling in spellings:
        nearest += get_close_matches(spelling, valid, n=2, cutoff=0.75)
    warning = f"No issue has the {noun} {name!r}."
    if nearest:
        warning += f" Did you mean {' or '.join(dict.fromkeys(nearest))}?"
    return warning
