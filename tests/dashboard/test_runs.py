"""Suite runs on the pages and in `show`: a test's grid, the broken tests, and the red runs."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.browser import PHONE, visit
from tests.fakes.issues import day
from tests.fakes.junit import attempts
from tracker.conventions.identity import TestIdentity as Identity
from tracker.records import Attempts, JobRun, Run
from tracker.store import repos, results
from tracker.store.passes import CaseNumbers

KILN = "made-up/kiln"
EVIL = '"><img src=x onerror="window.hit=1">'
FIRST_DAY = 90

# `x` is how the plugin reports the failure of a quarantined test.
OUTCOMES = {"f": Attempts(0, 1, EVIL), "m": Attempts(1, 1, EVIL), "x": Attempts(0, 1, "", True)}


@pytest.fixture
def kiln(tracker, github):
    """Stores `{job: {node id: a letter for each run}}`. A job's platform is its first word."""
    Path("tracker.toml").write_text(f'[repo."{KILN}"]')
    tracker.configure(repos=[KILN])
    github.add("An ordinary issue", repo=KILN, at=day(1))

    def store(jobs, url="https://ci.example/{job}/{run}"):
        tracker.sync(day(100))
        with tracker.db.write() as connection:
            repo = repos.find(connection, KILN)
            numbers = CaseNumbers(repo)
            for name, tests in jobs.items():
                platform = name.split()[0]
                for run, letters in enumerate(zip(*tests.values(), strict=True)):
                    at = day(FIRST_DAY, hours=run)
                    link = url.format(job=platform, run=run)
                    job = JobRun(
                        name=name, platforms=(platform,), at=at, url=link, commit=f"c{run}"
                    )
                    passed, others = [], {}
                    for node_id, letter in zip(tests, letters, strict=True):
                        file, test = node_id.split("::")
                        if letter == "p":
                            passed.append((("", file), [test]))
                        elif letter != "-":
                            others[Identity.of(test, file=file).key] = OUTCOMES[letter]
                    own = Run(key=str(run), name="CI", at=at, url="")
                    run_id = results.ensure_run(connection, repo, own)
                    bitmap = numbers.pack(connection, passed)
                    results.add_batch(connection, run_id, job, others, bitmap)
                    results.add_reports(connection, run_id, [name], at)

    return store


def grid(view):
    return {row.part("th").text: "".join(row.texts("td")) for row in view.parts(".runs tbody tr")}


def red_runs(view):
    """The runs, and those that were red by flaky tests, saved, and red anyway."""
    weeks = view.part("details", "The runs in numbers").rows
    return [sum(int(week[column]) for week in weeks) for column in (1, 2, 3, 4)]


@pytest.mark.parametrize("text", ["a.py::test_a", "test_a", "DISABLED a.py::test_a"])
def test_show_finds_a_test_that_no_issue_has_named(kiln, cli, text):
    kiln({"linux": {"a.py::test_a": "pfpfp", "a.py::test_b": "ppppp"}})

    answer = cli("show", text, "--format", "json").json

    (test,) = answer["tests"]
    assert (test["trouble"], test["failure_rate"], test["red_runs"]) == ("candidate", 0.4, 2)
    assert answer["targets"] == []
    assert {row["skipped"] for row in answer["skipped"]} == {False}
    assert [(row["passed"], row["failed"]) for row in answer["results"]] == [(3, 2)]
    assert "a candidate for quarantine: it flaked in 2 of 5" in cli("show", text).out


def test_show_of_a_file_puts_the_worst_test_first_and_is_bounded(kiln, cli):
    healthy = {f"a.py::test_{number}": "pppp" for number in range(60)}
    kiln({"linux": {**healthy, "a.py::test_z": "pfff"}})

    answer = cli("show", "a.py", "--format", "json").json

    assert [test["trouble"] for test in answer["tests"]] == ["broken", *[None] * 49]
    assert answer["more_tests"] == 11
    assert "no stored results" in cli("show", "b.py").err


def test_show_finds_the_issue_on_a_tests_file_from_its_bare_name(kiln, github, cli):
    github.add("DISABLED a.py", repo=KILN, at=day(95))
    kiln({"linux": {"a.py::test_a": "pfpfp"}})

    now = cli("show", "test_a", "--format", "json").json
    before = cli("show", "test_a", "--at", day(94).isoformat(), "--format", "json").json

    assert {row["skipped"] for row in now["skipped"]} == {True}
    assert now["tests"][0]["trouble"] is None
    assert {row["skipped"] for row in before["skipped"]} == {False}
    assert before["tests"][0]["trouble"] == "candidate"


def test_triage_leads_to_the_grid_of_the_right_namesake(kiln, github, dashboard):
    github.add("DISABLED c.py::test_a", repo=KILN, at=day(80))
    kiln(
        {
            "linux": {"a.py::test_a": "pfpmp-", "b.py::test_a": "pppfff"},
            "mac": {"a.py::test_a": "pppppp"},
        }
    )

    view = dashboard.open("triage?list=candidates")
    assert "failure rate 33%, 1 red run · in linux, first on commit c1" in view.text
    new_issue = parse_qs(urlsplit(view.link("Open a prefilled issue")).query)
    assert new_issue["title"] == ["DISABLED a.py::test_a"]
    view = view.follow("test_a")
    assert grid(view) == {"linux": "\N{EN DASH}·±·✕·", "mac": "······"}
    assert view.link("✕") == "https://ci.example/linux/1"
    assert "a candidate for quarantine" in view.text
    assert "Not skipped on linux, mac." in view.text

    view = dashboard.open("triage?list=broken")
    assert view.link("Its first failing run") == "https://ci.example/linux/3"
    view = view.follow("test_a")
    assert grid(view) == {"linux": "✕✕✕···"}
    assert "broken: it failed 3 runs in a row" in view.text


