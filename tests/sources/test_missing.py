"""`test_not_found`: raised for a test that is surely gone, and never for a generated one."""

import ast
from pathlib import Path

import pytest

from tests.fakes.git import Upstream
from tests.fakes.github import REPO
from tests.fakes.issues import day
from tests.support import CASES
from tracker.conventions import identity
from tracker.conventions.none import NoRules
from tracker.conventions.pytorch import PyTorch
from tracker.conventions.rules import Rules
from tracker.sources.skips.missing import candidates_if_missing

PIPE = "class TestPipe(TestCase):\n    def test_drip(self): ...\n"
TAP = "class TestTap(TestCase):\n    def test_flow(self): ...\n"


def verdict(source, node_id, convention=PyTorch):
    *classes, name = node_id.split("::")
    test = identity.TestIdentity.of(name, tuple(classes))
    return candidates_if_missing(ast.parse(source), test, convention(Rules()))


@pytest.mark.parametrize(
    ("source", "node_id"),
    [
        (PIPE, "TestPipe::test_drip"),
        (PIPE, "TestPipeCUDA::test_drip_cuda_float32"),
        (PIPE, "TestPipe::test_drip_size_3"),
        (PIPE, "TestPipe::test_drip[3]"),
        (PIPE, "TestPi::test_drip"),
        (PIPE, "test_drip"),
        (PIPE, "TestPipe::"),
        (PIPE, ""),
        (PIPE, "pipes.Pipe.drip"),
        (PIPE.replace("drip", "drip_cuda_float32"), "TestPipe::test_drip"),
        ("def test_flow(): ...", "test_flow[1]"),
        ("from taps import test_flow", "test_flow"),
        ("from taps import TestTap", "test_flow"),
        ("class A:\n  class TestB:\n    def test_flow(self): ...", "A::TestB::test_flow"),
        (PIPE + "class TestHose(TestPipe): ...", "TestHose::test_drip"),
        (PIPE + "    if WET:\n        def test_flow(self): ...", "TestPipe::test_flow"),
        (PIPE + "from taps import TestTap", "TestTapCPU::test_flow_cpu"),
        (PIPE + "from taps import TestTap as Other", "TestTap::test_flow"),
        (PIPE + "instantiate_device_type_tests(taps.TestTap, globals())", "TestTapCPU::test_flow"),
        (PIPE + "TestTap = make(3)", "TestTap::test_flow"),
        (PIPE + "make_dynamic(TestPipe)", "DynamicTestPipe::test_drip_dynamic"),
        (PIPE + "generate_into(__name__)", "TestTap::test_flow"),
        (PIPE + "Made = type(name, (TestCase,), tests)", "TestTap::test_flow"),
        (PIPE + "globals()[name] = made", "TestTap::test_flow"),
        (PIPE + "def load_tests(loader, tests, pattern): ...", "TestTap::test_flow"),
        ("def make():\n    class TestTap(Base): ...\nMade = make()", "TestTap::test_flow"),
        ("@variants\n" + PIPE, "SlowTestPipe::test_drip"),
    ],
)
def test_a_test_that_may_be_there_is_not_missing(source, node_id):
    assert verdict(source, node_id) is None


@pytest.mark.parametrize(
    "source",
    [
        PIPE + "    test_flow = make_test(3)",
        PIPE + "    locals().update(made)",
        PIPE + "    add_tests()",
        PIPE + "    @expand(cases, name_func=name)\n    def check(self): ...",
        PIPE + "TestPipe.test_flow = flow",
        PIPE + "setattr(TestPipe, name, flow)",
        PIPE + "def add(): attach()\ndef attach(): setattr(find(), name, flow)\nadd()",
        PIPE + "copy_tests(Template, TestPipe, 'cpu')",
        PIPE + "for suite in [TestPipe]:\n    fill(suite)",
        PIPE + "from taps import *",
        PIPE + "if WET:\n    from taps import TestPipe",
        PIPE + "class TestPipeLong(Imported): ...",
        "@with_more_tests\n" + PIPE,
        PIPE.replace("TestCase", "TestCase, metaclass=Maker"),
        PIPE.replace("TestCase", "TapMixin, TestCase"),
        PIPE.replace("TestCase", "make_base()"),
        "class TestCase(Imported): ...\n" + PIPE,
        "class TestCase:\n    def __init_subclass__(cls): fill(cls)\n" + PIPE,
    ],
)
def test_a_class_that_may_gain_tests_lacks_none(source):
    assert verdict(source, "TestPipe::test_flow") is None


