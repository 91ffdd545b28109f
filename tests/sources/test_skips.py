import os
from pathlib import Path

import pytest

from tests.fakes.issues import day
from tracker.reports.reader import reading
from tracker.reports.stats import count_ends
from tracker.sources.skips.finder import find_citations
from tracker.sources.skips.folder import scan_source

URL = "https://github.com/pytorch/pytorch/issues/1"
SKIP = f'@unittest.skip("{URL}")\ndef test_a(self): ...\n'


def scan(source, encoding="utf-8"):
    Path("t.py").write_bytes(source.replace("URL", URL).encode(encoding))
    return [(c.issue, c.line) for c in scan_source(Path(), "pytorch/pytorch").citations]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ('@skipIf(\n  IS_LINUX or ROCM,\n  "URL",\n)\ndef test_a(): ...', 3),
        ('@pytest.mark.xfail(reason=f"see URL on {x}")\nclass TestA: ...', 1),
        ("@unittest.expectedFailure  # URL\ndef test_a(): ...", 1),
        ("# Flaky: URL\n# on ROCm\n@skipIfRocm\ndef test_a(): ...", 1),
        ('def test_a(self):\n  if ROCM:\n    self.skipTest("flaky, #1")', 3),
        ('def test_a():\n  raise unittest.SkipTest("pytorch/pytorch#1")', 2),
        ('Op(skips=(\n  # URL\n  DecorateInfo(unittest.skip, "TestA"),\n))', 2),
        ('Op(decorators=[\n  DecorateInfo(skipIfRocm, "TestA"),  # URL\n])', 2),
        ('SKIPLIST = {\n  "add": None,\n  # URL\n  "mul": None,\n}', 3),
        ('expected_failures["cuda"] = [\n  "test_a",  # URL\n]', 2),
        ('known = {\n  # URL\n  "test_a": TestFailure(("cpu",)),\n}', 2),
        ('cases = [pytest.param(1, marks=pytest.mark.skip("URL"))]', 1),
        ('def test_a(self):\n  # URL\n  if ROCM:\n    self.skipTest("flaky")', 2),
        ('T.test_a = unittest.skipIf(ROCM, "URL")(T.test_a)', 1),
        ('xfails = {\n  "cuda": {\n    "add": {f16},  # URL\n  },\n}', 3),
        ('WHY = "URL"\n@skip(WHY)\ndef test_a(): ...', 2),
    ],
)
def test_skips_are_found(source, line):
    assert scan(source) == [(1, line)]


@pytest.mark.parametrize(
    "source",
    [
        'def test_a():\n  """Regression test for URL; do not skip."""',
        "def test_a():\n  # URL\n  run()",
        '@skip("slow")\ndef test_a():\n  # Regression test for URL\n  run()',
        '# URL\n\n@skip("slow")\ndef test_a(): ...',
        "x = 1  # URL\n@skip\ndef test_a(): ...",
        '# @skip("URL")\ndef test_a(): ...',
        'TEXT = """\n@skip("URL")\n"""',
        'Op(skips=(\n  # URL\n  DecorateInfo(toleranceOverride(1), "TestA"),\n))',
        "# URL\nOp(\n  skips=(DecorateInfo(unittest.skip),),\n)",
        '@skip("https://github.com/pytorch/vision/issues/1")\ndef test_a(): ...',
        '@skip("pytorch/vision#1")\ndef test_a(): ...',
        "def test_a():\n  # URL\n  model = skip_init(Linear)",
        "def test_a():\n  # URL\n  self._test_skip_connection()",
    ],
)
def test_a_mention_is_not_a_skip(source):
    assert scan(source) == []


