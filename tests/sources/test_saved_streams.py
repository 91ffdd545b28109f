"""Files are streamed in bounded memory, and a file that was cut short is refused."""

import gzip
import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import saved
from benchmarks.rig import Plan, Rig
from tests.conftest import CLOSED_PORT
from tests.sources.test_saved import GH, REST, listed, run_import, table
from tests.support import examples
from tracker.encoding import encoding_of
from tracker.errors import SourceError
from tracker.sources.saved import files, read_rows
from tracker.sources.saved.json_rows import SearchCounts

ISSUES = [REST[0] | {"body": "é 😀 中\r\n" * 9, "repository": {"full_name": "a/b"}}, *REST[1:]]
GRAPHQL = {"data": {"repository": {"name": "b", "issues": {"nodes": GH, "totalCount": 9}}}}
# A cut between two documents leaves a whole file.
DOCUMENTS = {
    "array": [json.dumps(ISSUES, indent=1, ensure_ascii=False)],
    "search": [json.dumps({"items": ISSUES, "total_count": 9, "incomplete_results": True})],
    "sorted keys": [json.dumps(ISSUES, sort_keys=True)],
    "graphql": [json.dumps(GRAPHQL)],
    "two wrappers": [json.dumps({"repository": "a/b", "issues": GH[:1], "items": GH[1:]})],
    "lines": [json.dumps(issue) + "\n" for issue in ISSUES],
    "pages": [json.dumps([issue]) for issue in ISSUES],
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]


def read(data):
    Path("saved").write_bytes(data if isinstance(data, bytes) else data.encode())
    warnings = []
    return list(read_rows("saved", warnings, SearchCounts())), warnings


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("form", DOCUMENTS)
def test_json_gives_the_same_rows_in_any_encoding_and_block_size(monkeypatch, form, encoding):
    text = "".join(DOCUMENTS[form])
    rows, warnings = read(text)
    assert [row.values["number"] for row in rows] == [1001, 1002, 1003]
    monkeypatch.setattr(files, "BLOCK_SIZE", 64)
    assert read(text.encode(encoding)) == (rows, warnings)


@pytest.mark.parametrize("encoding", [*ENCODINGS, "cp1252"])
@pytest.mark.parametrize("padding", range(4))
def test_the_first_accent_may_come_late_in_a_file(monkeypatch, encoding, padding):
    monkeypatch.setattr(files, "BLOCK_SIZE", 128)
    header = "number,title,body\r\n1,a,"
    plain = "x" * (1022 + padding - len(header) - 1)  # the accent is at the end of a block
    [row], _ = read(f'{header}"{plain}é\r\nand €5"\r\n'.encode(encoding))
    assert row.values["body"] == f"{plain}é\nand €5"


@pytest.mark.parametrize("form", DOCUMENTS)
@examples(40)
@given(encoding=st.sampled_from(ENCODINGS), choices=st.data())
def test_json_that_is_cut_inside_a_document_is_refused(form, encoding, choices):
    documents = DOCUMENTS[form]
    index = choices.draw(st.integers(0, len(documents) - 1))
    before = "".join(documents[:index])
    start = len((before + documents[index][0]).encode(encoding))
    end = len((before + documents[index].strip()).encode(encoding))
    cut = choices.draw(st.integers(start, end - 1))
    with pytest.raises(SourceError):
        read("".join(documents).encode(encoding)[:cut])


@examples(150)
@given(encoding=st.sampled_from([*ENCODINGS, "cp1252"]), choices=st.data())
def test_a_cut_table_is_refused_unless_the_cut_is_in_or_after_a_last_cell(encoding, choices):
    data = table().encode(encoding)
    whole_rows, _ = read(data)
    cut = choices.draw(st.integers(0, len(data) - 1))
    try:
        rows, warnings = read(data[:cut])
    except SourceError:
        return
    for row, whole in zip(rows, whole_rows, strict=False):
        assert (
            row.may_be_cut or row.is_note or row.possible_titles[:-1] == whole.possible_titles[:-1]
        )
        assert row == whole or "no line break" in warnings[0]


