"""The headline as a badge, in the format of shields.io's endpoints."""

import json

from tracker.presentation import colours
from tracker.reports.trend import Headlines


def badge_file(numbers: Headlines, *, source_read: bool, sample: bool) -> str:
    """The text of badge.json. It is green only if every test is known to run."""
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
