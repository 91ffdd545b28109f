"""One colour for each status and platform, from Okabe and Ito's colour-blind-safe set."""

BLUE, SKY, GREEN = "#0072B2", "#56B4E9", "#009E73"
ORANGE, VERMILION, PINK = "#E69F00", "#D55E00", "#CC79A7"
GREY, OLIVE, VIOLET = "#8b929c", "#999933", "#8a6fd1"  # added, since there are nine platforms

SERIES = [BLUE, VERMILION, GREEN, SKY, PINK, ORANGE, VIOLET, GREY, OLIVE]

_PLATFORMS = ("linux", "rocm", "mac", "windows", "xpu", "inductor", "dynamo", "slow", "asan")
_COLOURS = dict(zip(_PLATFORMS, SERIES, strict=True)) | {
    # Statuses, and the moves and outcomes that lead to them
    "disabled": VERMILION,
    "new": VERMILION,
    "widened": VERMILION,
    "again": ORANGE,
    "partly_reenabled": ORANGE,
    "narrowed": ORANGE,
    "unstable": PINK,
    "reenabled": GREEN,
    "skipped_in_source": VIOLET,
    "renamed": OLIVE,
    # Reasons for a re-enable
    "fix": GREEN,
    "passed_reruns": SKY,
    "manual": BLUE,
    "edited": ORANGE,
    "duplicate": PINK,
    "not_planned": VERMILION,
}


def colour(name: str) -> str:
    return _COLOURS.get(name, GREY)
