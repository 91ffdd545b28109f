import pytest

from tracker.encoding import decode
from tracker.errors import SourceError

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]


@pytest.mark.parametrize("encoding", [*UNICODE, "utf-32-be", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        'name = "Zoë"\n',
        '[{"a":"“x” €5"}]',
        "charset=utf-8 é",
        "number,title\n" * 500 + "1,ü",
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_short_files_and_lone_accents_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["a=1", "café", "# é", "\x1b[31mFAILED\x1b[0m", "\x1b[31mé\x1b[0m"]
)
def test_a_few_characters_and_coloured_logs_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_that_is_too_short_to_recognise_is_refused(encoding):
    with pytest.raises(SourceError, match="save it again as UTF-8"):
        decode("a=1".encode(encoding))


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", ['name = "caf😀"', 'name = "caf中"', "title: Привет"])
def test_other_scripts_are_not_taken_for_windows_1252(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_every_line_ends_in_lf():
    assert decode(b"a\r\nb\rc\n\x1a") == "a\nb\nc\n"


def test_a_file_that_is_cut_inside_a_character_is_refused():
    with pytest.raises(SourceError, match="cut short"):
        decode("number,title\n1,DISABLED a".encode("utf-16")[:-1])
