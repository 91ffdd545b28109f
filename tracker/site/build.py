"""Every file of the site, made in memory."""

import json
from dataclasses import replace
from datetime import datetime

from tracker.filters import Filter
from tracker.presentation import colours
from tracker.reports.export import public_list_files
from tracker.reports.quarantine import quarantine_file
from tracker.reports.reader import Reader
from tracker.reports.trend import Headlines
from tracker.settings import Settings
from tracker.site.digests import public_digests
from tracker.site.front_page import front_page
from tracker.site.render import render


def site_files(
    reader: Reader, filters: Filter, settings: Settings, *, made_at: datetime
) -> dict[str, bytes]:
    """Each file's content by its path. A page comes after all the files that it links to.

    Raises NoDataError if a list could be incomplete.
    """
    repo = reader.repo(filters)
    filters = replace(filters, repos=(repo.name,))

    texts = {"quarantine.json": quarantine_file(reader, filters, public=True)}
    lists = public_list_files(reader, filters)
    for name, text in lists.items():
        texts[f"lists/{name}"] = text

    page = front_page(reader, filters, settings, made_at=made_at)
    texts["badge.json"] = _badge_file(
        page.numbers, source_read=reader.knows_skips(filters), sample=repo.sample
    )

    digests = public_digests(reader, repo)
    for digest in digests:
        texts[f"digests/{digest.file}"] = render("digest.html", repo=repo.name, digest=digest)
    texts["digests/index.html"] = render("digests.html", repo=repo.name, digests=digests)

    texts["index.html"] = render(
        "index.html", repo=repo.name, page=page, lists=list(lists), digests=digests
    )
    return {path: text.encode() for path, text in texts.items()}


def _badge_file(numbers: Headlines, *, source_read: bool, sample: bool) -> str:
    """badge.json, for a shields.io endpoint. It is green only if every test is known to run."""
    count = numbers.not_running.value
    if source_read:
        message = str(count)
    elif count:
        message = f"at least {count}"
    else:
        message = "0 by issue"

    if count:
        colour = colours.BLUE
    elif source_read:
        colour = colours.GREEN
    else:
        colour = colours.GREY

    badge = {
        "schemaVersion": 1,
        "label": "made-up tests not running" if sample else "tests not running",
        "message": message,
        "color": colour.removeprefix("#"),
    }
    return json.dumps(badge, indent=2) + "\n"
