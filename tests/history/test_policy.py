"""Each row of the policy, on grids and spans alone."""

import pytest

from tests.history.ci import NOW, grid_of
from tracker.conventions import convention_of
from tracker.conventions.markers import Operation
from tracker.conventions.rules import Action, Rules
from tracker.history.flakes import flakes_of_a_candidate
from tracker.history.policy import Covered, Move, Policy, last_end, room_for_issues
from tracker.history.reasons import Ending, Reason
from tracker.history.spans import Span
from tracker.history.verdicts import Evidence, Thresholds, Verdict
from tracker.times import DAY

POLICY = Policy(convention_of(Rules(ci_rules="none")), Thresholds(), NOW)
OPEN, REOPEN, UPDATE, CLOSE = Operation
CLEAN = "p" * 8


def span(platform, *, issue=1, ended=None, reason=Reason.MANUAL):
    """`ended` is a number of days ago."""
    return Span(
        start=NOW - 60 * DAY,
        end=ended and NOW - ended * DAY,
        ending=ended and Ending(reason),
        issue=issue,
        platform=platform,
        action=Action.DISABLED,
        effective=True,
    )


def disable(jobs, closed=()):
    grid = grid_of(jobs)
    flakes = flakes_of_a_candidate(grid, Thresholds(), NOW, last_end(closed, NOW))
    return POLICY.disable(grid, flakes, closed, closed)


def review(spans, verdicts, jobs=None, kept=(), may_widen=True):
    evidence = [Evidence(platform=name, verdict=Verdict(word)) for name, word in verdicts.items()]
    grid = grid_of(jobs or dict.fromkeys(verdicts, CLEAN))
    return POLICY.review(spans, evidence, [Covered(grid, spans, may_widen)], kept)


@pytest.mark.parametrize(
    ("jobs", "platforms"),
    [
        ({"linux": "pfppfp", "mac": "pppppp"}, ("linux",)),
        ({"linux py3.10": "pmpppp", "mac py3.12": "ppppfp"}, ("linux", "mac")),
        ({"1": "pfppfp"}, ()),
    ],
)
def test_flakes_in_two_runs_open_an_issue_for_their_platforms(jobs, platforms):
    assert disable(jobs) == Move(OPEN, None, after=platforms)


@pytest.mark.parametrize(
    "jobs",
    [
        {"linux": "ppmp"},
        {"linux": "ppmp", "mac": "ppmp"},
        {"linux": "pfpfpfff"},
        {"linux": "pfpfpppp", "mac": "pppppfff"},
        {"linux": "pfpfppf", "mac": "ppppppf"},
    ],
    ids=["one flake", "one run", "broken", "broken elsewhere", "perhaps just broken"],
)
def test_no_issue_is_opened(jobs):
    assert disable(jobs) is None


def test_only_flakes_after_the_close_reopen_and_they_add_their_platform():
    jobs = {"linux": "pppppppp", "mac": "ppfpppfp"}

    assert disable(jobs, [span("linux", ended=7)]) == Move(REOPEN, 1, ("linux",), ("linux", "mac"))
    assert disable(jobs, [span("all", ended=7)]) == Move(REOPEN, 1, (), ())
    assert disable(jobs, [span("linux", ended=3)]) is None
    assert disable(jobs, [span("linux", ended=7, reason=Reason.NOT_PLANNED)]) is None


def test_a_ready_test_closes_all_its_issues_but_those_that_are_kept():
    spans = [span("linux"), span("all", issue=2), span("linux", issue=3)]

    assert review(spans, {"linux": "ready"}, kept=[3]) == [
        Move(CLOSE, 1, ("linux",)),
        Move(CLOSE, 2),
    ]


@pytest.mark.parametrize("other", ["flaky", "broken", "passing", "not_run"])
def test_ready_platforms_leave_the_issue(other):
    verdicts = {"linux": other, "mac": "ready"}
    both = [span("linux"), span("mac")]

    assert review(both, verdicts) == [Move(UPDATE, 1, ("linux", "mac"), ("linux",))]
    assert review([span("all")], verdicts) == [Move(UPDATE, 1, (), ("linux",))]
    assert review([span("linux"), span("mac", issue=2)], verdicts) == [Move(CLOSE, 2, ("mac",))]
    assert review(both, verdicts, kept=[1]) == []


def test_an_edit_that_would_release_no_job_is_not_made():
    verdicts = {"linux": "flaky", "mac": "ready"}
    assert review([span("mac"), span("all", issue=2)], verdicts, kept=[2]) == []

    verdicts = {"linux": "flaky", "py3.10": "flaky", "py3.12": "ready"}
    assert review([span("all")], verdicts, {"linux py3.10": "pf", "linux py3.12": "pp"}) == []


def test_one_flake_on_another_platform_widens_even_a_kept_or_ready_issue():
    jobs = {"linux": CLEAN, "mac": "pppfpppp"}
    widened = [Move(UPDATE, 1, ("linux",), ("linux", "mac"))]

    assert review([span("linux")], {"linux": "passing"}, jobs) == widened
    assert review([span("linux")], {"linux": "ready"}, jobs, kept=[1]) == widened
    assert review([span("linux")], {"linux": "ready"}, jobs) == [
        Move(UPDATE, 1, ("linux",), ("mac",))
    ]
    assert review([span("linux"), span("mac", ended=6)], {"linux": "passing"}, jobs) == widened


def test_an_issue_is_not_widened():
    linux, passing = [span("linux")], {"linux": "passing"}
    flaked = {"linux": CLEAN, "mac": "pppfpppp"}

    assert review([*linux, span("mac", ended=2)], passing, flaked) == []
    assert review(linux, passing, flaked, may_widen=False) == []
    assert review(linux, passing, {"linux": CLEAN, "mac": "pfpppfff"}) == []


@pytest.mark.parametrize(("own", "room"), [(0, 10), (93, 7), (100, 0), (120, 0)])
def test_the_limits(own, room):
    assert room_for_issues(own) == room
