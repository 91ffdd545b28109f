import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from sqlalchemy import event

from tests.browser import serving
from tests.fakes.issues import day
from tests.support import eventually
from tracker.conventions.lists import LIST_NAMES
from tracker.store import repos
from tracker.times import iso

LIST_ROUTES = ("/api/quarantine.json", "/api/lists/disabled-tests-condensed.json")


@contextmanager
def tables_read_by(dashboard):
    """Collects the table that each of the server's queries reads."""
    tables = []

    def record(connection, cursor, statement, *_):
        tables.extend(re.findall(r"FROM (\w+)", statement))

    event.listen(dashboard.site.db.engine, "before_cursor_execute", record)
    yield tables
    event.remove(dashboard.site.db.engine, "before_cursor_execute", record)


def set_on_repo(tracker, **values):
    repo = tracker.repo()
    with tracker.db.write() as connection:
        repos.update(connection, repo, **values)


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


@pytest.mark.slow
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


def saved_issue(name):
    Path("saved.csv").write_text(
        f"number,title,state,created\n7,DISABLED {name} (__main__.TestA),open,2026-03-02\n"
    )
    return "saved.csv"


@pytest.mark.usefixtures("both_databases")
@pytest.mark.parametrize("route", LIST_ROUTES)
def test_a_list_is_built_once_and_the_next_poll_shows_at_once(tracker, github, dashboard, route):
    github.disable("test_a")
    github.disable("test_b", at=day(102))
    tracker.sync()
    first = dashboard.api.get(route)

    with tables_read_by(dashboard) as tables:
        again = dashboard.api.get(route)
    assert (again.text, again.headers) == (first.text, first.headers)
    assert tables == ["repositories"]

    tracker.sync(day(103))
    assert "test_b" in dashboard.api.get(route).text
    assert "test_b" not in dashboard.api.get(route, params={"at": iso(day(101))}).text


@pytest.mark.parametrize("route", LIST_ROUTES)
@pytest.mark.parametrize("flag", ["has_unlisted_issues", "has_new_prefixes"])
def test_a_cached_list_is_refused_while_it_could_be_short(tracker, github, dashboard, route, flag):
    github.disable("test_a")
    tracker.sync()
    assert dashboard.api.get(route).status_code == 200

    set_on_repo(tracker, **{flag: True})
    for _ in range(2):
        refusal = dashboard.api.get(route)
        assert refusal.status_code == 503
        assert "could be incomplete" in refusal.json()["error"]

    set_on_repo(tracker, **{flag: False})
    assert "test_a" in dashboard.api.get(route).text


@pytest.mark.parametrize("route", LIST_ROUTES)
def test_a_scan_of_the_source_shows_in_a_cached_lists_header(
    tracker, github, cli, dashboard, route
):
    github.disable("test_a")
    tracker.sync()
    assert dashboard.api.get(route).headers["X-Source-Read"] == "false"

    Path("checkout").mkdir()
    Path("checkout/test_a.py").write_text("def test_a(): pass\n")
    assert cli("scan-source", "checkout").code == 0

    assert dashboard.api.get(route).headers["X-Source-Read"] == "true"


def test_settings_that_another_command_stores_show_at_once(
    tracker, github, cli, dashboard, monkeypatch
):
    monkeypatch.setenv("TRACKER_REPOS", "acme/kiln")
    tracker.configure()
    github.add("DISABLED test_x.py::test_a", repo="acme/kiln", author="guest", association="NONE")
    tracker.sync()
    assert dashboard.api.get("/api/quarantine.json").json()["tests"] == []

    Path("tracker.toml").write_text('[repo."acme/kiln"]\ntrusted_authors = ["guest"]\n')
    assert cli("list").code == 0

    assert len(dashboard.api.get("/api/quarantine.json").json()["tests"]) == 1


@pytest.mark.parametrize("route", LIST_ROUTES)
def test_a_repository_that_is_forgotten_and_imported_again_is_read_again(cli, dashboard, route):
    assert cli("import", saved_issue("test_mistyped")).code == 0
    assert "test_mistyped" in dashboard.api.get(route).text

    assert cli("forget", "pytorch/pytorch", "--yes").code == 0
    assert cli("import", saved_issue("test_corrected")).code == 0

    assert "test_corrected" in dashboard.api.get(route).text


def test_a_list_is_compressed_only_for_a_client_that_accepts_it(demo):
    address = f"{demo.url}/api/quarantine.json"
    plain = httpx.get(address, headers={"Accept-Encoding": "identity"})
    compressed = httpx.get(address, headers={"Accept-Encoding": "gzip"})

    assert "Content-Encoding" not in plain.headers
    assert compressed.headers["Content-Encoding"] == "gzip"
    assert compressed.headers["Vary"] == "Accept-Encoding"
    assert compressed.json() == plain.json()


def test_clients_that_ask_at_once_all_get_the_list_from_one_build(tracker, github, dashboard):
    github.disable("test_a")
    tracker.sync()
    client = dashboard.api

    with tables_read_by(dashboard) as tables, ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(client.get, ["/api/quarantine.json"] * 20))

    assert all("test_a" in reply.text for reply in replies)
    assert tables.count("spans") == 1
