"""One colour for each status and platform, from Okabe and Ito's colour-blind-safe set."""

from itertools import cycle

from tracker.conventions.platforms import KNOWN

BLUE = "#0072B2"
SKY = "#56B4E9"
GREEN = "#009E73"
ORANGE = "#E69F00"
VERMILION = "#D55E00"
PINK = "#CC79A7"
# That set is too small to give every platform its own colour, so these three are added.
GREY = "#8b929c"
OLIVE = "#999933"
VIOLET = "#8a6fd1"

# For groups that have no colour of their own, such as owners, in the order of use.
SERIES = [BLUE, VERMILION, GREEN, SKY, PINK, ORANGE, VIOLET, GREY, OLIVE]

_PLATFORMS = dict(zip(KNOWN, cycle(SERIES)))

# Statuses, and the changes that lead to them.
_STATUSES = {
    "disabled": VERMILION,
    "new": VERMILION,
    "widened": VERMILION,
    "again": ORANGE,
    "partly_reenabled": ORANGE,
    "narrowed": ORANGE,
    "unstable": PINK,
    "reenabled": GREEN,
    "skipped_in_source": VIOLET,
    "skip_added": VIOLET,
    "skip_removed": GREEN,
    "renamed": OLIVE,
    "came_in": VERMILION,
    "went_out": GREEN,
}

_REASONS = {
    "fix": GREEN,
    "passed_reruns": SKY,
    "manual": BLUE,
    "edited": ORANGE,
    "duplicate": PINK,
    "not_planned": VERMILION,
}

_VERDICTS = {
    "broken": VERMILION,
    "flaky": ORANGE,
    "not_run": GREY,
    "passing": SKY,
    "ready": GREEN,
}

_COLOURS = _PLATFORMS | _STATUSES | _REASONS | _VERDICTS


def colour(name: str) -> str:
    """The colour of a platform, status, change, reason or verdict. Any other is grey."""
    return _COLOURS.get(name, GREY)


def translucent(solid: str, opacity: float) -> str:
    """A colour that lets the background through, so that it suits a light or a dark page."""
    red, green, blue = bytes.fromhex(solid.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity:.2f})"


def heat(share: float) -> str:
    """The shade of a heat map's cell, by its count as a share of the largest."""
    faintest = 0.1
    strongest = 0.85  # any stronger, and the cell's number would be hard to read
    return translucent(colour("disabled"), faintest + share * (strongest - faintest))
