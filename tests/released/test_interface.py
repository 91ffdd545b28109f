"""What commits 3b05564 and 2d285f5 released still works. A later version may only add to it.

The long lists of names are in `interface.toml`.
"""

import inspect
import json
import re
import shlex
import socket
import tomllib
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import tracker
from tests.browser import serving
from tests.fakes.github import TOKEN
from tests.fakes.junit import attempts, suite
from tests.released import database, made_up
from tests.released.shapes import missing_fields

RELEASED = tomllib.loads(Path(__file__).with_name("interface.toml").read_text())

EVERY_KEY = """
github_api_url = "http://127.0.0.1:9"
database_url = "sqlite:///other.db"
repos = ["pytorch/pytorch"]
poll_minutes = 15
checkout = "src"
overdue_test_days = 90
overdue_job_days = 14
source_url = "file:///made-up/pytorch.git"
artifact_bucket_url = "http://127.0.0.1:9"
keep_results_days = 90
ready_passes = 150
ready_runs = 3
test_window_days = 7
job_runs = 10
job_window_days = 14
host = "127.0.0.1"
port = 8501
public_url = "https://flaky.example.org"
smtp_from = "tracker@example.org"

[repo."pytorch/pytorch"]
ci_rules = "pytorch"
disabled_prefix = "OFF"
unstable_prefix = "SHAKY"
checkout = "src"

[repo."made-up/orchard"]
ci_rules = "none"
source_url = ""
artifact_bucket_url = ""
report_artifacts = "junit-*"
trusted_authors = ["github-actions[bot]"]
owner_labels = ["team: "]
platforms = ["linux", "mac"]

[[digests]]
name = "rocm"
every = "week"
day = "mon"
at = "09:00"
timezone = "America/Los_Angeles"
repos = ["pytorch/pytorch"]
platforms = ["rocm"]
named_only = false
suites = ["TestGarden"]
owners = ["module: nn"]
when_quiet = "one_line"
email = ["rocm-ci@example.org"]
slack_webhook_env = "MADE_UP_WEBHOOK"
apprise_env = ["MADE_UP_APPRISE"]
folder = "reports"

[[digests]]
name = "daily"
every = "day"
when_quiet = "nothing"

[[digests]]
name = "weekdays"
every = "weekday"

[[digests]]
name = "monthly"
every = "month"
day = 31
"""

# A variable shows that it is read by refusing a wrong value.
WRONG_VALUES = {
    "GITHUB_TOKEN": "two words",
    "GH_TOKEN": "two words",
    "GITHUB_API_URL": "no address",
    "TRACKER_CONFIG": "absent.toml",
    "TRACKER_REPOS": "no repository",
    "TRACKER_POLL_MINUTES": "soon",
    "TRACKER_OVERDUE_TEST_DAYS": "many",
    "TRACKER_OVERDUE_JOB_DAYS": "many",
    "TRACKER_SOURCE_URL": "no address",
    "TRACKER_ARTIFACT_BUCKET_URL": "no address",
    "TRACKER_KEEP_RESULTS_DAYS": "many",
    "TRACKER_READY_PASSES": "many",
    "TRACKER_READY_RUNS": "many",
    "TRACKER_TEST_WINDOW_DAYS": "many",
    "TRACKER_JOB_RUNS": "many",
    "TRACKER_JOB_WINDOW_DAYS": "many",
    "TRACKER_PORT": "any",
    "TRACKER_PUBLIC_URL": "no address",
}

CHOICES = {
    "list --status": (
        "all disabled partly_reenabled unstable ineffective skipped_in_source reenabled "
        "never_disabled not_running"
    ),
    "list --verdict": "not_run broken flaky ready passing",
    "list --kind": "test job",
    "list --format": "table json csv",
    "trend --by": "platform suite owner",
    "digest preview --format": "markdown html json",
    "import saved.json --date-order": "dmy mdy",
}

QUERY = {
    "repo": "pytorch/pytorch",
    "kind": "test",
    "platform": "rocm",
    "named_only": "true",
    "suite": "TestGarden",
    "owner": "module: nn",
    "label": "module: nn",
    "triaged": "no",
    "assignee": "none",
    "verdict": "ready",
    "status": "disabled",
    "search": "test_reopened",
    "from": "2025-08-01",
    "to": "2025-09-20",
    "at": "2025-09-20",
}

