"""What digests say of candidates, relapses and broken tests, in a project with ordinary CI."""

import json
from pathlib import Path

import pytest

from tests.dashboard.support import Dashboard
from tests.digest.test_digests import made, message, subscribe
from tests.digest.test_skips import news_in_subjects, weeks
from tests.digest.test_verdicts import FORMS, as_released, stored_ledger
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tests.fakes.slack import breaks_a_limit
from tests.site.test_publish import SITE, all_text
from tracker.digest.ledger import Ledger

pytestmark = pytest.mark.usefixtures("both_databases")

KILN = "made-up/kiln"
QUIET = "no changes"


@pytest.fixture
def ran(tracker, github, cli, monkeypatch):
    """Imports a run a day from `first`, in which a test `p`assed, `f`ailed or did both (`m`)."""
    monkeypatch.setenv("TRACKER_REPOS", KILN)
    tracker.configure()
    github.add("DISABLED test_old", repo=KILN, at=day(1)).close(day(2))
    tracker.sync(day(97))

    def run(first, outcomes, name="test_a"):
        for number, outcome in enumerate(outcomes, start=first):
            case = attempts(
                name, int(outcome in "pm"), int(outcome in "fm"), error="OSError: planted"
            )
            options = ["--job", "tests", "--platform", "linux", "--commit", f"{number:040x}"]
            options += ["--run", str(number)]
            imported = cli("import-results", saved(case, at=day(number, hours=-1)), *options)
            assert imported.code == 0, imported.err

    return run


def disable(github, at):
    return github.add("DISABLED test_a", repo=KILN, at=day(at))


def names(tracker, key):
    return [[row["name"] for row in digest.facts[key]] for digest in made(tracker)]


def test_a_candidate_is_reported_again_only_after_a_month_with_no_flake(tracker, ran):
    subscribe(tracker)
    for week, outcomes in ((105, "m"), (112, "m"), (147, "p"), (154, "m")):
        ran(week, outcomes)
        weeks(tracker, week)

    assert news_in_subjects(tracker) == ["1 newly flaky", QUIET, QUIET, "1 newly flaky"]


def test_a_candidate_that_leaves_the_list_for_a_while_is_not_new(tracker, ran, cli):
    subscribe(tracker)
    ran(99, "pfp")
    ran(117, "fp")
    weeks(tracker, 119)
    ran(132, "p")
    weeks(tracker, 133)
    assert cli("triage", "--format", "json").json["candidates"] == []
    ran(138, "fp")
    weeks(tracker, 140)

    assert len(cli("triage", "--format", "json").json["candidates"]) == 1
    assert news_in_subjects(tracker) == ["1 newly flaky", QUIET, QUIET]


def test_each_relapse_is_reported_once_even_if_no_digest_saw_the_issue_open(tracker, github, ran):
    disable(github, 106).close(day(108)).reopen(day(120)).close(day(122))
    subscribe(tracker)
    for week in (105, 112, 119, 126):
        ran(week, "m")
        weeks(tracker, week)

    assert names(tracker, "candidates") == [["test_a"], [], [], []]
    assert names(tracker, "relapses") == [[], ["test_a"], [], ["test_a"]]
    assert "1 flaky again" in made(tracker)[1].subject


@pytest.mark.parametrize("arrives_late", [False, True])
def test_what_came_before_a_subscription_is_not_news(tracker, ran, arrives_late):
    if arrives_late:
        subscribe(tracker)
    ran(96, "m")
    if not arrives_late:
        subscribe(tracker)
    ran(103, "m")
    ran(104, "m", name="test_b")
    weeks(tracker, 105)

    assert names(tracker, "candidates") == [["test_b"]]


def test_a_changed_filter_brings_no_old_candidates(tracker, ran):
    subscribe(tracker, platforms=["mac"])
    ran(104, "m")
    weeks(tracker, 105)
    tracker.configure(digests=[{"name": "all"}])
    ran(110, "m")
    ran(111, "m", name="test_b")
    weeks(tracker, 112)

    assert names(tracker, "candidates") == [[], ["test_b"]]


