"""What a digest says, and what it leaves out."""

import re
import shlex
from pathlib import Path

import pytest

from tests.digest.test_digests import message, readable_forms
from tests.digest.test_skips import collect, skip
from tests.digest.test_verdicts import ran
from tests.fakes.issues import day
from tracker.filters import Filter

SINCE = ["--from", day(93).isoformat()]


def headings(digest):
    """The count of each section, by its title."""
    return dict(re.findall(r"^([A-Z][^:\n]+): (\d+)$", digest.text, flags=re.MULTILINE))


def test_a_test_appears_once_in_its_state_at_the_end(tracker, github):
    for name in ("test_relapsed", "test_relapsed_too"):
        github.disable(name).close(day(94)).reopen(day(95))
    github.disable("test_fixed_twice").close(day(94)).reopen(day(95)).close(day(96))
    github.disable("test_brief", at=day(94)).close(day(96))
    github.disable("test_widened", "mac", at=day(94)).edit(day(95), "Platforms: mac, rocm")
    github.add("UNSTABLE pull / linux / blip", at=day(94)).close(day(96))
    tracker.sync(day(100))

    digest = message(tracker, day(93))

    assert headings(digest) == {
        "Newly disabled": "1",
        "Disabled again": "2",
        "Re-enabled": "1",
        "Disabled, then re-enabled": "1",
        "Jobs that changed": "1",
    }
    assert digest.subject.endswith(
        "1 new, 2 disabled again, 1 re-enabled, 1 disabled and then re-enabled"
    )
    assert len(digest.facts["reenabled"]) == 5  # the JSON has every change
    for form in readable_forms(digest):
        names = re.findall(r"test_\w+|blip", form)
        assert len(names) == len(set(names)) == 6
        assert names[-1] == "blip"


def test_the_only_advice_is_that_of_triage(tracker, github, cli):
    github.disable("test_a", at=day(1))  # overdue since day 91, and ready
    tracker.sync(day(100))
    ran(tracker, 97, 98, 99)

    digest = message(tracker, day(85))

    today = cli("triage", "--format", "json").json["today"]
    assert digest.facts["today"] == today
    assert [finding["code"] for finding in digest.facts["findings"]] == ["overdue_test"]
    for form in readable_forms(digest):
        assert form.index(today[0]["title"]) < form.index("Became ready")
        assert "delete" not in form


def test_a_mass_close_is_one_line(tracker, github):
    for number in range(30):
        github.disable(f"test_swept_{number}", at=day(50 + number)).close(day(95, seconds=number))
    github.disable("test_fixed", at=day(50)).close(day(97))
    tracker.sync(day(100))

    digest = message(tracker, day(93))

    line = "30 tests closed within one minute on 5 June 2026"
    assert digest.subject.endswith(f"; {line}, 31 re-enabled")
    for form in readable_forms(digest):
        assert form.count(line) == 1
        assert re.findall(r"test_\w+", form) == ["test_fixed"]


def test_it_states_its_filter_even_if_it_is_quiet(tracker, github):
    github.disable("test_a", "rocm", at=day(95))
    tracker.sync(day(100))
    filters = Filter(platforms=("rocm",), only=True, owners=("nn", "fx"))

    for since in (day(93), day(99)):
        for form in readable_forms(message(tracker, since, filters)):
            assert "pytorch/pytorch (platform: rocm; only there; owner: nn or fx)" in form


class TestPreview:
    @pytest.fixture(autouse=True)
    def _issues(self, tracker, github):
        github.disable("test_a", "", at=day(50))
        github.disable("test_mac", "mac", at=day(95), labels=["module: fx"])
        github.disable("test_everywhere", "", at=day(95))
        github.disable("test_skipped", at=day(1)).close(day(5))
        github.add("UNSTABLE pull / linux / test", at=day(95))
        tracker.sync(day(100))

    @pytest.fixture
    def preview(self, cli):
        return lambda *options: cli("digest", "preview", *SINCE, *options, "--format", "json").json

    def test_it_takes_the_shared_filters(self, preview):
        Path("tracker.toml").write_text('[[digests]]\nname = "fx"\nowners = "fx"')

        def new(*options):
            return [row["name"] for row in preview(*options)["new"]]

        assert new("--everywhere") == ["test_everywhere"]
        assert new("fx", "--platform", "mac") == ["test_mac"]
        assert new("fx", "--owner", "nn") == ["test_everywhere"]

    def test_a_digest_of_jobs_counts_no_tests(self, tracker, preview):
        collect(tracker, skip(day(5), issue=4))

        facts = preview("--kind", "job")

        assert facts["subject"] == "weekly: 1 job disabled or unstable; 1 job change"
        assert facts["not_running"] == {"start": 0, "end": 0}

    def test_a_new_verdict_does_not_make_an_old_test_new(self, tracker, preview):
        ran(tracker, 97, 98, 99)

        facts = preview("--verdict", "ready")

        assert facts["subject"] == "weekly: 1 test disabled; 1 became ready"
        assert facts["totals"] == {"start": 1, "end": 1}


def test_with_no_dashboard_it_gives_the_command_for_every_row(tracker, github, cli):
    for number in range(8):
        github.disable(f"test_{number}", "mac", f"Test{number}", at=day(95))
    github.disable("test_elsewhere", "rocm", at=day(95))
    tracker.sync(day(100))

    short = cli("digest", "preview", "--platform", "mac").out
    command = re.search("Every row: `flaky-tracker (.*)`", short)[1]
    whole = cli(*shlex.split(command)).out

    assert "and 3 more" in short
    assert re.findall(r"test_\w+", whole) == [f"test_{number}" for number in range(8)]
