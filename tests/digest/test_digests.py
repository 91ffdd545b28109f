import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from sqlalchemy import select

from jobs import digest as job
from jobs.scheduler import run_once
from tests.fakes.issues import day
from tests.fakes.slack import breaks_a_limit
from tests.support import ROOT
from tracker.digest import lines
from tracker.digest.compose import Composer
from tracker.digest.render import render
from tracker.digest.sections import listings
from tracker.errors import TrackerError
from tracker.filters import Filter
from tracker.reports.reader import reading
from tracker.store.digest_tables import digests

pytestmark = pytest.mark.usefixtures("both_databases")

GOLDEN = ROOT / "tests/golden"
HOSTILE = "<script>alert(1)</script> <!channel> *b* `c` [d](http://e)\nBcc: x@example.org"


def subscribe(tracker, **options):
    """Weekly on Monday at 09:00, which is every seventh `day`. It starts on day 98."""
    tracker.configure(digests=[{"name": "all", "folder": "out"} | options])
    tick(tracker, day(98, hours=1))


def tick(tracker, at):
    tracker.travel(at)
    run_once(tracker.runtime)


def made(tracker):
    with tracker.db.read() as connection:
        return connection.execute(select(digests).order_by(digests.c.id)).all()


def news(digest):
    moves = ("new", "again", "reenabled", "skipped_in_source")
    return [(move, row["name"]) for move in moves for row in digest.facts[move]]


def message(tracker, since, filters=Filter()):  # noqa: B008
    with reading(tracker.db) as reader:
        composer = Composer(reader, tracker.runtime.settings, filters, tracker.clock.now())
        return render(composer.between("rocm", since), "https://flaky.example.org")


def readable_forms(digest):
    """The words of the text, the Markdown, the HTML and the Slack message."""
    html = BeautifulSoup(digest.html, "html.parser").body.get_text()
    slack = "\n".join(block["text"]["text"] for block in digest.slack)
    return [digest.text, digest.markdown, html, slack]


def test_with_no_settings_a_weekly_digest_is_kept_and_the_backfill_is_not_news(tracker, github):
    github.disable("test_before", at=day(97))
    github.disable("test_after", at=day(100))
    for at in (day(98, hours=1), day(104), day(105), day(105, hours=1)):
        tick(tracker, at)
    (only,) = made(tracker)
    assert only.subject == "weekly: 2 tests disabled; 1 new"
    assert news(only) == [("new", "test_after")]
    assert only.facts["totals"] == {"start": 1, "end": 2}


def test_a_change_learnt_late_is_told_once(tracker, github):
    subscribe(tracker)
    tick(tracker, day(105))
    github.disable("test_late", at=day(104, hours=23, minutes=45)).close(
        day(104, hours=23, minutes=50)
    )
    tick(tracker, day(112))
    tick(tracker, day(119))
    assert list(map(news, made(tracker))) == [
        [],
        [("new", "test_late"), ("reenabled", "test_late")],
        [],
    ]


def test_an_end_that_is_undone_within_the_hour_is_taken_back(tracker, github):
    github.disable("test_a").close(day(105, minutes=-5)).reopen(day(105, minutes=5))
    subscribe(tracker)
    for week in (105, 112, 119):
        tick(tracker, day(week))
    first, second, third = made(tracker)
    assert (news(first), news(second), news(third)) == (
        [("reenabled", "test_a")],
        [("again", "test_a")],
        [],
    )
    assert "reopened within the hour" in second.text


def test_a_relapse_says_how_long_the_test_ran(tracker, github):
    github.disable("test_reopened").close(day(100)).reopen(day(100, hours=6))
    github.disable("test_refiled").close(day(100))
    github.disable("test_refiled", at=day(103))
    subscribe(tracker)
    tick(tracker, day(105))
    (digest,) = made(tracker)
    refiled, reopened = (lines.of_change(row).detail for row in listings(digest.facts)[0].rows)
    assert "#1 (linux); reopened after 6 hours; disabled for the 2nd time" in reopened
    assert "#3 (linux); disabled again after 3 days; disabled for the 2nd time" in refiled