def test_an_upgrade_brings_no_old_news(tracker, github, ran):
    disable(github, 98)
    subscribe(tracker)
    ran(105, "m", name="test_b")
    ran(101, "pfff")
    weeks(tracker, 105)
    as_released(tracker, verdict="passing")
    ran(111, "f")
    ran(111, "m", name="test_b")
    weeks(tracker, 112)

    assert news_in_subjects(tracker) == ["1 became broken, 1 newly flaky", QUIET]


def test_a_broken_test_is_reported_again_only_after_it_has_recovered(tracker, github, ran):
    disable(github, 98)
    subscribe(tracker)
    outcomes = {105: "pf", 112: "fff", 119: "fp", 126: "fff", 133: "", 140: "p", 147: "fff"}
    for week, letters in outcomes.items():
        ran(week - len(letters) + 1, letters)
        weeks(tracker, week)

    news = ["1 became broken"]
    assert news_in_subjects(tracker) == [QUIET, *news, QUIET, QUIET, QUIET, QUIET, *news]


def test_a_test_that_was_broken_when_it_was_disabled_is_not_news(tracker, github, ran):
    disable(github, 102)
    subscribe(tracker)
    ran(99, "ppffff")
    weeks(tracker, 105)

    assert news_in_subjects(tracker) == ["1 new"]


def test_a_test_that_goes_from_passing_to_broken_is_shown_once(tracker, github, ran):
    disable(github, 98)
    subscribe(tracker)
    ran(104, "p")
    weeks(tracker, 105)
    ran(109, "fff")
    weeks(tracker, 112)

    assert names(tracker, "became_broken") == names(tracker, "began_failing") == [[], ["test_a"]]
    assert news_in_subjects(tracker) == [QUIET, "1 became broken"]
    assert "Became broken" in made(tracker)[1].text
    assert "Began failing" not in made(tracker)[1].text


def test_every_form_links_a_candidate_to_a_new_issue_and_a_relapse_to_its_own(tracker, ran):
    ran(98, "m", name="test_old")
    ran(99, "m")
    tracker.sync(day(100))

    digest = message(tracker, day(93))

    assert digest.subject.endswith("; 1 flaky again, 1 newly flaky")
    assert not breaks_a_limit({"text": digest.subject, "blocks": digest.slack})
    for form in FORMS:
        words = json.dumps(getattr(digest, form))
        assert "flaked in 1 of 1 recent run" in words
        assert f"{KILN}/issues/new?title=DISABLED" in words
        assert f"{KILN}/issues/1" in words


def test_a_test_that_flakes_after_its_close_is_not_also_re_enabled(tracker, github, ran):
    disable(github, 90).close(day(98))
    ran(99, "m")
    tracker.sync(day(100))

    digest = message(tracker, day(93))

    assert len(digest.facts["reenabled"]) == 1
    assert digest.subject.endswith("; 1 flaky again")


def test_the_changes_page_has_the_rows_of_a_sent_digest(tracker, ran):
    subscribe(tracker)
    ran(103, "m", name="test_old")
    ran(104, "m")
    weeks(tracker, 105)

    with Dashboard() as dashboard:
        text = dashboard.open("changes?digest=1").text

    for expected in ("Flaky again: 1", "test_old (TestA)", "Newly flaky: 1", "test_a (TestA)"):
        assert expected in text


def test_the_site_shows_no_failure_and_no_url_among_parameters(tracker, ran, cli):
    subscribe(tracker)
    ran(104, "m", name="test_a[https://ci:planted@db.example]")
    weeks(tracker, 105)

    assert cli("publish", SITE).code == 0

    (page,) = (path.read_text() for path in Path(SITE).rglob("*-1.html"))
    assert "Newly flaky" in page
    assert "test_a" in page
    assert "OSError" not in page
    assert "planted" not in all_text()


def test_forgetting_a_repository_takes_its_candidates_out_of_the_ledger(tracker, ran):
    subscribe(tracker)
    ran(104, "m")
    weeks(tracker, 105)
    ledger = Ledger.model_validate(stored_ledger(tracker))

    assert ledger.candidates
    assert ledger.without("other/repo", set()) == ledger
    assert ledger.without(KILN, set()).candidates == {}
