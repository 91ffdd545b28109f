"""The demo's made-up results."""

import os
import shutil

import pytest

from tracker.history.verdicts import Verdict
from tracker.settings import demo_settings
from tracker.sources.sample.words import SITE
from tracker.store.opening import open_database
from tracker.store.result_tables import runs


@pytest.mark.usefixtures("filled_demo")
def test_the_demo_has_every_verdict_and_fills_every_list_of_triage(cli):
    triage = cli("--demo", "triage", "--format", "json").json
    rows = cli("--demo", "list", "--status", "all", "--format", "json").json

    for name in ("ready", "narrow", "not_run", "causes", "candidates"):
        assert triage[name], name
    assert {row["verdict"] for row in rows if row["kind"] == "test"} >= set(Verdict)
    assert {row["verdict"] for row in rows if row["status"] == "unstable"} == set(Verdict)
    assert any("emove the skip at" in row["action"] for row in triage["ready"])
    assert any(row["url"].startswith(f"{SITE}/actions/runs/") for row in triage["not_run"])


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
