"""The values that a filter can take."""

from dataclasses import dataclass
from difflib import get_close_matches

from sqlalchemy import select

from tracker.errors import UsageError
from tracker.reports.query.episodes import platform_names
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader, owner_labels
from tracker.store.tables import labels, suites


@dataclass(frozen=True, slots=True)
class Choices:
    repos: list[str]
    platforms: list[str]
    suites: list[str]
    owners: list[str]
    labels: list[str]


def choices(reader: Reader) -> Choices:
    found = sorted(reader.rows(select(labels.c.name, labels.c.is_owner).distinct()))
    names = reader.connection.scalars(select(suites.c.name).distinct())
    return Choices(
        [repo.name for repo in reader.all_repos if repo.as_of],
        list(platform_names(reader)),
        sorted(filter(None, names)),
        [name for name, is_owner in found if is_owner],
        [name for name, is_owner in found if not is_owner],
    )


def check(reader: Reader, where: Filter) -> list[str]:
    """Refuse a platform that CI does not know. Return a warning for each name that no issue has."""
    if all(repo.rules.strict for repo in reader.repos(where)):
        valid = platform_names(reader)
        if unknown := [name for name in where.platforms if name not in valid]:
            raise UsageError(f"{unknown[0]!r} is no platform. Choose from: {', '.join(valid)}.")
    if not (where.suites or where.owners or where.labels):
        return []
    known = choices(reader)
    asked = [
        *(("suite", name, [name], known.suites) for name in where.suites),
        *(("owner", name, owner_labels([name]), known.owners) for name in where.owners),
        *(("label", name, [name], known.labels + known.owners) for name in where.labels),
    ]
    return [
        f"No issue has the {noun} {name!r}." + _nearest(spellings, valid)
        for noun, name, spellings, valid in asked
        if not {x.lower() for x in spellings} & {x.lower() for x in valid}
    ]


def _nearest(spellings: list[str], valid: list[str]) -> str:
    near = [match for text in spellings for match in get_close_matches(text, valid, 2, 0.8)]
    return f" Did you mean {' or '.join(dict.fromkeys(near))}?" if near else ""
