"""Compares a published test list with the open issues."""

from tracker.conventions.lists import TESTS, CiList
from tracker.reports.findings.audit import Finding, ranked
from tracker.reports.query.filter import Filter
from tracker.reports.query.reader import Reader
from tracker.reports.state.export import ci_lists

_SHORT_LIST = 0.8


def against(reader: Reader, where: Filter, published: CiList) -> list[Finding]:
    repo, ours = reader.repo(where).name, ci_lists(reader, where)[TESTS]
    wait = "The list is rebuilt every 15 minutes. If this stays, look at its generator."
    found = []
    for name in sorted(ours.keys() | published.keys()):
        number, url, words = ours.get(name) or published[name]
        if name not in published:
            code, message = "missing_from_list", "An open issue disables it, but the list does not."
        elif name not in ours:
            code, message = "only_in_list", "The list disables it, but no open issue does."
        elif set(words) != set(theirs := published[name][2]):
            sides = (", ".join(side) or "all" for side in (words, theirs))
            code, message = "platforms_differ", "The issues say {}, the list {}.".format(*sides)
        else:
            continue
        found.append(Finding(repo, int(number), code, f"{name}: {message}", wait, name, url))
    if len(published) < _SHORT_LIST * len(ours):
        message = f"The list has {len(published):,} of {len(ours):,} tests; CI runs the rest."
        found.append(Finding(repo, None, "list_short", message, "Run its generator again.", "", ""))
    return ranked(found)