@examples(60)
@given(encoding=st.sampled_from(["utf-16", "utf-16-le", "utf-16-be"]), choices=st.data())
def test_a_table_that_is_cut_inside_a_wide_character_is_refused(encoding, choices):
    data = table().encode(encoding)
    characters = choices.draw(st.integers(0, len(data) // 2 - 1))
    with pytest.raises(SourceError):
        read(data[: 2 * characters + 1])


@pytest.mark.parametrize("padding", range(64))
def test_half_a_surrogate_pair_is_replaced_wherever_a_block_ends(monkeypatch, padding):
    monkeypatch.setattr(files, "BLOCK_SIZE", 64)
    body = " " * padding + "\ude00 😀 \\ud83d \ud83d\nPlatforms: rocm" + " " * 128
    [row], _ = read(json.dumps([{"title": "a", "body": body}]))
    assert row.values["body"].strip() == "\ufffd 😀 \\ud83d \ufffd\nPlatforms: rocm"


@pytest.mark.parametrize("errors", [[], [{"path": ["search", "nodes", 0]}]])
def test_a_null_among_the_nodes_is_skipped(errors):
    rows, warnings = read(
        json.dumps({"data": {"search": {"nodes": [None, *GH]}}, "errors": errors})
    )
    assert len(rows) == 3
    assert warnings == ["skipped 1 null in its list of issues"]


def test_a_json_error_gives_the_line_and_the_item():
    with pytest.raises(SourceError, match="line 2, item 3: the JSON is broken"):
        read('[{"title": "a"},\n{"title": "b"}, {"title": c}]')


@pytest.mark.parametrize("text", [table(), json.dumps(REST)], ids=["table", "json"])
@examples(40)
@given(choices=st.data())
def test_gzip_that_is_cut_anywhere_is_refused(text, choices):
    data = gzip.compress(text.encode(), mtime=0)
    with pytest.raises(SourceError):
        read(data[: choices.draw(st.integers(0, len(data) - 1))])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("[" * 51 + "]" * 51, "nested over 50 levels"),
        ('{"data":' * 51 + "1" + "}" * 51, "nested over 50 levels"),
        ('{"title":' + "[" * 100_000, "nested over 50 levels"),
        ('{"data": {"search": {"nodes": []}}, "errors": ["Timed out"]}', "Timed out"),
        ('{"data": {"repository": null}}', "but None was found"),
        ('[{"title": "a"}, 7]', "but 7 was found"),
        ('[{"number": ' + "9" * 5000 + "}]", "save it again"),
        ('[{"title": "a"}] <html>', "the JSON is broken"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_is_too_deep_or_holds_no_issues_is_refused(data, words):
    with pytest.raises(SourceError, match=words):
        read(data)


@pytest.mark.parametrize("start", ['[{"title": "', 'number,title\n1,"'])
@pytest.mark.parametrize("filler", ["aa", "a\\n"])
def test_one_endless_row_is_refused(monkeypatch, start, filler):
    monkeypatch.setattr(files, "BLOCK_SIZE", 256)
    monkeypatch.setattr(files, "MAX_ROW_LENGTH", 1000)
    with pytest.raises(SourceError, match="over 1,000 characters"):
        read(start + filler * 2000)


def many_issues(count, body=""):
    closed = REST[1] | {"html_url": None, "body": body}
    return [
        closed | {"number": n, "title": f"DISABLED test_{n} (__main__.TestA)"}
        for n in range(1, count + 1)
    ]


def test_streaming_holds_a_small_part_of_the_file():
    Path("saved").write_text(json.dumps({"items": many_issues(1500, body="word " * 2000)}))
    encoding_of(b"a")  # chardet loads its models once
    tracemalloc.start()
    try:
        count = sum(1 for _ in read_rows("saved", [], SearchCounts()))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 1500
    assert peak < Path("saved").stat().st_size / 2


@pytest.mark.usefixtures("both_databases")
def test_a_large_file_is_stored_whole_or_not_at_all(cli):
    issues = many_issues(600)
    reopened = issues[499] | {"state": "open", "updated_at": "2026-05-01T00:00:00Z"}
    text = json.dumps([reopened, *issues])
    assert "cut short" in run_import(cli, text[:-1]).err
    assert "no data yet" in cli("list").err

    assert "600 tracked issues added" in run_import(cli, text).err
    assert len(listed(cli)) == 600
    [still_open] = cli("list", "--format", "json").json
    assert still_open["episodes"] == 2


def test_the_benchmark_imports_what_it_generates(tmp_path):
    plan = Plan(small=Rig(CLOSED_PORT, tmp_path / "unused.db"), large=None, repeats=1, pages=[])
    peak, *_ = saved.measure(plan, dumps=saved.DUMPS[-1:], megabytes=1)
    assert "CSV, long bodies" in peak.what
    assert peak.value > 0
