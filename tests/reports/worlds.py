"""Random lives of issues, for the property tests."""

from hypothesis import strategies as st

from tests.fakes.github import REPO
from tests.fakes.issues import day
from tracker.filters import Filter
from tracker.records import Citation, DatedSkip
from tracker.store import repos, skips

END = day(6)
TITLES = [
    "DISABLED test_a (__main__.TestA)",
    "DISABLED test_a (other.TestA)",
    "DISABLED test_a_cuda_int8 (__main__.TestACUDA)",
    "DISABLED test_b (__main__.TestA)",
    "DISABLED test_a(__main__.TestA)",
    "DISABLED MULTIPLE tests",
    "UNSTABLE pull / linux-rocm / test (a, 1, 2)",
    "DISABLED pull / linux-rocm / test (a)",
    "UNSTABLE test_a (__main__.TestA)",
    "Something else",
]
BODIES = [
    "",
    "Platforms: linux",
    "Platforms: mac",
    "Platforms: dynamo",
    "Platforms: rocm, win",
    "disable the following tests:\n```\ntest_a (m.TestA): rocm\ntest_b (m.TestA)\n```",
]
LABELS = [[], ["module: nn"], ["module: fx"]]
TOGGLE = ("toggled", {})  # closes an open issue, and reopens a closed one

happenings = st.one_of(
    st.just(TOGGLE),
    st.just(("toggled", {"pull": 5})),
    st.sampled_from([("edited", {"body": body}) for body in BODIES]),
    st.sampled_from([("renamed", {"title": title}) for title in TITLES]),
    st.sampled_from([("labeled", {"labels": labels}) for labels in LABELS]),
)
# In minutes. A reopen within 60 undoes the close.
pauses = st.sampled_from([0, 20, 59, 60, 61, 200, 900])
lives = st.tuples(
    st.sampled_from(TITLES),
    st.sampled_from(BODIES),
    pauses,
    st.lists(st.tuples(pauses, happenings), max_size=7),
)
worlds = st.lists(lives, min_size=1, max_size=4)
instants = st.integers(0, 2400).map(lambda minutes: day(0, minutes=minutes))
# An issue's number, the instants at which its skip comes and goes, and whether it has a condition.
skip_lives = st.lists(
    st.tuples(
        st.integers(1, 4), st.lists(instants, min_size=1, max_size=2).map(sorted), st.booleans()
    ),
    max_size=3,
)
filters = st.sampled_from(
    [
        {},
        {"platforms": ("rocm",)},
        {"platforms": ("inductor",)},
        {"platforms": ("mac", "rocm")},
        {"platforms": ("rocm",), "named_only": True},
        {"platforms": ("linux",), "only": True},
        {"platforms": ("mac", "rocm", "windows"), "only": True},
        {"everywhere": True},
        {"owners": ("nn",)},
        {"owners": ("none",), "platforms": ("mac",)},
        {"labels": ("module: fx",)},
        {"assignees": ("login-a",)},
        {"suites": ("TestA",), "assignees": ("none",)},
        {"search": "test_a"},
    ]
).map(lambda fields: Filter(**fields))


def add_skips(tracker, lives):
    history = []
    for line, (issue, (start, *end), conditional) in enumerate(lives):
        citation = Citation(issue, "t.py", line, "test_a", conditional=conditional)
        history.append(
            DatedSkip(citation=citation, start=start, end=min(end, default=None), added_in="c")
        )
    repo = tracker.repo()
    with tracker.db.write() as connection:
        skips.record_history(connection, repo, history, END)


def begin(tracker, github, world):
    """Start from an empty database, with GitHub serving these lives."""
    github.reset()
    forget(tracker)
    for title, body, minutes, life in world:
        issue = github.add(title, body, at=day(0, minutes=minutes))
        if issue.number % 2:
            issue.assignees = ("login-a",)
        is_closed = False
        for pause, (kind, details) in life:
            minutes += pause
            if kind == "toggled":
                kind = "reopened" if is_closed else "closed"
                is_closed = not is_closed
            issue.then(kind, day(0, minutes=minutes), **details)


def forget(tracker):
    with tracker.db.write() as connection:
        repos.remove(connection, REPO)
