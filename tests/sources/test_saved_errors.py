"""Saved files that are rounded, incomplete or invalid."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from tests.sources.test_saved import run_import

CASES = Path(__file__).parents[1] / "cases" / "saved"
HEADER = "number,title,body,state,created_at,closed_at\n"
TITLE = "DISABLED test_a (__main__.TestA)"
GOOD_ROW = f"1,{TITLE},Platforms: mac,open,2026-03-02,\n"


def rows(cli):
    return cli("list", "--status", "all", "--format", "json").json


def assert_refused(cli, result, words):
    assert result.code == 1
    assert words in result.err
    assert "no data yet" in cli("list").err


def issue(**fields):
    return json.dumps(
        {"number": 1, "title": TITLE, "state": "open", "created_at": "2026-03-02"} | fields
    )


def test_an_issue_that_was_opened_and_closed_on_one_day_has_an_episode(cli):
    cli("import", CASES / "same-day.csv")
    episodes = {row["name"]: row["episodes"] for row in rows(cli)}
    assert episodes == {"test_same_day": 1, "test_other": 1}
    assert "0 tracked issues added" in cli("import", CASES / "same-day.csv").err


@pytest.mark.parametrize(
    "times",
    ["2026-03-02 09:00,2026-03-02 09:00", "2026-03-02 09:00,2026-03-02", "2026-03-02,2026-03-02"],
)
def test_a_rounded_close_ends_an_issue_that_was_seen_open_that_day(cli, times):
    run_import(cli, issue(created_at="2026-03-02T09:00:00Z"))
    run_import(cli, HEADER + f"1,{TITLE},,closed,{times}\n")
    [row] = rows(cli)
    assert row["status"] == "reenabled"
    assert row["episodes"] == 1


def test_importing_again_brings_back_an_issue_that_was_stored_with_no_time_open(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("tracker.sources.saved.rows._MIN_TIME_OPEN", timedelta(0))
        cli("import", CASES / "same-day.csv")
    assert len(rows(cli)) == 1
    cli("import", CASES / "same-day.csv")
    assert len(rows(cli)) == 2


@pytest.mark.parametrize("options", [[], ["--skip-bad-rows"]])
def test_a_table_that_was_cut_short_is_refused(cli, options):
    result = cli("import", CASES / "cut-short.csv", *options)
    assert_refused(cli, result, "row 3: the file stops inside this row")


def test_a_table_cut_inside_an_untracked_issue_is_refused(cli):
    assert_refused(cli, run_import(cli, HEADER + GOOD_ROW + "2,A bu"), "cut short")


def test_a_whole_last_row_needs_no_line_break(cli):
    result = run_import(cli, HEADER + GOOD_ROW.strip())
    assert "no line break ends row 2" in result.err
    assert len(rows(cli)) == 1


def test_an_internal_id_is_not_an_issue_number(cli):
    assert_refused(cli, cli("import", CASES / "id-column.csv"), "`id` is GitHub's internal id")


@pytest.mark.parametrize("internal_id", ["2734100221", "I_kwDOA", "7.3E+08"])
def test_other_forms_of_an_internal_id_are_refused(cli, internal_id):
    table = f"id,title,state,created\n{internal_id},{TITLE},open,2026-03-02\n"
    assert_refused(cli, run_import(cli, table), "`id` is GitHub's internal id")


def test_a_column_of_numbers_may_be_called_id(cli):
    run_import(cli, f"ID,title,state,created\n1234,{TITLE},open,2026-03-02\n")
    assert rows(cli)[0]["issues"] == [1234]


def test_a_search_that_lacks_pages_gives_a_warning(cli):
    assert "it holds 1 of 40 results" in cli("import", CASES / "short-search.json").err


def test_the_pages_of_a_search_add_up(cli):
    pages = [f'{{"total_count": 2, "items": [{issue(number=number)}]}}' for number in (1, 2)]
    assert "results" not in run_import(cli, "".join(pages)).err


def test_open_issues_that_a_newer_file_lacks_give_a_warning(cli):
    assert "missing" not in cli("import", CASES / "snapshot-jan.json").err
    result = cli("import", CASES / "snapshot-aug.json")
    assert "2 open issues (#71, #72) are missing" in result.err
    assert "may be closed" in result.err


def test_an_older_file_may_lack_open_issues(cli):
    cli("import", CASES / "snapshot-aug.json")
    assert "missing" not in cli("import", CASES / "snapshot-jan.json").err


def test_a_field_of_platforms_stands_in_for_the_body(cli):
    result = cli("import", CASES / "platforms-field.json")
    assert "no bodies" not in result.err
    assert rows(cli)[0]["platforms"] == ["xpu"]


def test_a_column_of_platforms_stands_in_for_the_body(cli):
    run_import(cli, f"number,title,state,created,Platform\n1,{TITLE},open,2026-03-02,mac; rocm\n")
    assert rows(cli)[0]["platforms"] == ["mac", "rocm"]


def test_a_body_wins_over_the_field(cli):
    result = run_import(cli, issue(body="It fails.", platforms=["mac"]))
    assert "CI reads the body" in result.err
    assert rows(cli)[0]["platforms"] != ["mac"]


def test_the_field_does_not_make_a_list_unreadable(cli):
    run_import(cli, issue(title="DISABLED MULTIPLE tests", platforms=["mac"]))
    assert "unreadable" not in cli("audit", "--format", "json").out


def test_a_real_body_replaces_a_placeholder_but_not_the_reverse(cli):
    run_import(cli, issue(platforms=["mac"]))
    run_import(cli, issue(body="Platforms: mac\n\nTest file path: `test_beds.py`"))
    run_import(cli, issue(platforms=["rocm"], updated_at="2026-04-01"))
    [row] = cli("list", "--search", "test_beds", "--format", "json").json
    assert row["platforms"] == ["rocm"]


def test_stray_quotes_in_an_untracked_issue_are_ignored(cli):
    result = cli("import", CASES / "stray-quotes.csv")
    assert "skipped 1 invalid untracked row" in result.err
    assert rows(cli)[0]["issues"] == [102]


@pytest.mark.parametrize(
    "invalid_row",
    [
        "x,A bug,,open,2026-03-02,",
        "2,A bug,,pending,2026-03-02,",
        "2,A bug,,closed,2026-03-02,",
        "2,A bug,,open,soon,",
        "2,A bug, with a comma,,open,2026-03-02,x",
        '2,A bug,"Two\nlines, "quoted" here",open,2026-03-02,',
    ],
)
def test_other_errors_in_an_untracked_issue_are_ignored(cli, invalid_row):
    assert run_import(cli, f"{HEADER}{invalid_row}\n{GOOD_ROW}").code == 0
    assert len(rows(cli)) == 1


def test_the_date_order_of_tracked_issues_takes_precedence(cli):
    run_import(cli, HEADER + f"1,{TITLE},,open,25/03/2026,\n2,A bug,,open,03/25/2026,\n")
    assert rows(cli)[0]["since"] == "2026-03-25T00:00:00Z"


@pytest.mark.parametrize(
    "table",
    [
        f'{HEADER}2,"A bug,,open,2026-03-02,\n1,"{TITLE}",,open,2026-03-02,\n',
        f"{HEADER}1,234,{TITLE},,open,2026-03-02,\n",
    ],
    ids=["swallowed by an open quote", "pushed into the next column"],
)
def test_a_tracked_issue_cannot_hide_in_a_row_that_looks_untracked(cli, table):
    assert_refused(cli, run_import(cli, table), "row 2")


def test_a_stored_issue_that_lost_its_prefix_must_be_valid(cli):
    run_import(cli, HEADER + GOOD_ROW)
    assert run_import(cli, HEADER + "1,Fixed,,open,soon,\n").code == 1


def test_the_error_suggests_skip_bad_rows(cli):
    assert_refused(cli, cli("import", CASES / "no-close-time.json"), "add --skip-bad-rows")
    result = cli("import", CASES / "no-close-time.json", "--skip-bad-rows")
    assert "#106 (item 2) was skipped: the closing time is missing" in result.err
    assert [row["issues"] for row in rows(cli)] == [[105]]


def test_many_errors_are_summarised(cli):
    table = HEADER + "".join(f"{n},{TITLE},,state {n},2026-03-02,\n" for n in range(2, 32))
    table += GOOD_ROW
    assert "and 25 more" in run_import(cli, table).err
    assert "10 more invalid rows" in run_import(cli, table, "--skip-bad-rows").err


@pytest.mark.parametrize("options", [[], ["--skip-bad-rows"]])
def test_a_file_with_no_good_row_is_refused_without_advice_to_skip(cli, options):
    result = cli("import", CASES / "id-column.csv", *options)
    assert_refused(cli, result, "internal id")
    assert "--skip-bad-rows" not in result.err


@pytest.mark.parametrize(
    "ending",
    [
        "Exported from GitHub on 3 May",
        "Exported on May 3, 2026",
        "2,Docs typo,x,open,2026-03-02",
        f"2,Docs typo,x,open,2026-03-02\n3,{TITLE},x,open,2026-03-02",
    ],
)
def test_a_whole_table_may_end_in_a_short_line(cli, ending):
    result = run_import(cli, HEADER + GOOD_ROW + ending)
    assert result.code == 0
    assert "no line break ends" in result.err
    assert len(rows(cli)) == 1


@pytest.mark.parametrize(
    "table",
    [
        f"{HEADER}{GOOD_ROW}2,{TITLE},x,open,2026-03-02",
        f"{HEADER}{GOOD_ROW}2,Docs typo,x,open,2026-",
        "number,created,state,title,body\n2,2026-03-02,open,DISAB",
    ],
)
def test_a_short_last_row_that_matters_or_shows_a_cut_is_refused(cli, table):
    assert_refused(cli, run_import(cli, table, "--skip-bad-rows"), "cut short")


@pytest.mark.parametrize(
    "row",
    [
        '2,Crash,"It says "boom" and\nTODO fix it\nthanks",open,2026-03-02,',
        f'2,"A bug,,open,2026-03-02,\n3,"{TITLE}",,open,2026-03-02,',
    ],
)
def test_an_unclosed_quote_refuses_the_file_since_it_can_hide_other_rows(cli, row):
    result = run_import(cli, f"{HEADER}{GOOD_ROW}{row}\n{GOOD_ROW}", "--skip-bad-rows")
    assert_refused(cli, result, "row 3: the quoting is broken")


def test_a_tracked_row_with_stray_quotes_can_be_skipped(cli):
    table = f'{HEADER}2,{TITLE},"It says "boom" here",open,2026-03-02,\n{GOOD_ROW}'
    result = run_import(cli, table, "--skip-bad-rows")
    assert "#2 (row 2) was skipped: the quoting is broken" in result.err
    assert rows(cli)[0]["issues"] == [1]


def test_the_pages_of_a_search_add_up_across_files(cli):
    for number in (1, 2, 3):
        Path(f"p{number}").write_text(f'{{"total_count": 3, "items": [{issue(number=number)}]}}')
    assert "hold 2 of 3 results" in cli("import", "p1", "p2", "p2").err
    assert "results" not in cli("import", "p1", "p2", "p3").err