@pytest.mark.parametrize(
    ("reason", "is_cited"),
    [
        ("hangs, gh-310", True),
        ("GH-310", True),
        ("GH#310 blunt", True),
        ("GH 310", True),
        ("issue#310", True),
        ("orchard#310", True),
        ("see Orchard/issues/310", True),
        ("made-up/orchard/issues/310", True),
        ("https://github.com/made-up/orchard/issues/310#issuecomment-5", True),
        ("fails on GH310", False),
        ("high-310", False),
        ("gh-3100", False),
        ("numpy#310", False),
        ("old-orchard#310", False),
        ("other/orchard#310", False),
        ("not-made-up/orchard#310", False),
        ("https://github.com/other/orchard/issues/310", False),
    ],
)
def test_the_ways_to_cite_an_issue_of_this_repository(reason, is_cited):
    Path("t.py").write_text(f'@skip("{reason}")\ndef test_a(): ...')

    citations = scan_source(Path(), "made-up/orchard").citations

    assert (310 in [citation.issue for citation in citations]) == is_cited


def conditions_in(source):
    data = source.replace("URL", URL).encode()
    return {c.conditional for c in find_citations("t.py", data, "pytorch/pytorch", {1})}


@pytest.mark.parametrize(
    "source",
    [
        '@unittest.skip("URL")\ndef test_a(): ...',
        '@pytest.mark.skip(reason="URL")\nclass TestA: ...',
        "@unittest.expectedFailure  # URL\ndef test_a(): ...",
        '@skipIf(True, "URL")\ndef test_a(): ...',
        '@skipUnless(False, "URL")\ndef test_a(): ...',
        '@pytest.mark.skipif(condition=True, reason="URL")\ndef test_a(): ...',
        '@pytest.mark.xfail(reason="URL", strict=True)\ndef test_a(): ...',
        '@skip_but_pass_in_sandcastle("URL")\ndef test_a(): ...',
        '@skipIfRocm(msg="URL")\n@skip("URL")\ndef test_a(): ...',
        '@skip("URL")\n@skipIfRocm(msg="URL")\ndef test_a(): ...',
        'class TestA:\n  def test_a(self):\n    self.skipTest("URL")\n    return',
        'class TestA:\n  def setUp(self):\n    raise SkipTest("URL")',
        'def test_a():\n  def f(): return 1\n  with grad():\n    pytest.xfail("URL")',
        'def test_a():\n  if True:\n    pytest.skip("URL")',
        'pytest.skip("URL", allow_module_level=True)',
        'pytestmark = pytest.mark.skip("URL")',
        '# URL\npytestmark = [pytest.mark.skip("slow")]',
        'T.test_a = unittest.skip("URL")(T.test_a)',
        'db = [Op(dtypes=ALL, skips=(DecorateInfo(unittest.skip("URL"), "T", "test_a"),))]',
        "Op(\n  # URL\n  skips=(DecorateInfo(unittest.skip, dtypes=None, active_if=True),),\n)",
        '@skipOps({\n  xfail("add"),  # URL\n})\ndef test_a(): ...',
        '@parametrize("n", [pytest.param(1, marks=pytest.mark.skip("URL"))])\ndef test_a(): ...',
    ],
)
def test_an_unconditional_skip(source):
    assert conditions_in(source) == {False}