def test_a_test_that_changes_owner_enters_and_leaves_without_a_false_reenable(tracker, github):
    issue = github.disable("test_a", labels=[])
    issue.then("labeled", day(100), labels=["module: nn"]).then("labeled", day(107), labels=[])
    subscribe(tracker, owners=["nn"])
    for week in (105, 112):
        tick(tracker, day(week))
    first, second = made(tracker)
    assert (first.facts["totals"]["end"], second.facts["totals"]) == (1, {"start": 1, "end": 0})
    assert "re-enabled" not in second.subject
    assert "still disabled, but no longer matches" in second.text


def test_a_repository_that_joins_brings_no_old_news(tracker, github):
    github.disable("test_old", repo="a/b")
    subscribe(tracker)
    tracker.configure(repos=["pytorch/pytorch", "a/b"], digests=[{"name": "all"}])
    tick(tracker, day(105))
    assert [(news(d), d.facts["totals"]) for d in made(tracker)] == [([], {"start": 1, "end": 1})]


def test_a_skip_found_after_its_close_was_told_is_told_too(tracker, github, cli):
    github.disable("test_a").close(day(100))
    subscribe(tracker)
    tick(tracker, day(105))
    for week, source in ((112, '@skip("#1")\ndef test_a(): ...'), (119, "pass")):
        Path("t.py").write_text(source)
        cli("scan-source", "t.py")
        tick(tracker, day(week))
    _, found, lifted = made(tracker)
    assert found.subject == "all: 1 test not running (0 by issue, 1 in source); 1 found in source"
    assert news(found) == []
    assert "skip removed on" in lifted.text


def test_after_downtime_one_digest_covers_the_gap_once_a_poll_has_caught_up(tracker, github):
    for week in range(4):
        github.disable(f"test_{week}", at=day(99 + 7 * week))
    subscribe(tracker)
    tracker.travel(day(127))
    job.make_due(tracker.runtime)
    assert made(tracker) == []
    tick(tracker, day(127))
    assert [(d.subject, d.start, d.end) for d in made(tracker)] == [
        (
            "all: 4 tests disabled; 4 new",
            day(98, hours=1),
            day(127),
        )
    ]


def test_two_workers_make_and_send_it_once(tracker, github, monkeypatch):
    github.disable("test_a", at=day(100))
    subscribe(tracker)
    tracker.sync(day(105))
    written = []
    monkeypatch.setattr(
        "tracker.digest.channels.folder.write_whole", lambda path, _: written.append(path)
    )

    def work(_):
        job.make_due(tracker.runtime)
        return job.deliver_due(tracker.runtime)

    with ThreadPoolExecutor(4) as workers:
        assert list(workers.map(work, range(4))) == [[]] * 4
    assert (len(made(tracker)), len(written)) == (1, 2)


def test_the_repeated_hour_of_autumn_sends_one_digest(tracker, github):
    tracker.configure(
        digests=[{"name": "d", "every": "day", "at": "01:30", "timezone": "America/Chicago"}]
    )
    for minutes in range(-210, -30, 30):  # 05:30 to 08:00 UTC on 1 November
        tick(tracker, day(244, minutes=minutes))
    assert [f"{d.slot:%F %R}" for d in made(tracker)] == ["2026-11-01 06:30"]


@pytest.mark.parametrize(("when_quiet", "files"), [("one_line", 2), ("nothing", 0)])
def test_a_quiet_week(tracker, github, when_quiet, files):
    github.disable("test_a", at=day(90))
    subscribe(tracker, when_quiet=when_quiet)
    tick(tracker, day(105))
    line = (
        "No changes from 2026-06-08 10:00 to 2026-06-15 09:00 UTC; 1 test disabled. "
        "All tests and jobs of pytorch/pytorch. Skips in the source code were not checked.\n"
    )
    assert (made(tracker)[0].text, len(list(Path().glob("out/*")))) == (line, files)


def test_stale_data_is_said_first_and_never_passes_for_a_quiet_week(tracker, github):
    github.disable("test_a", at=day(100))
    subscribe(tracker, when_quiet="nothing")
    github.on_request = lambda body: "unavailable"
    with pytest.raises(TrackerError):
        tick(tracker, day(105))
    github.on_request = lambda body: None
    tick(tracker, day(112))
    stale, caught_up = made(tracker)
    assert stale.subject == "all: DATA NOT CURRENT; 0 tests disabled"
    assert stale.text.startswith("! The data is stale")
    assert "No changes" not in stale.text
    assert news(caught_up) == [("new", "test_a")]
    assert len(list(Path().glob("out/*.md"))) == 2