@pytest.mark.parametrize(
    "source",
    [
        PIPE,
        PIPE + "instantiate_device_type_tests(TestPipe, globals(), only_for='cuda')",
        PIPE + "common_utils.instantiate_parametrized_tests(TestPipe)",
        PIPE + "if __name__ == '__main__':\n    run_tests()",
        PIPE + "    def test_other(self): setattr(self, 'a', globals())",
        "@instantiate_parametrized_tests\n@unittest.skipIf(DRY, 'dry')\n" + PIPE,
        PIPE.replace("TestCase", "torch._dynamo.test_case.TestCase"),
        "from cases import TestCase as Base\n" + PIPE.replace("TestCase", "Base"),
    ],
)
def test_harmless_code_does_not_hide_a_missing_test(source):
    assert verdict(source, "TestPipeCUDA::test_flow_cuda") == ()
    assert verdict(source, "TestOld::test_drip") == ("TestPipe",)


def test_candidates_are_the_classes_that_have_or_inherit_the_test():
    source = PIPE + TAP + "class TestHose(TestTap): ..."
    assert verdict(source, "TestPipe::test_flow") == ("TestHose", "TestTap")


def test_a_candidate_shares_more_than_the_start_of_the_name():
    assert verdict(PIPE, "TestOldCUDA::test_drip_cuda") == ("TestPipe",)
    assert verdict(PIPE, "TestOldCUDA::test_drip_cuda_float32") == ("TestPipe",)
    assert verdict(PIPE, "TestOld::test_drip_stops_at_night") == ()


def test_a_function_or_a_whole_class_can_be_missing():
    assert verdict(PIPE, "test_flow") == ()
    assert verdict(PIPE, "TestTap::") == ()


def test_only_pytorch_takes_a_class_by_its_first_letters():
    assert verdict(PIPE, "TestPi::test_drip", NoRules) == ("TestPipe",)


@pytest.fixture(params=["scan-source", "collect"])
def read_source(request, cli, monkeypatch):
    """Commits files, and has the tracker read them from the folder or through git."""
    upstream = Upstream("upstream")
    monkeypatch.setenv("TRACKER_SOURCE_URL", upstream.url)
    command = [request.param]
    if request.param == "scan-source":
        command.append(upstream.folder)

    def read(files):
        upstream.commit(day(1), files)
        result = cli(*command)
        assert result.code == 0, result.err

    return read


def load_case(cli, name, file):
    """Import a case's issues, and return the text of its file."""
    folder = Path(CASES, "source", name)
    assert cli("import", folder / "issues.json", "--repo", REPO).code == 0
    return (folder / file).read_text()


def not_found(cli):
    findings = cli("audit", "--format", "json").json
    return [finding for finding in findings if finding["code"] == "test_not_found"]


def test_a_renamed_class_is_reported_until_it_comes_back(cli, read_source):
    renamed = load_case(cli, "renamed", "test_pipe.py")
    assert not_found(cli) == []

    read_source({"test/test_pipe.py": renamed})
    [finding] = not_found(cli)
    assert finding["issue"] == 171
    assert "test/test_pipe.py has no test_drip of OldPipeTests" in finding["message"]
    assert "NewPipeTests" in finding["fix"]

    read_source({"test/test_pipe.py": renamed.replace("NewPipe", "OldPipe")})
    assert not_found(cli) == []


def test_a_file_that_cannot_be_parsed_raises_no_finding(cli, read_source):
    renamed = load_case(cli, "renamed", "test_pipe.py")
    read_source({"test_pipe.py": renamed + "def broken(:"})
    assert not_found(cli) == []


def test_a_comment_above_a_table_is_a_skip(cli, read_source):
    read_source({"test_soil.py": load_case(cli, "above-table", "test_soil.py")})
    [row] = cli("list", "--status", "not_running", "--format", "json").json
    assert row["name"] == "test_dig_cuda_float32"
    assert row["status"] == "skipped_in_source"
    assert not_found(cli) == []