@pytest.mark.parametrize(
    "source",
    [
        '@unittest.skipIf(IS_LINUX or TEST_WITH_ROCM, "URL")\ndef test_a(): ...',
        '@skipUnless(True, "URL")\ndef test_a(): ...',
        "@skipIfRocm  # URL\ndef test_a(): ...",
        '@skipIfTorchDynamo("URL")\ndef test_a(): ...',
        '@skipCUDAIf(True, "URL")\ndef test_a(): ...',
        '@expectedFailure("cuda")  # URL\ndef test_a(): ...',
        '@pytest.mark.skipif("sys.maxsize < 2**32", reason="URL")\ndef test_a(): ...',
        '@pytest.mark.xfail(WINDOWS, reason="URL")\ndef test_a(): ...',
        '@pytest.mark.xfail(condition=WINDOWS, reason="URL")\ndef test_a(): ...',
        '@decorateIf(unittest.skip("URL"), lambda params: params["n"])\ndef test_a(): ...',
        '@(skip("URL") if ROCM else identity)\ndef test_a(): ...',
        'def test_a(self):\n  # URL\n  if ROCM:\n    self.skipTest("flaky")',
        'def test_a(self):\n  if CPU:\n    run()\n  else:\n    self.skipTest("URL")',
        'def test_a(self):\n  if CPU:\n    return run()\n  self.skipTest("URL")',
        'def test_a():\n  try:\n    run()\n  except OSError:\n    pytest.skip("URL")',
        'def test_a():\n  for gpu in gpus():\n    pytest.skip("URL")',
        'def test_a():\n  ROCM and pytest.skip("URL")',
        'def test_a():\n  def test_inner():\n    pytest.skip("URL")',
        'def require_gpu():\n  pytest.skip("URL")',
        'if ROCM:\n  T.test_a = unittest.skip("URL")(T.test_a)',
        'T.test_a = unittest.skipIf(ROCM, "URL")(T.test_a)',
        'Op(skips=(DecorateInfo(unittest.skip("URL"), "T", "test_a", device_type="cuda"),))',
        'Op(skips=(DecorateInfo(unittest.skip("URL"), dtypes=(torch.half,)),))',
        'Op(skips=(DecorateInfo([unittest.skip("URL")], active_if=IS_LINUX),))',
        'Op(skips=(DecorateInfo(unittest.skip("URL"), **where),))',
        'Op(skips=(\n  # URL\n  DecorateInfo(skipIfRocm, "T"),\n))',
        "Op(\n  # URL\n  skips=(DecorateInfo(unittest.skip),) if ROCM else (),\n)",
        '@skipOps({\n  xfail("add", device_type="cpu"),  # URL\n})\ndef test_a(): ...',
        'SKIPLIST = {\n  "add",  # URL\n}',
        'cuda_failures = {\n  xfail("add"),  # URL\n}',
        '# URL\nrocm_skips.append(skip("add"))',
        'known = {\n  # URL\n  "test_a": TestFailure(("cpu",)),\n}',
    ],
)
def test_a_conditional_skip(source):
    assert conditions_in(source) == {True}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(encoding):
    assert scan("# é\r\n" + SKIP.replace("\n", "\r\n"), encoding) == [(1, 2)]


def test_source_is_never_run():
    assert scan(f"open('ran', 'w')\n{SKIP}") == [(1, 2)]
    assert not Path("ran").exists()


@pytest.mark.usefixtures("both_databases")
def test_a_skip_is_no_reenable_until_a_scan_finds_it_gone(tracker, github, cli):
    github.disable("test_a").close(day(2)).reopen(day(3)).close(day(10), pull=1)
    tracker.sync()
    file = Path("src/test_a.py")
    file.parent.mkdir()
    file.write_text(SKIP)
    assert "were not checked" in cli("stats").err
    assert cli("scan-source", "src").code == 0
    assert "were not checked" not in cli("stats").err
    row = tracker.rows()["test_a"]
    assert (row.status, row.skip, row.since) == ("skipped_in_source", "test_a.py:1", day(10))
    assert tracker.statuses(until=day(2.5)) == {"test_a": "reenabled"}
    ends = tracker.report(count_ends)
    assert (ends.reenabled, ends.not_back["skipped_in_source"]) == (1, 1)

    file.write_text("def broken(:\n")
    assert "Ignored test_a.py" in cli("scan-source", "src").err
    assert tracker.statuses() == {"test_a": "skipped_in_source"}

    file.write_text("def test_a(self): ...\n")
    tracker.configure(checkout="src")
    tracker.sync(day(101))
    row = tracker.rows()["test_a"]
    assert (row.status, row.since, tracker.report(count_ends).reenabled) == (
        "reenabled",
        day(101),
        2,
    )
    assert tracker.statuses(until=day(50)) == {"test_a": "skipped_in_source"}


