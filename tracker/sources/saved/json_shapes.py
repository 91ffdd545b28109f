"""Where the issues are in a JSON value: in lists, search replies and GraphQL's wrappers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tracker.errors import SourceError
from tracker.text import plural, shorten

Item = dict[str, Any]

DEEPEST = 50
TOO_DEEP = f"the JSON is nested over {DEEPEST} levels deep; save the issues alone"
# The keys under which REST, GraphQL and PowerShell put the issues.
WRAPPERS = ("items", "data", "repository", "search", "issues", "nodes", "value")
_TOTALS = ("total_count", "issueCount", "totalCount")


@dataclass(slots=True)
class SearchNotes:
    """What the replies in a file say of themselves."""

    total: int = 0  # the most results that any of them claims
    is_incomplete: bool = False
    issues: int = 0
    nulls: int = 0  # GraphQL's entries for what it would not send
    first_issue: str = ""  # tells one page from another

    @property
    def held(self) -> int:
        return self.issues + self.nulls

    def add_issue(self, issue: Item) -> None:
        if not self.issues:
            self.first_issue = f"{issue.get('number')} {issue.get('title')}"
        self.issues += 1

    def add(self, reply: Item) -> None:
        if reply.get("incomplete_results"):
            self.is_incomplete = True
        for key in _TOTALS:
            if isinstance(reply.get(key), int):
                self.total = max(self.total, reply[key])

    def warnings(self) -> list[str]:
        """What the user should know of the file, whatever other pages there are."""
        warnings = []
        if self.is_incomplete:
            warnings.append("GitHub marked a search in it as incomplete")
        if self.nulls:
            warnings.append(f"it has {plural(self.nulls, 'null')} in place of issues, passed over")
        return warnings


def is_issue(members: Item) -> bool:
    return "title" in members or "number" in members


def issues_in(value: Any, notes: SearchNotes) -> Iterator[Item]:
    """The issues in a value, however it wraps them."""
    if isinstance(value, list):
        for item in value:
            if item is None:
                notes.nulls += 1
            else:
                yield from issues_in(item, notes)
        return
    if not isinstance(value, dict):
        raise SourceError(f"{shorten(repr(value), 40)} stands where an issue should; save it again")
    if "title" in value:
        yield value
        return
    github_error = value.get("message") or _errors_of_whole_reply(value)
    if github_error:
        said = shorten(str(github_error), 80)
        raise SourceError(f"there is an error from GitHub ({said}); save it again")
    wrapped = [value[key] for key in WRAPPERS if key in value]
    if not wrapped or is_issue(value):
        yield value  # an issue whose title is missing, or has another name
        return
    notes.add(value)
    for inner in _holding_lists(value) or wrapped[:1]:
        yield from issues_in(inner, notes)


def _errors_of_whole_reply(reply: Item) -> Any:
    """A reply's errors, less those that only explain a null among its nodes."""
    errors = reply.get("errors")
    if not isinstance(errors, list):
        return errors
    return [error for error in errors if not _is_about_one_node(error)]


def _is_about_one_node(error: Any) -> bool:
    path = error.get("path") if isinstance(error, dict) else None
    return isinstance(path, list) and path[-2:-1] == ["nodes"]


def _holding_lists(wrapper: Item) -> list[Any]:
    """The wrapped values that are lists, or that wrap one in turn."""
    holders = []
    for key, inner in wrapper.items():
        if key not in WRAPPERS:
            continue
        if isinstance(inner, list) or (isinstance(inner, dict) and _holding_lists(inner)):
            holders.append(inner)
    return holders
