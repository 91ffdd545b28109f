import threading
from pathlib import Path

import httpx
import pytest

from tests.browser import serving
from tests.fakes.issues import day
from tests.support import eventually
from tracker.conventions.lists import LIST_NAMES


@pytest.mark.usefixtures("imported")
def test_after_an_import_the_lists_are_those_of_export(cli, dashboard):
    assert cli("export", "lists").code == 0
    replies = {name: dashboard.api.get(f"/api/lists/{name}.json") for name in LIST_NAMES}

    assert list(replies["disabled-tests-condensed"].json()) == ["test_a (__main__.TestA)"]
    for name, reply in replies.items():
        assert reply.status_code == 200
        assert reply.text == Path(f"lists/{name}.json").read_text()
        assert reply.headers["X-Data-Complete"] == "false"


def test_the_lists_wait_for_the_first_sync_as_export_does(github, cli):
    for number in range(150):
        github.disable(f"test_{number}")
    half_done = threading.Event()
    go_on = threading.Event()

    def hold_the_second_page(body):
        if "query Scan" in body["query"] and body["variables"]["after"]:
            half_done.set()
            go_on.wait(25)

    github.on_request = hold_the_second_page
    with serving("serve") as url:
        address = f"{url}/api/lists/disabled-tests-condensed.json"
        assert half_done.wait(60)
        refusal = httpx.get(address)
        assert refusal.status_code == 503
        assert "has not finished" in refusal.json()["error"]
        assert "has not finished" in cli("export", "lists").err

        go_on.set()
        eventually(lambda: httpx.get(f"{url}/api/status").json()["ok"])
        reply = httpx.get(address)
        assert len(reply.json()) == 150
        assert reply.headers["X-Data-Complete"] == "true"


@pytest.mark.slow
def test_with_no_network_the_monitor_fails_and_there_are_no_lists():
    with serving("serve") as url:
        assert httpx.get(f"{url}/api/status").status_code == 503
        assert httpx.get(f"{url}/api/lists/disabled-jobs.json").status_code == 503


def test_stale_data_fails_the_monitor_and_is_still_served(tracker, github, dashboard):
    github.disable("test_a")
    tracker.sync()
    status = dashboard.api.get("/api/status")
    targets = dashboard.api.get("/api/targets")
    assert status.status_code == 503
    assert status.json()["repos"][0]["stale"]
    assert [row["name"] for row in targets.json()] == ["test_a"]


def test_serve_polls_again_on_its_interval(github, cli, monkeypatch):
    monkeypatch.setenv("TRACKER_POLL_MINUTES", "0.02")
    github.disable("test_a", "mac").close(day(100, hours=1))
    with serving("serve") as url:

        def targets(**query):
            return httpx.get(f"{url}/api/targets", params=query).json()

        eventually(lambda: httpx.get(f"{url}/api/status").is_success)
        assert [row["name"] for row in targets()] == ["test_a"]
        assert targets() == cli("list", "--format", "json").json

        github.now = day(100, hours=2)
        eventually(lambda: targets() == [])
        assert [row["name"] for row in targets(at="2026-04-01", platform="macos")] == ["test_a"]


def test_a_wrong_request_is_refused(tracker, github, dashboard):
    github.disable("test_a")
    tracker.sync()
    for query in (
        "at=soon",
        "platform=cuda",
        "status=off",
        "plaform=mac",
        "repo=a/b",
        "by=suite",
    ):
        reply = dashboard.api.get(f"/api/targets?{query}")
        assert reply.status_code == 400, query
        assert list(reply.json()) == ["error"]
    assert dashboard.api.get("/api/lists/other.json").status_code == 404

    backwards = "from=2026-05-02&to=2026-05-01"
    for path in ("trend?by=colour", f"trend?{backwards}", f"stats?{backwards}"):
        assert dashboard.api.get(f"/api/{path}").status_code == 400, path
    # These are of one instant, so `from` plays no part in them.
    for path in ("targets", "triage", "lists/unstable-jobs.json"):
        assert dashboard.api.get(f"/api/{path}?{backwards}").status_code == 200, path


def test_streamlit_answers_no_request_that_is_meant_for_the_api(dashboard):
    assert httpx.post(f"{dashboard.url}/api/targets").status_code == 405
    for path in ("api", "api/", "api/statu", "api/status/", "api/lists/", "api/a/b.json"):
        reply = httpx.get(f"{dashboard.url}/{path}")
        assert reply.status_code == 404, path
        assert "/api/status" in reply.json()["error"]


def test_trend_and_stats_are_those_of_the_commands(tracker, github, cli, dashboard):
    github.disable("test_a", "mac", at=day(90)).close(day(95))
    github.disable("test_b", "rocm", at=day(92))
    tracker.sync()
    trend = dashboard.api.get("/api/trend?by=platform&platform=rocm&from=2026-06-08")
    stats = dashboard.api.get("/api/stats?platform=mac")

    options = ["--by", "platform", "--platform", "rocm", "--since", "2026-06-08"]
    assert [point["count"] for point in trend.json()] == [1, 1, 1, 1]  # 3 midnights, and now
    assert trend.json() == cli("trend", *options, "--format", "json").json
    assert trend.headers["X-Source-Read"] == "false"
    assert stats.json()["ends"]["reenabled"] == 1
    assert stats.json() == cli("stats", "--platform", "mac", "--format", "json").json


def test_a_caller_that_has_the_answer_gets_304_until_it_changes(tracker, github, dashboard):
    github.disable("test_a")
    github.disable("test_b", at=day(102))
    tracker.sync()

    def ask(url, tag):
        return dashboard.api.get(url, headers={"If-None-Match": tag})

    for route in ("targets", "triage", "trend", "stats", "lists/disabled-tests-condensed.json"):
        address = f"/api/{route}"
        tag = dashboard.api.get(address).headers["ETag"]
        reply = ask(address, tag)
        assert reply.status_code == 304, route
        assert reply.content == b""
        assert reply.headers["ETag"] == tag
    assert ask(address, f'"other", W/{tag}').status_code == 304
    assert ask(address, '"other"').status_code == 200

    tracker.sync(day(101))
    reply = ask(address, tag)
    assert reply.status_code == 304
    assert reply.headers["X-Data-As-Of"] == "2026-06-11T09:00:00Z"

    tracker.sync(day(103))
    assert len(ask(address, tag).json()) == 2