@pytest.mark.usefixtures("both_databases")
def test_a_skip_goes_on_when_its_condition_or_its_class_changes(tracker, github, cli):
    def scanned(source):
        Path("src/test_a.py").write_text(source.replace("URL", URL))
        (citation,) = cli("scan-source", "src", "--format", "json").json
        with reading(tracker.db) as reader:
            (history,) = reader.histories([tracker.rows()["test_a"].id])
        assert [(skip.start, skip.end) for skip in history.skips] == [(day(10), None)]
        return citation["conditional"], history.skips[0].conditional

    github.disable("test_a").close(day(10))
    tracker.sync()
    Path("src").mkdir()

    assert scanned('class TestA:\n  @skipIf(ROCM, "URL")\n  def test_a(): ...') == (True, True)
    assert scanned('class TestB:\n  @skip("URL")\n  def test_a(): ...') == (False, False)


def test_a_skip_on_one_test_of_a_list_says_nothing_of_the_others(tracker, github, cli):
    body = "disable the following tests:\n```\ntest_a_cuda (m.T)\ntest_ab_cuda (m.T)\n```"
    github.add("DISABLED MULTIPLE x", body).close(day(101))
    tracker.sync()
    Path("t.py").write_text(SKIP)
    cli("scan-source", ".")
    assert set(tracker.statuses().values()) == {"disabled"}
    tracker.sync(day(102))
    assert tracker.statuses() == {"test_a_cuda": "skipped_in_source", "test_ab_cuda": "reenabled"}


def test_an_empty_folder_is_refused_rather_than_taken_for_no_skips(tracker, github, cli):
    github.disable("test_a")
    tracker.sync()
    Path("unmounted").mkdir()
    result = cli("scan-source", "unmounted")
    assert (result.code, "no Python file" in result.err) == (1, True)


def test_every_report_has_a_test_come_back_when_its_skip_is_removed(tracker, github, cli):
    github.disable("test_a").close(day(99))
    tracker.sync()
    Path("t.py").write_text(SKIP)
    cli("scan-source", ".")
    tracker.sync(day(101))
    Path("t.py").write_text("")
    cli("scan-source", ".")

    def ask(*arguments):
        return cli(*arguments, "--format", "json").json

    assert [row["outcome"] for row in ask("list", "--status", "all")] == ["reenabled"]
    assert ask("stats")["ends"]["reenabled"] == 1
    for since in (day(98), day(100)):
        assert [row["change"] for row in ask("compare", since)] == ["reenabled"]
    assert [row["change"] for row in ask("compare", day(98), day(100))] == ["skipped_in_source"]
    digest = ask("digest", "preview", "--from", day(98))
    assert (len(digest["skipped_in_source"]), len(digest["skips_removed"])) == (1, 1)


@pytest.mark.parametrize(
    "source",
    [
        '# URL\ndig_skips = (\n  {skip("dig")}\n  if ROCM\n  else set()\n)',
        '# URL\n# and more\nSKIPLIST = [\n  "add",\n]',
        'SKIPLIST = [  # URL\n  "add",\n]',
        '# URL\nknown = {\n  xfail("add"),\n}',
        '# URL\nxfails |= {\n  "add",\n}',
        '# URL\nxfails.update({\n  "add",\n})',
        '# URL\nskips.append("add")',
        "Op(\n  # URL\n  skips=(\n    DecorateInfo(unittest.skip),\n  ),\n)",
    ],
)
def test_a_comment_on_a_whole_table(source):
    assert [issue for issue, _ in scan(source)] == [1]