def test_preview_and_send_do_not_move_the_schedule(tracker, github, cli):
    github.disable("test_a", at=day(100))
    Path("tracker.toml").write_text('[[digests]]\nname = "all"\nfolder = "out"')
    subscribe(tracker)
    tracker.sync(day(101))
    facts = cli("digest", "preview", "all", "--format", "json").json
    assert (facts["totals"], facts["jobs"]["totals"]) == (
        {"start": 0, "end": 1},
        {"start": 0, "end": 0},
    )
    assert cli("digest", "send", "all").code == 0
    assert "data:image/png;base64," in next(Path("out").glob("*.html")).read_text()
    tick(tracker, day(105))
    assert list(map(news, made(tracker))) == [[("new", "test_a")]] * 2


@pytest.fixture
def busy_week(tracker, github):
    week = {"at": day(95)}
    github.disable("test_oldest", "rocm", at=day(5))
    github.disable("test_relapsed", at=day(70)).close(day(80)).reopen(day(95))
    github.disable("test_narrowed", "", at=day(70)).edit(day(95), "Platforms: rocm")
    github.disable("test_fixed", at=day(70)).close(
        day(96), commit={"oid": "abc", "message": HOSTILE}
    )
    gone = github.disable("test_gone", at=day(70))
    gone.comment(day(96), "I cannot find any mention of this test").close(day(96))
    github.disable("test_mac_only", "mac", **week)
    github.disable(f"test_{HOSTILE}", **week)
    github.add(f"UNSTABLE rocm / {HOSTILE}", **week)
    for n in range(40):
        github.disable(f"test_flood_{n}", "rocm", "TestVmap", **week)
    for n in range(10):
        github.disable(f"test_single_{n}", "linux", f"TestS{n}", **week)
    tracker.sync()
    return message(tracker, day(93), Filter(platforms=("rocm",)))


@pytest.mark.parametrize("form", ["text", "markdown", "html", "slack"])
def test_whole_messages(busy_week, form):
    """UPDATE_GOLDEN=1 rewrites the files."""
    content = getattr(busy_week, form)
    text = content if isinstance(content, str) else json.dumps(content, indent=1) + "\n"
    file = (
        GOLDEN
        / f"made-up-digest.{ {'text': 'txt', 'markdown': 'md', 'slack': 'json'}.get(form, form) }"
    )
    if os.environ.get("UPDATE_GOLDEN"):
        file.write_text(text, encoding="utf-8")
    assert text == file.read_text(encoding="utf-8")


def test_a_strangers_text_stays_text(busy_week):
    assert busy_week.subject.endswith(
        "; 50 new, 1 disabled again, 1 re-enabled, 1 removed or renamed"
    )
    assert "&lt;script&gt;" in busy_week.html
    assert "<script" not in busy_week.html
    assert "<!channel" not in json.dumps(busy_week.slack)
    assert not re.search(r"(?<!\\)[<`]|[^\\]\]\(http://e", busy_week.markdown)
    assert "\nBcc" not in busy_week.text


def test_the_worst_week_fits_slack_and_gmail(tracker, github):
    for n in range(12):
        name, suite = "<&>" * 60 + str(n), f"Test{'S' * 200}{n}"
        long = f"test_{'x' * 200}{n}"
        github.disable(f"{long}a", suite=suite, at=day(95), labels=[f"module: {name}"])
        github.disable(f"{long}b", suite=suite).close(day(2)).reopen(day(95))
        github.disable(f"{long}c", suite=suite).close(day(95), commit={"oid": "a", "message": name})
        github.disable(f"{long}d", suite=suite).edit(day(95), "Platforms: mac")
        github.add(f"UNSTABLE {name} / {name}", at=day(95))
    tracker.sync()
    worst = message(tracker, day(93))
    assert not breaks_a_limit({"text": worst.subject, "blocks": worst.slack})
    assert len(worst.html.encode()) < 100_000
    for form in readable_forms(worst):
        assert len(f"{worst.subject} {form}".split()) < 400
        assert "Re-enabled: 12" in form
