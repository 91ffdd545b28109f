"""The fields of a saved issue, and the many names that they go by."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

# Spellings, the most trusted first, in lower case and with only letters and digits.
_SPELLINGS = {
    "title": "title summary subject name",
    "number": "number no num nr # issue",
    "id": "id",
    "url": "htmlurl url link",
    "repo": "repository repo repositoryurl",
    "body": "body description text content",
    "platforms": "platforms platform",
    "state": "state status",
    "state_reason": "statereason reason closereason",
    "created": "createdat created createdon createddate creationdate datecreated opened openedat",
    "updated": "updatedat updated updatedon updateddate lastupdated dateupdated modified",
    "closed": "closedat closedon closeddate dateclosed closed",
    "author": "author user authorlogin userlogin creator createdby reporter",
    "association": "authorassociation",
    "labels": "labels label tags",
    "assignees": "assignees assignee assignedto",
    "pull_request": "pullrequest ispullrequest pullrequesturl",
}
_REMARK_OR_PUNCTUATION = re.compile(r"\(.*\)|[^a-z0-9#]")
DATE_FIELDS = ("created", "updated", "closed")


@dataclass(frozen=True, slots=True)
class Row:
    """A row of a table, or an item of JSON."""

    place: str  # such as "row 7", for messages
    values: dict[str, Any]  # by field
    is_note: bool = False  # a total or a remark among a table's rows
    cells: tuple[str, ...] = ()  # the start of each of a table's, whatever its column
    damage: str = ""  # why its cells cannot be matched to the columns
    may_be_cut: bool = False  # the file stops before its last cell, which may just be empty


@dataclass(frozen=True, slots=True)
class FieldMatch:
    """The field that a key or a header stands for."""

    name: str
    rank: int  # 0 for its most trusted spelling


@lru_cache(maxsize=1024)  # every row of a file has the same keys
def field_of(key: str) -> FieldMatch | None:
    """The field that a key or a header stands for, if any."""
    plain = _REMARK_OR_PUNCTUATION.sub("", key.lower())
    bare = plain.removeprefix("issue").removesuffix("utc")  # "Issue title", "Created UTC"
    for candidate in (plain, bare):
        for name, spellings in _SPELLINGS.items():
            ranked = spellings.split()
            if candidate in ranked:
                return FieldMatch(name=name, rank=ranked.index(candidate))
    return None


def by_field(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the known keys, by field. Of two keys for one field, the more trusted wins."""
    fields = {}
    ranks: dict[str, int] = {}
    for key, value in values.items():
        match = field_of(key)
        if match is None:
            continue
        if match.name not in ranks or match.rank <= ranks[match.name]:
            fields[match.name] = value
            ranks[match.name] = match.rank
    return fields
