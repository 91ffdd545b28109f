"""What CI's reports and untrusted authors must not get into the site, text to paste or CSV."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tests.site.test_publish import SITE, all_text, contents
from tests.support import ROOT
from tracker.digest.render import standalone

KILN = "made-up/kiln"
URL = "https://ci:planted@db.example/x?key=planted"
UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]"
)


@pytest.fixture
def kiln(tracker, github, cli):
    """Opens issues in a project with no bot, and imports a report. Returns what `triage` says."""

    def build(*titles, cases=(), settings=""):
        Path("tracker.toml").write_text(f'[repo."{KILN}"]\n{settings}')
        tracker.configure(repos=[KILN])
        for title in titles:
            github.add(f"DISABLED {title}", repo=KILN, at=day(99))
        tracker.sync()
        if cases:
            report = saved(*cases, at=day(99, hours=1))
            assert cli("import-results", report, "--platform", "linux").code == 0
        assert cli("digest", "send", "weekly").code == 0
        assert cli("publish", SITE).code == 0
        return cli("triage", "--format", "json").json

    return build


def failing_alike(kiln, error, settings=""):
    """A cause of two tests, and a candidate, all with this error."""
    cases = [attempts(name, 1, 1, error=error) for name in ("test_a", "test_b", "test_new")]
    report = kiln("test_a", "test_b", cases=cases, settings=settings)
    (cause,), (candidate,) = report["causes"], report["candidates"]
    return cause, candidate


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        ("OSError: login with password=planted", "OSError"),
        ("java.io.IOException: Authorization: Bearer planted", "IOException"),
        (f"ConnectionError: {'x' * 120} https://ci:planted{'y' * 40}@host", "ConnectionError"),
        ("assert 'planted' == 'key'", "AssertionError"),
        ("planted.example.KeyError: 'a'", "KeyError"),
        ("planted: no such key", "(message not shown)"),
        ("Planted", "(message not shown)"),
        ("key_plantedError: x", "(message not shown)"),
        ("PlantedError is the password", "(message not shown)"),
    ],
)
def test_only_the_type_of_an_error_is_public(kiln, error, shown):
    cause, candidate = failing_alike(kiln, error)

    assert "planted" not in all_text().lower()
    to_paste = [cause["action"], cause["tests"], candidate]
    assert "planted" not in json.dumps(to_paste).lower()
    assert f"one error: `{shown}`" in cause["action"]
    assert f"It failed with `{shown}`" in all_text()
    assert "planted" in cause["error"].lower()


def test_published_errors_are_whole_and_mention_nobody(kiln):
    error = "OSError: `@ann` [see](/srv/data) @bob"

    cause, candidate = failing_alike(kiln, error, settings="publish_errors = true")

    assert error in contents()["index.html"]
    for text in (cause["action"], cause["tests"][0]["action"], candidate["body"]):
        assert "`OSError: '@ann' [see](/srv/data) @bob`" in text


def test_a_digests_copy_keeps_no_error_from_when_errors_were_published(kiln, cli):
    failing_alike(kiln, "OSError: password=planted", settings="publish_errors = true")
    Path("tracker.toml").write_text(f'[repo."{KILN}"]')

    assert cli("publish", SITE).code == 0

    (digest,) = SITE.glob("digests/2*.html")
    assert "Fix the error that 2 disabled tests share" in digest.read_text(encoding="utf-8")
    assert "planted" not in all_text()


def test_a_digests_copy_does_not_quote_the_error_of_a_wave(tracker, github, cli):
    body = "```\nTraceback (most recent call last):\nOSError: password=planted\n```"
    for number in range(10):
        github.add(f"DISABLED test_a (__main__.Test{number})", body, at=day(99))
    tracker.sync()
    assert "10 tests disabled with “OSError: password=planted”" in cli("digest", "preview").out
    assert cli("digest", "send", "weekly").code == 0

    assert cli("publish", SITE).code == 0

    (digest,) = SITE.glob("digests/2*.html")
    assert "10 disabled together" in digest.read_text(encoding="utf-8")
    assert "planted" not in all_text()


def test_a_digests_copy_quotes_no_title_that_is_wrong(tracker, github, cli):
    github.add("DISABLED TestA.test_planted", at=day(99))
    tracker.sync()
    assert "test_planted" in cli("digest", "preview").out
    assert cli("digest", "send", "weekly").code == 0

    assert cli("publish", SITE).code == 0

    (digest,) = (path.read_text(encoding="utf-8") for path in SITE.glob("digests/2*.html"))
    assert "CI ignores the title" in digest
    assert "planted" not in digest


def test_names_in_a_causes_text_mention_nobody(kiln):
    names = ["test_a[@ann]", "test_a[`@bob`]"]

    report = kiln(*names, cases=[attempts(name, failed=1) for name in names])

    (cause,) = report["causes"]
    assert cause["action"].count("@") == 2
    assert "@" not in re.sub("`[^`]*`", "", cause["action"])


@pytest.mark.parametrize(
    "parameters",
    [
        URL,
        f"{'a' * 80}-{URL}-{'b' * 12}",
        "https%3A%2F%2Fplanted.example",
        "ci:planted@db",
        "//planted.example",
        "/login?key=planted",
    ],
)
def test_parameters_that_hold_a_url_are_in_no_public_file(kiln, github, parameters):
    def case(name, **counts):
        return attempts(f"{name}[{parameters}]", classname="test_kiln", **counts)

    closed = github.add(f"DISABLED test_kiln.py::test_back[{parameters}]", repo=KILN, at=day(95))
    closed.close(day(97), pull=7)
    report = kiln(
        f"test_kiln.py::test_a[{parameters}]",
        f"test_kiln.py::test_a[{parameters}]",  # a duplicate, which a digest reports by its title
        f"test_kiln.py::test_b[{parameters}]",
        f"test_kiln.py::test_idle[{parameters}]",
        cases=[
            case("test_a", failed=1),
            case("test_b", failed=1),
            case("test_new", passed=1, failed=1),
            attempts(f"fetches {parameters}", passed=1, failed=1),
        ],
    )

    assert "planted" not in all_text()
    (digest,) = SITE.glob("digests/2*.html")
    for words in ("test_back", "test_idle", "Duplicate issue"):
        assert words in digest.read_text(encoding="utf-8")
    assert "planted" not in report["causes"][0]["action"]
    assert {row["title"] for row in report["candidates"]} == {"", "DISABLED test_kiln.py::test_new"}


def publish_runs(cli, runs, job="linux"):
    """Import the cases of each run, an hour apart, and publish."""
    for hour, cases in enumerate(runs):
        report = saved(*cases, at=day(99, hours=hour))
        imported = cli("import-results", report, "--job", job, "--commit", f"{hour}abcdef")
        assert imported.code == 0, imported.err
    assert cli("publish", SITE).code == 0
    return contents()["index.html"]


@pytest.mark.parametrize("publish_errors", [False, True])
def test_broken_tests_outages_and_jobs_follow_the_same_rules(kiln, cli, publish_errors):
    kiln("test_a", settings=f"publish_errors = {str(publish_errors).lower()}")
    error = "OSError: password=hidden"

    def run(*, broken=0, flaky=0, outage=0):
        return [
            attempts(f"test_broken[{URL}]", 1 - broken, broken, error=error),
            attempts("test_flaky", 1, flaky),
            attempts("test_a", 1 - flaky, flaky),
            *(attempts(f"test_{n}", 1 - outage, outage, error=error) for n in range(20)),
        ]

    runs = [run(), run(broken=1), run(broken=1, outage=1), run(broken=1, flaky=1)]
    page = publish_runs(cli, runs, job=f"<i>staging {URL}")

    assert "planted" not in all_text()
    assert ("password=hidden" in all_text()) is publish_errors
    assert "<i>" not in page
    for words in (
        "failed 3 runs in a row in &lt;i&gt;staging",
        "failure rate 75%, 3 red runs · in &lt;i&gt;staging, first on commit 1abcdef",
        "failure rate 25%, 0 red runs · in &lt;i&gt;staging, first on commit 3abcdef",
        "Last 30 days: failure rate 25%, 1 red run",
        "20 tests failed together",
        "The commonest error: OSError",
    ):
        assert words in page


def test_the_site_stays_small_after_a_mass_failure(kiln, cli):
    kiln("test_a")
    before = len(contents()["index.html"])

    def run(passed, failed, flaky):
        mass = [attempts(f"test_{n}", passed, failed) for n in range(2000)]
        return mass + [attempts(f"test_flaky_{n}", 1, int(n // 15 == flaky)) for n in range(90)]

    page = publish_runs(cli, [*(run(1, 0, flaky) for flaky in range(6)), run(0, 1, None)])

    assert "2,000 tests failed together" in page
    assert "These are the first 50 of 90." in page
    assert len(page) - before < 60_000


def test_parameters_with_no_url_stay(kiln):
    parameters = {"[7//2]", "[a/b.txt]", "[cuda:0]", "[a@b]", "[why?]", "[x=1]"}

    kiln(*(f"test_kiln.py::test_a{each}" for each in parameters))

    entries = json.loads(contents()["quarantine.json"])["tests"]
    assert {entry["parameters"] for entry in entries} == parameters


def test_the_plugin_still_quarantines_a_test_whose_parameters_hold_a_url(kiln):
    kiln(f"test_kiln.py::test_a[{URL}]", "test_kiln.py::test_b[wet]")
    Path("test_kiln.py").write_text(
        "import pytest\n"
        f"@pytest.mark.parametrize('url', [{URL!r}])\n"
        "def test_a(url): assert False\n"
        "@pytest.mark.parametrize('clay', ['wet', 'dry'])\n"
        "def test_b(clay): assert False\n"
    )

    command = [sys.executable, "-m", "pytest", "--quarantine-list=site/quarantine.json"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)

    assert re.findall(r"^FAILED (\S+)", run.stdout, re.MULTILINE) == ["test_kiln.py::test_b[dry]"]
    assert "planted" not in contents()["quarantine.json"]


def test_the_sites_lists_leave_out_untrusted_authors_and_export_does_not(kiln, github, cli):
    for author in ("mallory", "helper"):
        for title in (f"DISABLED test_{author[0]} (__main__.TestA)", f"UNSTABLE {author[0]} / a"):
            github.add(title, repo=KILN, at=day(99), author=author, association="NONE")

    kiln("test_a (__main__.TestA)", settings='trusted_authors = ["helper"]')
    cli("export", "exported")

    lists = {name: list(json.loads(text)) for name, text in contents(SITE / "lists").items()}
    assert lists["unstable-jobs.json"] == ["h / a"]
    assert [key.split()[0] for key in lists["disabled-tests-condensed.json"]] == [
        "test_a",
        "test_h",
    ]
    assert "mallory" not in all_text()
    assert "mallory" in contents(Path("exported"))["unstable-jobs.json"]


def test_csv_and_pages_hold_no_control_character(kiln, cli):
    kiln("test_a[\x1b[2J\x9b\u202e\u2067\u200f\u061c!]")

    dashboard = AppTest.from_file(str(ROOT / "app.py"), default_timeout=60).run()
    texts = {
        "csv": cli("list", "--format", "csv").out,
        "site": contents()["index.html"],
        "digest": cli("digest", "preview", "--format", "html").out,
        "dashboard": "".join(element.proto.body for element in dashboard.get("html")),
    }

    for name, text in texts.items():
        assert "[2J" in text, name
    assert [name for name, text in texts.items() if UNPRINTABLE.search(text)] == []


def test_a_stored_digest_is_shown_without_control_characters():
    assert standalone("<b>test_a\u202eb</b>", chart=None) == "<b>test_a b</b>"


def test_a_control_character_does_not_hide_a_formula(kiln, cli):
    kiln("\x1b=1+1 / linux")

    assert ",' =1+1 / linux," in cli("list", "--format", "csv").out


@pytest.mark.slow
def test_the_next_publish_deletes_the_drafts_of_a_killed_one(kiln, cli):
    kiln("test_a")
    whole = set(contents())
    die_after_the_drafts = (
        "import os, pathlib, jobs.cli\n"
        "pathlib.Path.replace = lambda *_: os._exit(9)\n"
        "jobs.cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", die_after_the_drafts, "publish", SITE]) as killed:
        assert killed.wait() == 9
    assert len(contents()) == 2 * len(whole)
    (SITE / f"digests/.2020-01-06-1.html.{killed.pid}").touch()  # no longer among the newest
    reused_id = SITE / f".badge.json.{os.getppid()}"
    reused_id.touch()
    os.utime(reused_id, (0, 0))
    to_keep = {f".index.html.{os.getppid()}", f".mine.json.{killed.pid}", ".index.html.swp"}
    for name in to_keep:
        (SITE / name).touch()

    assert cli("publish", SITE).code == 0

    assert set(contents()) == whole | to_keep