LISTS = ("disabled-tests-condensed.json", "disabled-jobs.json", "unstable-jobs.json")

# A command that reads the settings and nothing else.
READ_SETTINGS = ("parse", "DISABLED test_x (__main__.TestY)", "--repo", "pytorch/pytorch")


@pytest.fixture
def filled(github, cli, monkeypatch):
    """A database and a checkout from which every report has rows."""
    monkeypatch.setenv("MADE_UP_WEBHOOK", "http://127.0.0.1:9/unused")
    database.install()
    made_up.add_issues(github)
    made_up.add_later_issues(github)
    assert cli("sync").code == 0
    Path("src").mkdir()
    Path("src/test_garden.py").write_text('@skip("pytorch/pytorch#8")\ndef test_skipped(): ...\n')

    def garden(name, **counts):
        return attempts(name, classname="TestGarden", **counts)

    cases = {
        "windows": [garden("test_edited", passed=50), garden("test_bindweed", passed=50)],
        "mac": [attempts("test_weed_0", classname="TestWeeds", passed=50)],
        "rocm": [garden(name, passed=1, failed=1) for name in ("test_edited", "test_fixed")]
        + [garden("test_reopened", failed=1)],
    }
    for platform, report in cases.items():
        paths = [Path(f"{platform}-{hour}.xml") for hour in (13, 14, 15)]
        for hour, path in zip((13, 14, 15), paths, strict=True):
            path.write_text(suite(*report, at=made_up.on(9, 27, hour)))
        imported = cli("import-results", *paths, "--repo=pytorch/pytorch", "--platform", platform)
        assert imported.code == 0, imported.err


def kinds_of(arguments):
    """What each argument of a usage line demands. Its name is only a label."""
    kinds = []
    for argument in arguments.split():
        kinds.append({"optional": argument.startswith("["), "repeats": "..." in argument})
    return kinds


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_takes_its_flags_and_arguments(name, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))  # in case --install-completion ever acts
    monkeypatch.setenv("COLUMNS", "200")
    command = RELEASED["commands"][name]
    options = [f"{option}=value" for option in command["options"].split()]

    # The command line is split up before the help is printed, so an unknown flag is still refused.
    # Help comes first so that no other flag acts.
    result = cli(*name.split(), "--help", *command["switches"].split(), *options)

    assert result.code == 0, result.err
    if name:
        plain_help = re.sub(r"\x1b\[[\d;]*m", "", result.out)
        offered = kinds_of(re.search(r"\[OPTIONS\](.*)", plain_help)[1])
        released = kinds_of(command["arguments"])
        assert offered[: len(released)] == released
        assert all(added["optional"] for added in offered[len(released) :])


def test_help_does_not_hide_an_unknown_flag(cli):
    assert cli("list", "--help", "--made-up").code == 2
    assert cli("list", "-h").code == 0


@pytest.mark.usefixtures("filled")
def test_options_take_their_choices(cli):
    issue = {
        "number": 200,
        "title": "DISABLED test_saved (__main__.TestGarden)",
        "state": "open",
        "created_at": "2025-09-01T09:00:00Z",
        "url": "https://github.com/made-up/imported/issues/200",
    }
    Path("saved.json").write_text(json.dumps([issue]))

    for command, choices in CHOICES.items():
        for choice in choices.split():
            result = cli(*command.split(), choice)
            assert result.code == 0, (command, choice, result.err)


def test_every_key_of_the_settings_file_is_taken(cli):
    Path("tracker.toml").write_text(EVERY_KEY)

    result = cli("parse", "SHAKY trunk / linux-oak", "--repo=pytorch/pytorch", "--format=json")

    assert result.json["action"] == "unstable"


@pytest.mark.parametrize("table", ["", '[repo."pytorch/pytorch"]', '[[digests]]\nname = "rocm"'])
def test_an_unknown_key_is_refused(table, cli):
    """Otherwise a key that had been dropped would still seem to be taken."""
    Path("tracker.toml").write_text(f"{table}\nmade_up = 1\n")

    assert cli(*READ_SETTINGS).code == 2


