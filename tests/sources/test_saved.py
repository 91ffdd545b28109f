import csv
import gzip
import io
import json
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from tests.fakes.issues import day
from tests.support import COMMAND
from tracker.sources.saved import files

SITE = "https://github.com/pytorch/pytorch"
ISSUES = [
    (
        1001,
        "DISABLED test_é (m.TestA)",
        'Platforms: mac\n\n"Odd", it is',
        "2026-03-02T09:00:00Z",
        None,
    ),
    (
        1002,
        "DISABLED test_b (m.TestA)",
        "Platforms: win",
        "2026-03-14T21:30:00Z",
        "2026-04-03T10:00:00Z",
    ),
    (1003, "An ordinary bug", "", "2026-03-05T09:00:00Z", None),
]
REST = [
    {"id": 5, "number": number, "title": title, "body": body or None, "created_at": created}
    | {
        "closed_at": closed,
        "updated_at": closed or created,
        "state": "closed" if closed else "open",
    }
    | {"html_url": f"{SITE}/issues/{number}", "labels": [{"name": "module: nn"}], "user": None}
    for number, title, body, created, closed in ISSUES
]
GH = [
    {"id": "I_x", "number": number, "title": title, "body": body, "createdAt": created}
    | {"closedAt": closed or "0001-01-01T00:00:00Z", "state": "CLOSED" if closed else "OPEN"}
    | {"labels": [{"name": "module: nn"}], "author": {"login": "app/pytorch-bot"}}
    for number, title, body, created, closed in ISSUES
]
PULL = REST[0] | {"number": 7, "pull_request": {"url": "x"}}
HEADER = ["number", "title", "body", "created_at", "closed_at", "labels"]


def table(header=HEADER, date=str, **dialect):
    out = io.StringIO()
    rows = [[*x[:3], date(x[3]), date(x[4]) if x[4] else "", "module: nn"] for x in ISSUES]
    csv.writer(out, **dialect).writerows([header, *rows])
    return out.getvalue()


def spelled(pattern):
    return lambda text: datetime.fromisoformat(text).strftime(pattern)


def serial(text):
    return datetime.fromisoformat(text).timestamp() / 86_400 + 25_569


FORMS = {
    "rest": json.dumps([*REST, PULL]),
    "gh": json.dumps(GH, indent=2),
    "search": json.dumps({"total_count": 3, "items": REST}),
    "paginated": json.dumps(REST[:1]) + json.dumps(REST[1:]),
    "slurped": json.dumps([REST[:1], REST[1:]]),
    "json lines": "\n\n".join(map(json.dumps, REST)),
    "joined files": "".join(f"\ufeff{json.dumps(issue)}\r\n" for issue in REST) + "\x1a",
    "number cells": table().replace("1001", "1.001E+03").replace("1002", '"1,002"'),
    "gzip": gzip.compress(json.dumps(REST).encode()),
    "bom": json.dumps(GH).encode("utf-8-sig"),
    "powershell": json.dumps(GH, indent=2).replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": table().encode("utf-16-le"),
    "windows-1252": table().encode("cp1252"),
    "csv": table(),
    "tsv": table(delimiter="\t"),
    "semicolons": "sep=;\n" + table(delimiter=";", date=spelled("%d.%m.%Y %H:%M")),
    "title rows": "Disabled tests, March\n\n,,\n" + table() + ",,,\n\nTotal: 3\n",
    "headers": table(
        ["Issue #", " Issue Title", "Description", "Created (UTC)", "Closed At", "LABELS"]
    ),
    "us dates": table(date=spelled("%m/%d/%Y %I:%M %p")),
    "uk dates": table(date=spelled("%d/%m/%y %H:%M")),
    "worded dates": table(date=spelled("%b %d, %Y %H:%M UTC")),
    "serial dates": table(date=serial),
}


def run_import(cli, data, *options):
    Path("saved").write_bytes(data if isinstance(data, bytes) else data.encode())
    return cli("import", "saved", *options)


def listed(cli):
    rows = cli("list", "--status", "all", "--format", "json").json
    return [
        (r["name"], r["status"], r["platforms"], r["since"], r["issues"], r["owners"]) for r in rows
    ]


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_gives_the_same_result(cli, form):
    result = run_import(cli, FORMS[form])
    assert "2 tracked issues added or updated, 0 already known, 1 skipped" in result.err
    assert listed(cli) == [
        ("test_é", "ineffective", ["mac"], "2026-03-02T09:00:00Z", [1001], ["module: nn"]),
        ("test_b", "reenabled", ["windows"], "2026-04-03T10:00:00Z", [1002], ["module: nn"]),
    ]
    assert "0 tracked issues added or updated, 2 already known" in run_import(cli, FORMS[form]).err


def test_standard_input(cli):
    done = subprocess.run(
        [*COMMAND, "import", "-"], input=FORMS["rest"], capture_output=True, text=True
    )
    assert "read 3 issues, skipped 1 pull request" in done.stderr
    assert len(listed(cli)) == 2


