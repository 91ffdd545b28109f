"""What a ledger is about. A ledger says nothing outside the scope that it was written in."""

import json
from dataclasses import asdict, dataclass

from tracker.filters import Filter
from tracker.filters import to_query
from tracker.reports.reader import Reader


@dataclass(frozen=True, slots=True)
class Scope:
    """A digest's filter, its repositories, and how the issues of each were read.

    A change to any of these changes what the past looks like, which is not news.
    """

    readings: list[str]  # for each repository: its name, a space, and how it was read
    query: dict[str, list[str]]  # the filter

    @classmethod
    def of(cls, reader: Reader, filters: Filter) -> "Scope":
        """The scope that a digest with this filter has now."""
        readings = []
        for repo in reader.repos(filters):
            # New prefixes clear `access` until the scan for their issues begins.
            is_complete = repo.scanned_at is not None and repo.access != ""
            rules = json.dumps(asdict(repo.rules), sort_keys=True)
            readings.append(f"{repo.name} {is_complete} {repo.parser_version} {rules}")
        return cls(readings=readings, query=to_query(filters))

    @classmethod
    def from_text(cls, text: str) -> "Scope":
        readings, query = json.loads(text)
        return cls(readings=readings, query=query)

    def to_text(self) -> str:
        """The form in which a ledger stores it."""
        return json.dumps([self.readings, self.query])

    @property
    def repos(self) -> list[str]:
        return [_repo_of(reading) for reading in self.readings]

    def provisional(self) -> "Scope":
        """A scope that no later digest has, so that the next one starts afresh."""
        readings = [f"{reading} provisional" for reading in self.readings]
        return Scope(readings=readings, query=self.query)

    def without(self, repo: str) -> "Scope":
        """The scope that the same digest has once that repository is gone."""
        readings = [reading for reading in self.readings if _repo_of(reading) != repo]
        query = dict(self.query)
        if "repo" in query:
            query["repo"] = [name for name in query["repo"] if name != repo]
        return Scope(readings=readings, query=query)


def _repo_of(reading: str) -> str:
    return reading.split()[0]
