import base64
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pytest_flaky_tracker._listing import parse
from pytest_flaky_tracker._matching import Quarantine


@pytest.fixture
def failing(project):
    project.write(test_seed="def test_a(): assert False\ndef test_b(): pass")
    project.quarantine("test_seed.py::test_a")
    return project


@pytest.fixture
def server(failing):
    """Serves the list at /list, and each way to fail at a path of its own."""
    stopping = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.logins.append(self.headers.get("Authorization"))
            path = self.path.partition("?")[0]
            self.send_response(503 if path == "/refused" else 200)
            self.end_headers()
            with suppress(OSError):
                while path == "/trickling" and not stopping.wait(0.2):
                    self.wfile.write(b" ")
                while path == "/endless" and not stopping.is_set():
                    self.wfile.write(b" " * 2**16)
                self.wfile.write(failing.list_file.read_bytes())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.logins = []
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        stopping.set()
        server.shutdown()


def check_fails_closed(result, cause):
    result.assert_outcomes(failed=1, passed=1)
    (warning,) = [line for line in result.outlines if line.startswith("Warning")]
    assert cause in warning
    assert "hush" not in result.stdout.str() + result.stderr.str()


def test_the_list_is_fetched_once_for_all_workers(failing, server):
    result = failing.run("-n2", source=f"http://ci:hush@{server.host}/list")
    assert result.ret == 0
    assert server.logins == [f"Basic {base64.b64encode(b'ci:hush').decode()}"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("refused", "status 503"),
        ("trickling", "did not arrive"),
        ("endless", "over 10 MB"),
        ("with space", "malformed"),
    ],
)
def test_a_bad_reply_fails_closed(failing, server, path, cause):
    result = failing.run("-W", "error", source=f"http://ci:hush@{server.host}/{path}?token=hush")
    check_fails_closed(result, cause)


def test_with_no_server_there_is_one_warning_under_xdist_too(failing):
    result = failing.run("-n2", "--quarantine-mode=only", source="http://127.0.0.1:9/list")
    check_fails_closed(result, "cannot be reached")
    assert failing.suite().find("properties/property[@name='platform']") is not None


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "<html>Sign in</html>", "not JSON"),
        (lambda text: text[:-3], "cut short"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: "[]", "'version' is missing"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade the plugin"),
        (lambda text: text.replace('"platforms": []', '"platforms": [[]]'), "'platforms'"),
    ],
    ids=["page", "cut", "deep", "array", "newer", "entry"],
)
def test_a_malformed_list_fails_closed(failing, damage, cause):
    failing.list_file.write_text(damage(failing.list_file.read_text()))
    check_fails_closed(failing.run(), cause)


def test_a_missing_file_fails_closed(failing):
    check_fails_closed(failing.run(source="other.json"), "No such file")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_windows_saves_it_is_read(failing, encoding):
    data = failing.list_file.read_text().encode(encoding)
    assert [str(entry) for entry in parse(data).entries] == ["test_seed.py::test_a"]


def test_with_no_list_the_plugin_does_nothing(failing):
    result = failing.run("--quarantine-mode=only", source=None)
    result.assert_outcomes(failed=1, passed=1)
    assert "quarantine" not in result.stdout.str()
    assert failing.suite().find("properties") is None


def test_a_flag_outranks_a_variable_which_outranks_the_ini_file(failing, monkeypatch):
    failing.pytester.makeini("[pytest]\nquarantine_list = quarantine.json\nquarantine_mode = skip")
    monkeypatch.chdir(failing.pytester.mkdir("elsewhere"))

    def outcomes(*arguments):
        return failing.run("..", *arguments, source=None).parseoutcomes()

    assert outcomes() == {"passed": 1, "skipped": 1}
    monkeypatch.setenv("PYTEST_QUARANTINE_MODE", "observe")
    assert outcomes() == {"passed": 1, "quarantined": 1}
    assert outcomes("--quarantine-mode=only") == {"deselected": 1, "quarantined": 1}
    assert outcomes("--quarantine-list=") == {"passed": 1, "failed": 1}


@pytest.mark.parametrize("option", ["--quarantine-mode=hide", "--quarantine-runs=0"])
def test_a_wrong_option_is_a_usage_error(failing, option):
    result = failing.run(option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["ERROR: The quarantine *"])


@pytest.mark.parametrize(
    ("description", "counts_again"),
    [
        ("Fixes #1", True),
        ("resolved: #7, closes #1.", True),
        ("fix Made-Up/garden#1", True),
        ("Closes https://github.example/made-up/garden/issues/1", True),
        ("Fixes #12", False),
        ("See #1", False),
        ("Prefixes #1", False),
        ("Fixes other/garden#1", False),
        ("Fixes https://github.example/other/garden/issues/1", False),
    ],
)
def test_a_description_is_read_as_github_reads_it(failing, description, counts_again):
    listing = parse(failing.list_file.read_bytes())
    quarantine = Quarantine(listing, platforms=["linux"], fixes=description)
    assert (quarantine.active_entries("test_seed.py::test_a") == []) == counts_again


def test_a_field_that_a_later_tracker_adds_is_passed_over(failing):
    document = json.loads(failing.list_file.read_text())
    document["tests"][0]["since"] = "2026-01-01"
    assert len(parse(json.dumps(document | {"note": ""}).encode()).entries) == 1
