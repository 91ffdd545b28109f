"""The values that a filter can take."""

from dataclasses import dataclass
from difflib import get_close_matches

from sqlalchemy import select

from tracker.conventions.platforms import ALL, KNOWN
from tracker.errors import UsageError
from tracker.reports.query.conditions import owner_labels, owner_prefixes
from tracker.filters import NOBODY, Filter
from tracker.reports.reader import Reader
from tracker.store.tables import issues, labels, platforms, suites

_MOST_PLATFORMS = 100  # strangers can make up words, and each one costs a query


@dataclass(frozen=True, slots=True)
class Choices:
    """What the data holds of each thing that can be filtered by."""

    repos: list[str]
    platforms: list[str]
    suites: list[str]
    owners: list[str]
    assignees: list[str]
    labels: list[str]


def choices(reader: Reader) -> Choices:
    label_rows = sorted(reader.rows(select(labels.c.name, labels.c.is_owner).distinct()))
    suite_names = reader.connection.scalars(select(suites.c.name).distinct())
    teams = reader.connection.scalars(select(issues.c.assignees).distinct())
    logins = {login for team in teams for login in team}
    return Choices(
        repos=[repo.name for repo in reader.all_repos if repo.as_of],
        platforms=list(platform_names(reader)),
        suites=sorted(filter(None, suite_names)),
        owners=[row.name for row in label_rows if row.is_owner],
        assignees=[NOBODY, *sorted(logins, key=str.lower)],
        labels=[row.name for row in label_rows if not row.is_owner],
    )


def platform_names(reader: Reader) -> tuple[str, ...]:
    """The conventions' own, then any other word that an issue has used."""
    own = {name for repo in reader.all_repos for name in repo.convention.platforms} or set(KNOWN)
    used = set(reader.connection.scalars(select(platforms.c.name).limit(_MOST_PLATFORMS)))
    return (*sorted(own), *sorted(used - own - {ALL}))


def check(reader: Reader, filters: Filter) -> list[str]:
    """Refuse a platform that CI does not know. Return a warning for each name that no issue has."""
    if filters.only and not filters.platforms:
        raise UsageError("`only` narrows a platform filter. Choose a platform too.")
    if all(repo.convention.is_strict for repo in reader.repos(filters)):
        valid = platform_names(reader)
        for name in filters.platforms:
            if name not in valid:
                raise UsageError(f"{name!r} is no platform. Choose from: {', '.join(valid)}.")
    if not (filters.suites or filters.owners or filters.assignees or filters.labels):
        return []

    known = choices(reader)
    warnings = []
    for name in filters.suites:
        warnings.append(_doubt("suite", name, [name], known.suites))
    for name in filters.owners:
        spellings = owner_labels([name], owner_prefixes(reader))
        warnings.append(_doubt("owner", name, spellings, known.owners))
    for name in sorted(filters.assignee_logins):
        warnings.append(_doubt("assignee", name, [name], known.assignees))
    for name in filters.labels:
        warnings.append(_doubt("label", name, [name], known.labels + known.owners))
    return list(filter(None, warnings))


def _doubt(noun: str, name: str, spellings: list[str], valid: list[str]) -> str:
    """A warning if no spelling of the name is valid, with the nearest ones that are."""
    lowered = {value.lower() for value in valid}
    if any(spelling.lower() in lowered for spelling in spellings):
        return ""
    nearest = []
    for spelling in spellings:
        nearest += get_close_matches(spelling, valid, n=2, cutoff=0.8)
    warning = f"No issue has the {noun} {name!r}."
    if nearest:
        warning += f" Did you mean {' or '.join(dict.fromkeys(nearest))}?"
    return warning