@pytest.mark.parametrize("variable", WRONG_VALUES)
def test_a_variable_is_read(variable, cli, monkeypatch):
    assert cli(*READ_SETTINGS).code == 0

    monkeypatch.setenv(variable, WRONG_VALUES[variable])

    assert cli(*READ_SETTINGS).code == 2


def test_the_variables_for_the_database_and_the_checkout_are_read(github, cli, monkeypatch):
    github.disable("test_a").close(github.now)
    Path("src").mkdir()
    Path("src/test_a.py").write_text('@skip("pytorch/pytorch#1")\ndef test_a(): ...\n')
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///chosen.db")
    monkeypatch.setenv("TRACKER_CHECKOUT", "src")

    assert cli("worker", "--once").code == 0

    assert Path("chosen.db").exists()
    rows = cli("list", "--status", "skipped_in_source", "--format", "json").json
    assert [row["name"] for row in rows] == ["test_a"]
    assert any(TOKEN in headers.get("Authorization", "") for _, headers, _ in github.requests)


@pytest.mark.parametrize("variable", ["TRACKER_SMTP_URL", "TRACKER_SMTP_FROM"])
def test_the_variables_for_mail_are_read(variable, github, cli, monkeypatch):
    github.disable("test_a")
    Path("tracker.toml").write_text('[[digests]]\nname = "mail"\nemail = ["ci@example.org"]\n')
    monkeypatch.setenv("TRACKER_SMTP_URL", "smtp://127.0.0.1:9")
    monkeypatch.setenv("TRACKER_SMTP_FROM", "tracker@example.org")
    # A first run only starts the subscription, so it sends nothing.
    assert cli("worker", "--once").code == 0

    monkeypatch.delenv(variable)

    assert cli("worker", "--once").code == 2


