"""A label names the same owner whatever kind of space it has, and wherever it comes from."""

import json
from pathlib import Path

import pytest

from tests.sources.test_saved import GH, run_import

SPELLINGS = ["module:\xa0nn", "module:\u202fnn", "\xa0module: \xa0nn\u200b"]


def owners(cli):
    [row] = cli("list", "--status", "all", "--owner", "nn", "--format", "json").json
    return row["owners"]


@pytest.mark.parametrize("label", SPELLINGS)
def test_a_label_in_saved_json(cli, label):
    saved = json.dumps([GH[0] | {"labels": [{"name": label}]}])
    run_import(cli, saved)
    assert owners(cli) == ["module: nn"]
    assert "1 already known" in run_import(cli, saved).err


@pytest.mark.parametrize("cell", ["triaged,\xa0module:\xa0nn", str(["triaged", "module:\xa0nn"])])
def test_a_label_in_a_table(cli, cell):
    header = "number,title,state,created,labels\n"
    run_import(cli, f'{header}1,DISABLED test_a (m.TestA),open,2026-03-02,"{cell}"\n')
    assert owners(cli) == ["module: nn"]


@pytest.mark.parametrize("has_token", [True, False], ids=["GraphQL", "REST"])
def test_a_label_from_github(cli, github, monkeypatch, has_token):
    if not has_token:
        monkeypatch.delenv("GITHUB_TOKEN")
    github.disable("test_a", labels=["module:\xa0nn"])
    assert cli("sync").code == 0
    assert owners(cli) == ["module: nn"]


def test_a_label_that_an_earlier_version_stored(cli, tracker, github):
    github.disable("test_a")
    tracker.sync()
    with tracker.runtime.db.write() as connection:
        connection.exec_driver_sql("UPDATE issues SET labels = ?", (json.dumps(SPELLINGS),))
        connection.exec_driver_sql("UPDATE repositories SET parser_version = 3")
    assert owners(cli) == ["module: nn"]


def test_a_prefix_in_the_settings(cli):
    settings = '[repo."pytorch/pytorch"]\nowner_labels = ["team:\xa0"]'
    Path("tracker.toml").write_text(settings, encoding="utf-8")
    run_import(cli, json.dumps([GH[0] | {"labels": ["team: nn"]}]))
    assert owners(cli) == ["team: nn"]
