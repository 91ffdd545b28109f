"""The model of relapse risk, given its counts."""

import pytest

from tracker.history.risk import Risk, RiskModel, Sample, Situation

FIRST = Situation(episode=1, is_long=False)
LONG_FIRST = Situation(episode=1, is_long=True)
SECOND = Situation(episode=2, is_long=False)
LONG_SECOND = Situation(episode=2, is_long=True)
LATER = Situation(episode=3, is_long=False)

MODEL = RiskModel(
    {
        FIRST: Sample(reenables=3000, relapses=700),
        LONG_FIRST: Sample(reenables=1000, relapses=100),
        SECOND: Sample(reenables=995, relapses=500),
        LONG_SECOND: Sample(reenables=5, relapses=0),
    }
)


def test_thirty_reenables_are_the_least_to_learn_from():
    too_few = RiskModel({FIRST: Sample(reenables=29, relapses=6)})
    enough = RiskModel({FIRST: Sample(reenables=30, relapses=6)})

    assert RiskModel({}).risk(FIRST) is None
    assert too_few.risk(FIRST) is None
    assert enough.risk(FIRST).chance == 0.2


def test_a_young_episode_is_compared_with_those_of_any_length():
    sentence = (
        "Of 4,000 re-enables of tests disabled for the 1st time, "
        "20% were disabled again within 30 days."
    )

    assert MODEL.risk(FIRST) == Risk(0.2, sentence)


def test_a_long_episode_is_compared_with_long_ones():
    risk = MODEL.risk(LONG_FIRST)

    assert risk.chance == 0.1
    assert "1,000 re-enables of tests disabled for the 1st time and for 30 days" in risk.explanation


def test_a_thin_group_leans_on_the_wider_rate_and_says_so():
    risk = MODEL.risk(LONG_SECOND)

    assert risk.chance == pytest.approx(0.25, abs=0.002)
    assert risk.explanation == (
        "Of 5 re-enables of tests disabled for the 2nd time and for 30 days or more, "
        "0% were disabled again within 30 days; "
        "blended with the wider rate of 50%, that gives 25%."
    )


def test_an_empty_group_takes_the_wider_rate():
    sentence = "Of 5,000 re-enables in this repository, 26% were disabled again within 30 days."

    assert MODEL.risk(LATER) == Risk(0.26, sentence)