SHORT = "number,title,state,created\n"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("", "it is empty"),
        ("<html>Sign in</html>", "no header with a title column"),
        ('{"message": "Bad credentials"}', "an error from GitHub (Bad credentials)"),
        (json.dumps(REST)[:-30], "the JSON is broken"),
        (f"// Saved on Monday\n{json.dumps(REST)}", "line 1, item 1: the JSON is broken"),
        (f"```json\n{json.dumps(REST)}\n```\n", "with no comments, Markdown fences or NaN"),
        ('[{"title": "a", "closedAt": NaN}]', "with no comments, Markdown fences or NaN"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "it is not text"),
        (gzip.compress(b"[]", mtime=0)[:-6], "cut short"),
        ("[" * 100_000, "nested over 50 levels"),
        ("[" * 60 + "]" * 60, "nested over 50 levels"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        ('[{"number": 1, "title": "DISABLED a"}]', "item 1: the creation time is missing"),
        ("title\nDISABLED a\nDISABLED b\n", "row 2 and 1 more: the issue's number is missing"),
        (SHORT + "1,DISABLED a,open,2026-03-01\n2,,open,2026-03-01", "row 3: the title is missing"),
        (SHORT + "1,DISABLED a,open,01/02/2026", "row 2: '01/02/2026' could be day or month first"),
        (SHORT + "1,DISABLED a,open,March 2026", "'March 2026' is not a date"),
        (SHORT + "1,DISABLED a,open,2026-03-01 10:00 PST", "is not a date"),
        (SHORT + "1,DISABLED a,open,2999-03-01", "in the future"),
        (SHORT + "1,DISABLED a,closed,2026-03-01", "the closing time is missing"),
        (SHORT + "1,DISABLED a,pending,2026-03-01", "write open or closed"),
        (SHORT + "1.8E+05,DISABLED a,open,2026-03-01", "may be rounded"),
        (SHORT + "1.5,DISABLED a,open,2026-03-01", "not an issue's number"),
        (SHORT + "1,DISABLED a,b,open,2026-03-01", "row 2: it has more cells"),
        (SHORT + '1,"DISABLED a,open,2026-03-01', "row 2: the quoting is broken"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_is_explained_and_nothing_is_imported(cli, data, words):
    Path("good.json").write_text(FORMS["rest"])
    result = run_import(cli, data, "good.json")
    assert result.code == 1
    assert words in result.err
    assert "no data yet" in cli("list").err


def test_an_ambiguous_date_is_read_with_date_order(cli):
    result = run_import(cli, SHORT + "1,UNSTABLE a,open,01/02/2026", "--date-order", "dmy")
    assert "no bodies" in result.err
    assert listed(cli)[0][3] == "2026-02-01T00:00:00Z"


def test_the_size_limit_applies_to_unpacked_data(cli, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2**20)
    assert "over 1 MB" in run_import(cli, gzip.compress(b" " * 2**21)).err


@pytest.mark.usefixtures("both_databases")
def test_an_import_never_replaces_richer_or_newer_data(cli, tracker, github):
    github.disable("test_b", "mac", number=1002).close(day(1)).reopen(day(2)).close(day(50), pull=1)
    tracker.sync()
    before = tracker.rows()["test_b"]
    run_import(cli, json.dumps(REST[1:]))
    assert tracker.rows()["test_b"] == before
    run_import(
        cli,
        "number,title,state,created,updated\n"
        "1002,DISABLED test_b (m.TestA),open,2026-03-02,2026-06-20",
    )
    row = tracker.rows()["test_b"]
    assert row.status == "disabled"
    assert row.episodes == 3
    assert row.platforms == ("mac",)
    assert row.owners == before.owners


def test_a_file_with_more_fields_completes_an_earlier_import(cli):
    run_import(cli, SHORT + f"1001,{ISSUES[0][1]},open,{ISSUES[0][3]}")
    run_import(cli, FORMS["gh"])
    assert listed(cli)[0][2:] == (["mac"], "2026-03-02T09:00:00Z", [1001], ["module: nn"])


def test_an_imported_issue_that_github_no_longer_has_is_marked_deleted(cli, tracker, github):
    run_import(cli, SHORT + "9,UNSTABLE a,open,2026-03-02")
    tracker.sync()
    assert tracker.rows()["a"].reason == "deleted"


def test_a_first_sync_that_misses_an_issue_leaves_an_imports_time_alone(cli, tracker, github):
    github.disable("test_a", number=9)
    github.always_null.add(9)
    run_import(cli, SHORT + "9,DISABLED test_a (__main__.TestA),open,2026-03-02T09:00Z")
    assert "would not send" in cli("sync").err
    assert tracker.repo().as_of == day(0)


def test_a_file_must_say_which_of_several_repositories_it_is_from(cli, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", "a/b,c/d")
    assert run_import(cli, FORMS["gh"]).code == 2
    run_import(cli, FORMS["gh"], "--repo", "c/d")
    run_import(cli, FORMS["rest"])
    rows = cli("list", "--format", "json").json
    assert [(r["repo"], r["status"]) for r in rows] == [
        ("c/d", "disabled"),
        ("pytorch/pytorch", "ineffective"),
    ]