@pytest.mark.parametrize(
    "source",
    [
        "# URL\nskip_connection = Linear(3, 3)",
        "# URL\nskips = []",
        "def test_a():\n  # URL\n  skip_dims = [\n    1,\n  ]",
        "# URL\nskips = (\n  DecorateInfo(toleranceOverride(1)),\n)",
        'x = ("# URL", [skip("why")])',
    ],
)
def test_a_comment_on_other_data_is_a_mention(source):
    assert scan(source) == []


LISTED = [
    "test_sow_cuda (m.TestACUDA)",
    "test_sow_late (m.TestA)",
    "test_sower (m.TestA)",
    "test_sow (m.TestB)",
]
FIELD = """
{on_class}
class TestA:
    {on_sow}
    def test_sow(self): ...
    def test_sow_late(self): ...
class TestB:
    def test_sow(self): ...
{table}
"""


@pytest.mark.parametrize(
    ("place", "skip", "skipped"),
    [
        ("on_sow", '@skip("#1")', "test_sow_cuda"),
        ("on_class", '@skip("#1")', "test_sow_cuda test_sow_late test_sower"),
        ("table", 'SKIPS = ["test_sow_late"]  # issue 1', "test_sow_late"),
        ("table", 'SKIPS = ["sow"]  # issue 1', ""),
    ],
)
def test_a_skip_of_a_list_is_on_its_own_function(tracker, github, cli, place, skip, skipped):
    body = "disable the following tests:\n```\n" + "\n".join(LISTED) + "\n```"
    github.add("DISABLED MULTIPLE in the field", body).close(day(1))
    tracker.sync()
    Path("t.py").write_text(
        FIELD.format(**{"on_class": "", "on_sow": "", "table": "", place: skip})
    )
    cli("scan-source", ".")
    assert set(tracker.rows(statuses=("skipped_in_source",))) == set(skipped.split())


def test_a_skip_of_a_one_test_issue_is_on_the_test_that_it_named_last(tracker, github, cli):
    issue = github.disable("test_typo").rename(day(1), "DISABLED test_made_from_a (m.TestA)")
    issue.close(day(2))
    tracker.sync()
    Path("t.py").write_text(SKIP)
    cli("scan-source", ".")
    assert tracker.statuses() == {"test_typo": "reenabled", "test_made_from_a": "skipped_in_source"}


HOSTILE = {
    "an unknown codec": b"# coding: nonsense\n",
    "a codec that is not for text": b"# coding: hex\n",
    "a codec that fails": b"# coding: undefined\n",
    "nul bytes": b"\0\0x = 1\n",
    "deep brackets": b"x = " + b"(" * 5000,
    "a long sum": b"x = 1" + b" + 1" * 100_000 + b"  # issue 1",
    "a sum that only we find deep": b"x = 1" + b" + 1" * 1500 + b"  # issue 1",
    "many signs": b"x = " + b"-" * 100_000 + b"1",
    "too large": b"#" * (5 * 2**20 + 1),
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_no_file_ends_a_scan_or_its_own_skips(tracker, github, cli, kind):
    github.disable("test_a").close(day(1))
    tracker.sync()
    Path("t.py").write_text(SKIP)
    cli("scan-source", ".")
    Path("t.py").write_bytes(HOSTILE[kind])
    result = cli("scan-source", ".")
    assert result.code == 0
    assert "Ignored t.py" in result.err
    assert tracker.statuses() == {"test_a": "skipped_in_source"}


def test_a_folder_that_cannot_be_read_keeps_its_skips(tracker, github, cli, monkeypatch):
    github.disable("test_a").close(day(1))
    tracker.sync()
    Path("src/locked").mkdir(parents=True)
    Path("src/locked/t.py").write_text(SKIP)
    Path("src/other.py").touch()
    cli("scan-source", "src")
    scandir = os.scandir

    def refuse(path):  # no permission stops root, whom CI runs as
        if path.endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert "Ignored locked" in cli("scan-source", "src").err
    assert tracker.statuses() == {"test_a": "skipped_in_source"}
