from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.dashboard.test_api import set_on_repo, tables_read_by
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tracker.times import wall_clock

REPO = "pytorch/pytorch"


def scrape(dashboard):
    """Each gauge's values, by their labels in the order of the labels' names."""
    reply = dashboard.api.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    gauges = {}
    for family in text_string_to_metric_families(reply.text):
        values = {tuple(sample.labels.values()): sample.value for sample in family.samples}
        gauges[family.name.removeprefix("flaky_tracker_")] = values
    return gauges


def test_the_counts_are_those_of_the_list(demo):
    gauges = scrape(demo)
    rows = demo.api.get("/api/targets?status=all").json()

    ended = ("reenabled", "never_disabled")
    current = [row for row in rows if row["status"] not in ended]
    statuses = Counter((row["kind"], row["repo"], row["status"]) for row in current)
    verdicts = Counter((row["kind"], row["repo"], row["verdict"]) for row in rows if row["verdict"])
    assert len(statuses) > 4
    assert Counter(gauges["targets"]) == statuses
    assert Counter(gauges["verdicts"]) == verdicts
    assert gauges["data_made_up"] == {("made-up/demo",): 1, ("made-up/garden",): 1}


@pytest.mark.usefixtures("both_databases")
def test_age_budget_and_failures_show_and_the_unknown_is_left_out(tracker, github, cli, dashboard):
    github.budgets = {"graphql": (5000, 3600)}
    github.disable("test_a")
    tracker.sync()
    assert sum(scrape(dashboard)["failed_deliveries"].values()) == 0
    Path("taken").write_text("A file, where the digest's folder should be.")
    Path("tracker.toml").write_text('[[digests]]\nname = "weekly"\nfolder = "taken/digests"\n')
    assert cli("digest", "send", "weekly").code == 1

    least_age = (wall_clock() - day(100)).total_seconds()
    gauges = scrape(dashboard)
    most_age = (wall_clock() - day(100)).total_seconds()

    assert gauges["targets"]["test", REPO, "disabled"] == 1
    assert gauges["targets"]["job", REPO, "unstable"] == 0
    assert ("test", REPO, "skipped_in_source") not in gauges["targets"]
    assert gauges["verdicts"] == {}
    assert least_age <= gauges["data_age_seconds"][REPO,] <= most_age
    assert gauges["data_stale"] == {(REPO,): 1}
    assert gauges["api_budget_remaining"] == {(REPO,): tracker.repo().budget_remaining}
    assert gauges["api_budget_limit"] == {(REPO,): 5000}
    assert sum(gauges["failed_deliveries"].values()) == 1


def test_with_no_data_the_scrape_works_and_counts_nothing(dashboard):
    gauges = scrape(dashboard)
    assert gauges["targets"] == {}
    assert gauges["data_age_seconds"] == {}
    assert gauges["data_stale"] == {(REPO,): 1}


def test_a_second_scrape_reads_only_what_can_change_with_no_new_data(tracker, github, dashboard):
    github.disable("test_a")
    tracker.sync()
    first = scrape(dashboard)

    with tables_read_by(dashboard) as tables:
        second = scrape(dashboard)

    assert second["targets"] == first["targets"]
    assert tables == ["repositories", "deliveries"]


def test_the_clock_moves_the_age_and_the_staleness(tracker, github, dashboard, monkeypatch):
    github.disable("test_a")
    tracker.sync()

    for hours, stale in ((0, 0), (2, 1)):
        monkeypatch.setattr("tracker.dashboard.api.wall_clock", partial(day, 100, hours=hours))
        gauges = scrape(dashboard)
        assert gauges["data_age_seconds"] == {(REPO,): hours * 3600}
        assert gauges["data_stale"] == {(REPO,): stale}


def test_what_other_commands_write_shows_in_the_next_scrape(tracker, github, cli, dashboard):
    github.disable("test_a", at=day(90))
    github.disable("test_b", at=day(101))
    tracker.sync()
    assert scrape(dashboard)["verdicts"] == {}

    report = saved(attempts("test_a", 1, 1), at=day(99))
    assert cli("import-results", report, "--platform", "linux").code == 0
    assert scrape(dashboard)["verdicts"]["test", REPO, "flaky"] == 1

    Path("checkout").mkdir()
    Path("checkout/test_a.py").write_text("def test_a(): pass\n")
    assert cli("scan-source", "checkout").code == 0
    assert scrape(dashboard)["targets"]["test", REPO, "skipped_in_source"] == 0

    tracker.sync(day(102))
    assert scrape(dashboard)["targets"]["test", REPO, "disabled"] == 2

    set_on_repo(tracker, budget_remaining=7, budget_limit=60)
    assert scrape(dashboard)["api_budget_remaining"] == {(REPO,): 7}
