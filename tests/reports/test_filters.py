"""`--assignee` and `--only` keep the same targets in every report."""

import pytest

from tests.fakes.issues import day
from tracker.filters import Filter
from tracker.subscription import Subscription
from tracker.times import iso

JSON = ("--format", "json")


@pytest.fixture
def issues(tracker, github):
    github.disable("test_rocm", "rocm", assignees=("Login-A",))
    github.disable("test_both", "rocm, xpu", assignees=("login-ab", "login-b"))
    github.disable("test_linux", "linux")
    github.disable("test_everywhere", "")
    github.disable("test_two_issues", "rocm")
    github.disable("test_two_issues", "mac")
    github.disable("test_again", "mac", assignees=("login-a",)).close(day(5))
    github.disable("test_again", "rocm", at=day(20))
    github.add("UNSTABLE trunk / linux-jammy-rocm-py3 / test (default)")
    github.add("UNSTABLE inductor-rocm / linux-jammy-rocm-py3 / test (inductor)")
    tracker.sync()


@pytest.mark.usefixtures("both_databases", "issues")
def test_each_report_keeps_the_same_tests(cli):
    cases = {
        "--assignee @login-a": "rocm",
        "--assignee login-b,LOGIN-A": "both rocm",
        "--owner module:\u00a0nn --assignee login-b": "both",
        "--assignee none": "again everywhere linux two_issues",
        "--assignee none,login-b": "again both everywhere linux two_issues",
        "--platform rocm --only": "again rocm",
        "--platform rocm,xpu --only": "again both rocm",
        "--platform rocm --only --assignee none": "again",
    }
    for text, names in cases.items():
        options = [*text.split(" "), "--kind", "test", *JSON]
        expected = [f"test_{name}" for name in names.split()]

        assert sorted(row["name"] for row in cli("list", *options).json) == expected
        assert cli("trend", *options).json[-1]["count"] == len(expected)
        assert cli("stats", *options).json["open_age"]["count"] == len(expected)
        changes = cli("compare", iso(day(-1)), *options).json
        assert sorted(row["name"] for row in changes if row["change"] == "disabled") == expected


@pytest.mark.usefixtures("issues")
def test_a_rocm_job_is_on_rocm_alone(cli):
    assert len(cli("list", "--kind", "job", "--platform", "rocm", "--only", *JSON).json) == 2
    assert cli("list", "--kind", "job", "--platform", "linux", "--only", *JSON).json == []


@pytest.mark.usefixtures("issues")
def test_mistakes_are_named(cli):
    assert cli("list", "--only").code == 2
    assert "Did you mean login-b" in cli("list", "--assignee", "logn-b").err


def test_a_subscriptions_filter_survives_its_link():
    filters = Subscription(name="a", platforms="rocm", only=True, assignees="none").filters

    assert filters.only
    assert filters.wants_unassigned
    assert Filter.read(filters.parameters()) == filters