def test_a_search_offers_a_test_that_has_only_results(kiln, dashboard):
    kiln({"linux": {"a.py::test_a": "pp"}})

    view = dashboard.open("tests?search=a.py::test_a").follow("test_a")

    assert grid(view) == {"linux": "··"}
    assert "neither broken nor a candidate" in view.text


def test_a_table_of_tests_has_their_failure_rates(kiln, github, dashboard):
    for name in ("test_a", "test_b"):
        github.add(f"DISABLED a.py::{name}", repo=KILN, at=day(95))
    kiln({"linux": {"a.py::test_a": "pppp", "a.py::test_b": "pfpp"}})

    view = dashboard.open("tests?sort_tests=Failure+rate")

    assert view.texts('td[data-label="Failure rate"]') == ["25%1 red run", "0%"]
    assert grid(view.follow("test_b")) == {"linux": "··✕·"}


def test_a_grid_is_bounded_and_keeps_old_failures_and_failing_jobs(kiln, dashboard):
    quiet = {f"linux {number}": {"a.py::test_a": "p" * 11} for number in range(30)}
    kiln({**quiet, "windows": {"a.py::test_a": "fp" * 45 + "p" * 20}})

    view = dashboard.open("tests?test=test_a")

    assert len(grid(view)) == 25
    assert grid(view)["windows"] == "·" * 20 + "✕" * 40
    assert "5 older failing runs not shown; 6 other jobs not shown" in view.text


def test_job_names_errors_and_urls_stay_text(kiln, dashboard):
    tests = {f"a.py::test_{number}": "pfp" for number in range(20)}
    kiln({f"linux {EVIL}": tests | {"a.py::test_a": "fpm"}}, url="javascript:window.hit=1")

    page, outages = dashboard.open("tests?test=test_a"), dashboard.open("triage?list=outages")

    assert grid(page) == {f"linux {EVIL}": "±·✕"}
    assert f"The commonest error: {EVIL}" in outages.text
    assert "20 tests failed together" in outages.text
    for view in (page, outages):
        assert view.parts('img, a[href^="javascript"]') == []


def test_before_any_issue_the_overview_has_advice_and_no_zeros(kiln, dashboard):
    kiln({"linux": {"a.py::test_a": "pfpfp"}})

    view = dashboard.open()

    assert view.tiles == {}
    assert list(view.figures) == ["red runs"]
    flaky = view.follow("Open 1 issue for a flaky test")
    assert "It has not flaked lately" in flaky.part(".entry").text


def test_one_bad_run_is_one_outage_however_many_jobs_it_took_down(kiln, dashboard):
    tests = {f"a.py::test_{number}": "ppf" for number in range(20)}
    kiln({"linux": tests, "mac": tests, "windows": tests})

    view = dashboard.open("triage")
    assert view.texts(".today a") == ["Fix the outage in 3 jobs"]
    for page in (view.follow("Fix the outage in 3 jobs"), view.click("Outages **1**")):
        assert page.part(".entry").text.startswith("linux and 2 other jobs")
        assert [job for job, _ in page.rows] == ["linux", "mac", "windows"]


def test_the_overview_tells_red_runs_from_saved_ones(kiln, github, dashboard):
    github.add("DISABLED a.py::test_a", "Platforms: linux", repo=KILN, at=day(FIRST_DAY, hours=2))
    github.add("DISABLED a.py::test_c", repo=KILN, at=day(1))
    mass = {f"b.py::test_{number}": "pppppppppppfppppp" for number in range(20)}
    kiln(
        {
            # Run 1 is before the issue, 3 and 5 are saved, 7 is red on mac, and 9 is retried.
            # Run 11 has an outage, and 13 to 15 have a broken test.
            "linux": {
                "a.py::test_a": "pfpfpxpppppfpfppp",
                "a.py::test_b": "pppppppppmpppfffp",
                "a.py::test_c": "xxxxxxxxxxxxxxxxx",
            },
            "mac": {"a.py::test_a": "pppppppfppppppppp", **mass},
        }
    )

    view = dashboard.open()

    assert red_runs(view) == [17, 2, 2, 4]
    shares = [trace.y for trace in view.figures["red runs"].data]
    assert shares == [(2 / 15, 0), (2 / 15, 0), (3 / 15, 1 / 2)]  # a new week has the last 2 runs


def test_the_overview_has_no_chart_of_repeats(tracker, github, cli, dashboard):
    github.disable("test_a", "linux")
    tracker.sync(day(100))
    Path("report.xml").write_text(f"<testsuite>{attempts('test_a', 3, 1)}</testsuite>")
    assert cli("import-results", "report.xml", "--at", day(99).isoformat()).code == 0

    assert "red runs" not in dashboard.open().figures


@pytest.mark.slow
def test_on_a_phone_the_newest_run_is_in_view_and_only_the_grid_scrolls(page, kiln, dashboard):
    kiln({f"linux {'long' * 20}": {"a.py::test_a": "p" * 40 + "f"}})
    page.set_viewport_size(PHONE)

    visit(page, f"{dashboard.url}/tests?test=test_a")

    newest = page.locator(".runs .failed a").bounding_box()
    assert 0 < newest["x"] < PHONE["width"] / 2
    assert page.locator(".runs").evaluate("grid => grid.scrollWidth > grid.clientWidth")
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