def test_the_variables_for_the_address_are_read(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setenv("TRACKER_HOST", "localhost")
        monkeypatch.setenv("TRACKER_PORT", str(port))

        result = cli("serve", "--no-jobs")

    assert f"localhost:{port}" in result.err


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize("command", RELEASED["json"])
def test_json_has_its_fields(command, cli):
    result = cli(*shlex.split(command), "--format", "json")

    # The exit status is not checked, because `doctor` reports its findings with it.
    assert missing_fields(RELEASED["json"][command], json.loads(result.out)) == []


@pytest.mark.usefixtures("filled")
def test_stats_has_its_age_bands(cli):
    bands = cli("stats", "--format", "json").json["open_age"]["bands"]

    released = {"under 7 days", "7 to 30 days", "30 to 90 days", "90 to 365 days", "over a year"}
    assert released <= bands.keys()


@pytest.mark.usefixtures("filled")
def test_csv_starts_with_its_columns(cli):
    """New columns go at the end, because scripts also pick columns by position."""
    for command, names in RELEASED["csv"].items():
        released = names.split()
        header = cli(*shlex.split(command), "--format", "csv").out.splitlines()[0]
        assert header.split(",")[: len(released)] == released, command


@pytest.mark.usefixtures("filled")
def test_the_api_has_its_routes_parameters_and_fields(cli):
    assert cli("export", "lists", "--repo", "pytorch/pytorch").code == 0

    with serving("serve", "--no-jobs") as url:
        for route, fields in RELEASED["api"].items():
            assert missing_fields(fields, httpx.get(url + route).json()) == [], route

        for key, value in QUERY.items():
            assert httpx.get(f"{url}/api/targets", params={key: value}).status_code == 200, key
        assert httpx.get(f"{url}/api/targets?platform=rocm&only=true").status_code == 200
        assert httpx.get(f"{url}/api/trend?by=platform").status_code == 200

        gauges = httpx.get(f"{url}/metrics").text
        for name in RELEASED["metrics"]["gauges"].split():
            assert f"# TYPE flaky_tracker_{name} gauge" in gauges

        for name in LISTS:
            reply = httpx.get(f"{url}/api/lists/{name}", params={"repo": "pytorch/pytorch"})
            assert reply.text == Path("lists", name).read_text()
            assert reply.headers["X-Data-As-Of"] == "2025-09-28T12:00:00Z"
            assert reply.headers["X-Data-Complete"] == "true"
            assert reply.headers["X-Source-Read"] == "true"
            assert "ETag" in reply.headers


@pytest.mark.usefixtures("filled")
def test_the_site_has_its_files(cli):
    assert cli("publish", "site", "--repo", "pytorch/pytorch").code == 0

    for name in RELEASED["site"]["files"].split():
        assert Path("site", name).is_file(), name


@pytest.mark.slow
@pytest.mark.usefixtures("filled")
def test_each_route_opens_its_page(browser):
    """Only a browser can tell, since the server answers every path with the same document."""
    with serving("serve", "--no-jobs") as url, browser.new_page() as page:
        for route, title in RELEASED["pages"].items():
            page.goto(url + route)
            expect(page).to_have_title(re.compile(f"^{title} "), timeout=60_000)


def test_python_has_its_names():
    assert {"Parsed", "Problem", "Rules", "parse"} <= set(tracker.__all__)


@pytest.mark.parametrize(
    ("name", "required", "optional"),
    [
        ("parse", ["title"], ["body", "rules"]),
        (
            "Rules",
            [],
            ["ci_rules", "disabled_prefix", "unstable_prefix", "owner_labels", "platforms"],
        ),
        ("Parsed", ["kind"], ["action", "targets", "problems", "error"]),
        ("Problem", ["code", "message", "fix"], []),
    ],
)
def test_python_takes_its_arguments(name, required, optional):
    signature = inspect.signature(getattr(tracker, name))
    arguments = {argument: argument for argument in required + optional}

    by_position = signature.bind(*arguments)
    by_keyword = signature.bind(**arguments)
    fewest = signature.bind(*required)

    assert by_position.arguments == arguments
    assert by_keyword.arguments == arguments
    assert list(fewest.arguments) == required


def test_parse_takes_an_instant():
    """CI has known the word xpu only since 2025-08-29."""
    title = "DISABLED test_x (__main__.TestY)"

    before = tracker.parse(title, "Platforms: xpu", at=made_up.on(8, 1))
    after = tracker.parse(title, "Platforms: xpu", at=made_up.on(9, 1))

    assert before.targets[0].platforms == ()
    assert after.targets[0].platforms == ("xpu",)


def test_rules_have_their_fields_and_defaults():
    rules = tracker.Rules()

    assert rules.ci_rules == "pytorch"
    assert rules.disabled_prefix == "DISABLED"
    assert rules.unstable_prefix == "UNSTABLE"


def test_a_parsed_test_has_its_fields():
    body = "Platforms: mac, cuda\nTest file path: `test_y.py`\nSample error message\n```\nBoom\n```"

    parsed = tracker.parse("DISABLED test_x (__main__.TestY)", body)

    assert isinstance(parsed, tracker.Parsed)
    assert parsed.kind == "test"
    assert parsed.action == "disabled"
    assert parsed.error == "Boom"
    (test,) = parsed.targets
    assert test.kind == "test"
    assert test.name == "test_x"
    assert test.suite == "TestY"
    assert test.module == "__main__"
    assert test.file == "test_y.py"
    assert test.platforms == ("mac",)
    assert test.effective is True
    assert test.key == "test\nTestY\ntest_x"
    (problem,) = parsed.problems
    assert isinstance(problem, tracker.Problem)
    assert problem.code == "unknown_platform"
    assert "cuda" in problem.message
    assert "Platforms:" in problem.fix


def test_a_parsed_job_has_its_fields():
    parsed = tracker.parse("UNSTABLE trunk / linux-oak / test (default)", None)

    assert parsed.kind == "job"
    assert parsed.action == "unstable"
    (job,) = parsed.targets
    assert job.kind == "job"
    assert job.name == "trunk / linux-oak / test (default)"
    assert job.workflow == "trunk"
    assert job.platform == "linux-oak"
    assert job.job == "test"
    assert job.config == "default"
    assert job.platforms == ("linux",)
    assert job.effective is True
    assert job.key == "job\ntrunk\nlinux-oak\ntest\ndefault"
