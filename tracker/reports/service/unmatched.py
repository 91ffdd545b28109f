"""The names in a subscription that match nothing in the data, such as a misspelt owner."""

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches

from tracker.reports.query.choices import check, platform_names
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader


def unmatched(reader: Reader, where: Filter, polled_repos: Collection[str]) -> list[str]:
    """A warning for each name of the filter that matches nothing, with the nearest that does.

    There is none until the first sync has finished, because the name may be yet to come.
    """
    synced_repos = {repo.name for repo in reader.all_repos if repo.as_of and repo.scanned_at}
    if not synced_repos.issuperset(where.repos or polled_repos):
        return []

    # `check` would refuse an unknown platform, or under lenient rules pass over it.
    warnings = check(reader, replace(where, platforms=(), only=False))
    for name in where.platforms:
        known = platform_names(reader)
        if name not in known:
            warnings.append(_platform_warning(name, known))
    return warnings


def _platform_warning(name: str, known: tuple[str, ...]) -> str:
    warning = f"No issue has the platform {name!r}."
    nearest = get_close_matches(name, known, n=2)
    if nearest:
        warning += f" Did you mean {' or '.join(nearest)}?"
    return warning
