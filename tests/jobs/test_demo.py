"""The demo's made-up results."""

import os
import shutil
from pathlib import Path

import pytest

from tests.site.test_publish import contents
from tracker.history.verdicts import Verdict
from tracker.settings import demo_settings
from tracker.sources.sample.words import SITE
from tracker.store.opening import open_database
from tracker.store.result_tables import runs


@pytest.mark.usefixtures("filled_demo")
def test_the_demo_has_every_verdict_and_fills_every_list_of_triage(cli):
    triage = cli("--demo", "triage", "--format", "json").json
    rows = cli("--demo", "list", "--status", "all", "--format", "json").json

    for name in ("ready", "narrow", "not_run", "causes", "candidates", "broken", "outages"):
        assert triage[name], name
    assert {row["verdict"] for row in rows if row["kind"] == "test"} >= set(Verdict)
    assert {row["verdict"] for row in rows if row["status"] == "unstable"} == set(Verdict)
    assert any("emove the skip at" in row["action"] for row in triage["ready"])
    assert any(row["url"].startswith(f"{SITE}/actions/runs/") for row in triage["not_run"])


@pytest.mark.usefixtures("filled_demo")
def test_the_project_with_suite_runs_has_a_test_for_each_story(cli):
    options = ["--repo", "made-up/garden", "--format", "json"]
    triage = cli("--demo", "triage", *options).json
    rows = cli("--demo", "list", *options).json

    assert {row["name"]: (row["verdict"], row["relapses"]) for row in rows} == {
        "test_opens_valve": ("flaky", 0),
        "test_closes_valve": ("flaky", 0),
        "test_sorts_packets": ("ready", 0),
        "test_saves_catalog": ("passing", 0),
        "test_turns": ("broken", 0),
        "test_locks": ("flaky", 1),
    }
    assert [row["reopen"] for row in triage["candidates"]] == [None, 101, None]
    assert [row["issues"] for row in triage["broken"]] == [[], [107]]
    assert [row["tests"] for row in triage["outages"]] == [24]


@pytest.mark.usefixtures("filled_demo")
def test_a_command_that_needs_one_repository_takes_the_first(cli):
    assert cli("--demo", "export", "default").code == 0
    assert cli("--demo", "export", "first", "--repo", "made-up/demo").code == 0

    assert contents(Path("default")) == contents(Path("first"))


@pytest.mark.slow
def test_a_demo_database_with_no_results_is_rebuilt(cli, demo_home):
    shutil.copytree(demo_home, os.environ["XDG_DATA_HOME"])
    before = cli("--demo", "triage", "--format", "json").json
    db = open_database(demo_settings())
    with db.write() as connection:
        deleted = connection.execute(runs.delete()).rowcount
    db.close()

    after = cli("--demo", "triage", "--format", "json").json

    assert deleted > 0
    assert after["ready"] == before["ready"]
