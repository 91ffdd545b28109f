"""A line of a log or a command gets CI's answer, and other text is said not to be understood."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.dashboard.support import shared_dashboard
from tests.fakes.issues import day
from tests.fakes.junit import attempts, saved
from tests.support import examples
from tracker.errors import NoDataError, UsageError
from tracker.filters import Filter
from tracker.reports.lookup import answer_search, look_up, unanswered
from tracker.reports.rows import list_targets

TORCH = "pytorch/pytorch"
GARDEN = "made-up/garden"
MEMORY = "test/test_cuda.py::TestCuda::test_mem_get_info"
STAMP = "2026-08-01T12:00:00.1234567Z"


def fill(tracker, github):
    github.disable("test_mem_get_info", "rocm", suite="TestCuda", number=1)
    github.disable("test_conv", "linux", suite="TestNN", number=2)
    github.disable("test_conv", "mac", suite="TestOther", number=3)
    github.disable("test_rate_0.5-max", suite="TestRate", number=5)
    github.add("UNSTABLE pull / linux-oak / test (default)", number=4)
    for number, name in enumerate(
        [
            "tests/test_seed.py::test_sprouts",
            "tests/test_seed.py::TestDry::test_waits[a - b]",
            "tests/test_bulb.py",
            "tests/test_root.py::TestDeep",
        ],
        start=11,
    ):
        github.add(f"DISABLED {name}", repo=GARDEN, number=number)
    tracker.configure(repos=[TORCH, GARDEN])
    tracker.sync()


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    with shared_dashboard(tmp_path_factory.mktemp("pasted"), fill) as shared:
        yield shared


@pytest.fixture(scope="module")
def reader(dashboard):
    with dashboard.site.reading() as opened:
        yield opened


def assert_answer(reader, repo, text, issues):
    """`show`, the answer above a search and the search's rows all lead to these issues."""
    filters = Filter(repos=(repo,), search=text)
    shown = look_up(reader, Filter(repos=(repo,)), text).skipped
    assert {issue for row in shown for issue in row.issues} == issues
    assert answer_search(reader, filters) == shown
    assert {issue for row in list_targets(reader, filters) for issue in row.issues} == issues
    assert unanswered(reader, filters) is None


def no_answer(reader, repo, text):
    """What `show` says, which a search says too."""
    with pytest.raises(NoDataError) as error:
        look_up(reader, Filter(repos=(repo,)), text)
    message = str(error.value).replace(" There are no stored results for it.", "")
    assert str(unanswered(reader, Filter(repos=(repo,), search=text))) == message
    return message


LOG_LINES = [
    f"FAILED {MEMORY} - AssertionError: x",
    f"FAILED {MEMORY} - AssertionError: see test/test_nn.py::TestNN::test_conv",
    f"ERROR {MEMORY}",
    f"RERUN {MEMORY}",
    f"FAILED [0.0123s] {MEMORY} - RuntimeError: run python test_nn.py TestNN.test_conv",
    f"{MEMORY} PASSED [0.01s] [ 10%]",
    f"{MEMORY} <- ../common.py SKIPPED (disabled) [ 10%]",
    f"{MEMORY} ('RERUN', {{'yellow': True}}) [0.1s] [  0%]",
    f"[gw0] [ 50%] FAILED {MEMORY} ",
    f"{STAMP} FAILED {MEMORY} - x",
    f"test (default, 1, 3)\tTest\t{STAMP} ##[error]{MEMORY}",
    "\x1b[31mFAILED\x1b[0m test/test_cuda.py::\x1b[1mTestCuda::test_mem_get_info\x1b[0m - x",
    "[31mFAILED[0m test/test_cuda.py::[1mTestCuda::test_mem_get_info[0m - x",
    "^[[31m^[[1m___ TestCuda.test_mem_get_info ___^[[0m",
    f"FAILED CONSISTENTLY: {MEMORY}",
    f"The following tests failed consistently: ['{MEMORY}']",
    f"worker 'gw0' crashed while running '{MEMORY}'",
    f"0.50s call     {MEMORY}",
    r"FAILED test\test_cuda.py::TestCuda::test_mem_get_info",
    "FAILED [0.1s] ::TestCuda::test_mem_get_info - x",
    "________ TestCuda.test_mem_get_info ________",
    f"{STAMP} _ ERROR at setup of TestCuda.test_mem_get_info _",
    "____ TestCuda.test_mem_get_info (i=1) ____",
    "    def test_mem_get_info(self):",
    "FAIL: test_mem_get_info (__main__.TestCuda)",
    "FAIL: test_mem_get_info (__main__.TestCuda.test_mem_get_info)",
    "ERROR [0.004s]: test_mem_get_info (test_cuda.TestCuda.test_mem_get_info) (i=1)",
    f"{STAMP}   test_mem_get_info (__main__.TestCuda) ... ok (0.1s)",
    "ERROR: setUpClass (__main__.TestCuda)",
    '  File "/work/test/test_cuda.py", line 12, in test_mem_get_info',
    "test_cuda.py:12: in test_mem_get_info",
    "=== FAILURES ===\n___ TestCuda.test_mem_get_info ___\na.py:1: in test_conv\nE  assert 0",
]
COMMANDS = [
    f"pytest {MEMORY}",
    f"$ cd work && python3.11 -m pytest -n 4 -xvs '{MEMORY}' 2>&1 | tee test_conv",
    f"uv run pytest \\\n  {MEMORY} --deselect test/test_nn.py::TestNN::test_conv",
    "pytest test/test_cuda.py::TestCuda",
    "pytest test/test_cuda.py -k test_mem_get_info",
    "pytest -vk mem_get",
    "-k mem_get",
    'pytest test -k "TestCuda and (mem_get or conv)"',
    "pytest -k 'test_ and not (conv or rate)'",
    "python test/test_cuda.py TestCuda.test_mem_get_info",
    "PYTORCH_TEST_WITH_ROCM=1 CI=1 python test/test_cuda.py TestCuda.test_mem_get_info -v",
    "`/opt/bin/python test/test_cuda.py -k TestCuda.test_mem_get_info`",
    "python test/run_test.py -i test_cuda -k test_mem_get_info",
    "python -m unittest -v test.test_cuda.TestCuda.test_mem_get_info",
]


@pytest.mark.parametrize("text", LOG_LINES + COMMANDS)
def test_a_line_of_a_log_or_a_command_gets_the_answer(reader, text):
    assert_answer(reader, TORCH, text, {1})


@pytest.mark.parametrize(
    ("text", "issues"),
    [
        ("python test_nn.py TestNNCUDA.test_conv_cuda_float32", {2}),
        ("python test_nn.py TestNNCUDA", {2}),
        ("___ TestRate.test_rate_0.5-max ___", {5}),
        ("FAIL: test_rate_0.5-max (__main__.TestRate.test_rate_0.5-max)", {5}),
        ("pytest test_nn.py -k 'TestNNCUDA and test_conv_cuda_float32'", {2}),
        ("pytest -k test_conv_cuda_float32", {2, 3}),
        (f"FAILED {MEMORY} - x FAILED a.py::TestNN::test_conv - y", {1, 2}),
        ("pull / linux-oak / test (default, 1, 3, big)", {4}),
    ],
)
def test_pytorchs_rules_apply_to_pasted_text(reader, text, issues):
    assert_answer(reader, TORCH, text, issues)


@pytest.mark.parametrize(
    ("text", "issues"),
    [
        ("FAILED tests/test_seed.py::test_sprouts[wet] - assert [1] == [2]", {11}),
        ("tests/test_seed.py::TestDry::test_waits[a - b] FAILED [ 50%]", {12}),
        ("[gw1] [ 50%] PASSED tests/test_seed.py::test_sprouts@greenhouse", {11}),
        ("____ TestDry.test_waits[a - b] ____", {12}),
        ("____ test_sprouts ____", {11}),
        ("ERROR tests/test_bulb.py - ImportError", {13}),
        ("___ ERROR collecting tests/test_bulb.py ___", {13}),
        ("FAIL: test_a (tests.test_bulb.TestB.test_a)", {13}),
        ("FAIL: test_a (test_root.TestDeep)", {14}),
        ("pytest tests/test_seed.py", {11, 12}),
        ("pytest tests/test_seed.py::TestDry::test_waits", {12}),
        ("pytest tests/test_seed.py -k sprouts", {11}),
        ("pytest tests/test_bulb.py -k test_any", {13}),
        ("pytest /home/runner/garden/tests/test_bulb.py::test_any", {13}),
        ("python tests/test_root.py TestDeep.test_any", {14}),
        ("python -m unittest tests.test_bulb.TestB.test_any", {13}),
        ("python -m unittest tests.test_seed", {11, 12}),
        ("python -m unittest test_seed", {11, 12}),
        ("ERROR: test_bulb (unittest.loader._FailedTest.test_bulb)", {13}),
    ],
)
def test_files_classes_and_parameters_count_without_rules(reader, text, issues):
    assert_answer(reader, GARDEN, text, issues)


@pytest.mark.parametrize(
    ("repo", "text", "expected"),
    [
        (TORCH, "FAILED a.py::TestB::test_b - x", "No issue names a.py::TestB::test_b, so no"),
        (TORCH, "FAIL: test_conv (m.TestB.test_conv)", "No issue names test_conv (TestB), so no"),
        (TORCH, "test_mem_get_inf0", "The nearest names are:\n  test_mem_get_info"),
        (TORCH, "pull / linux-elm / test", "No issue names the job 'pull / linux-elm / test'"),
        (TORCH, "pytest -k test_conv_cuda", "can mean several tests"),
        (TORCH, "pytest test/test_cuda.py", "cannot tell whether CI skips them"),
        (GARDEN, "pytest tests/test_other.py::test_sprouts", "tests/test_seed.py::test_sprouts"),
        (GARDEN, "FAIL: test_a (test_other.TestDeep)", "No issue names test_a (TestDeep), so no"),
        (GARDEN, "____ test_any ____", "whole file or class could still skip it"),
    ],
)
def test_a_test_with_no_issue_is_named_as_it_was_read(reader, repo, text, expected):
    assert expected in no_answer(reader, repo, text)


@pytest.mark.parametrize("repo", [TORCH, GARDEN])
@pytest.mark.parametrize(
    "text",
    [
        "E       assert 1 / 2 == 3",
        "test_cuda.py:12: AssertionError",
        "test_cuda.py ..F. [ 50%]",
        "SKIPPED [1] test_cuda.py:12: needs a GPU",
        "test_cuda 1/1 failed!",
        "[gw0] linux -- Python 3.11.9 /usr/bin/python",
        "===== 1 failed, 3 passed in 0.12s =====",
        "ERROR: No matching distribution found",
        "pytest",
        "pytest tests -k 'a and'",
        "why is it red?",
    ],
)
def test_other_text_is_not_said_to_have_no_issue(reader, repo, text):
    message = no_answer(reader, repo, text)
    assert "did not understand" in message
    assert "no issue" not in message.lower()


def test_each_of_several_tests_gets_an_answer(reader):
    filters = Filter(repos=(TORCH,), search=f"FAILED {MEMORY}\nFAILED a.py::TestB::test_b")
    assert {row.name for row in answer_search(reader, filters)} == {"test_mem_get_info"}
    assert "No issue names a.py::TestB::test_b" in unanswered(reader, filters).reason


def test_too_many_tests_are_refused_and_not_cut_short(reader):
    with pytest.raises(UsageError, match="names 51 tests"):
        look_up(reader, Filter(), "\n".join(f"FAILED a.py::test_{n}" for n in range(51)))


WORDS = ["pytest ", " -k ", " not ", " or ", "FAILED ", " ___ ", "a.py", "::", "test_a", "TestB"]


@examples(300)
@given(st.lists(st.sampled_from([*WORDS, *"./[]()'\"\\\x00\x1bé \n"]), max_size=12).map("".join))
def test_any_text_gets_an_answer_or_a_reason(reader, text):
    filters = Filter(search=text)
    with suppress(NoDataError):
        look_up(reader, Filter(), text)
    is_found = answer_search(reader, filters) or list_targets(reader, filters)
    assert is_found or unanswered(reader, filters) or not text.strip()


def test_a_page_gives_the_answer_and_the_nearest_name(dashboard):
    view = dashboard.open(Filter(search=LOG_LINES[0]).link("", "tests").lstrip("/"))
    assert "Skipped on rocm by #1" in view.text

    view = dashboard.open("?search=test_mem_get_inf0")
    assert "No issue names test_mem_get_inf0" in view.text
    assert "Skipped on rocm by #1" in view.follow("test_mem_get_info").text

    assert "did not understand '<b>why</b>'" in dashboard.open("tests?search=<b>why</b>").text


def test_results_say_which_file_a_heading_is_from(cli, github, monkeypatch):
    monkeypatch.setenv("TRACKER_REPOS", GARDEN)
    github.add("DISABLED tests/test_bulb.py", repo=GARDEN)
    cli("sync")
    cases = [
        attempts("test_swells", 1, classname="tests.test_bulb"),
        attempts("test_wilts", 1, 1, classname="tests.test_leaf"),
    ]
    cli("import-results", saved(*cases, at=day(99)), "--platform", "linux")

    listed = cli("list", "--search", "___ test_swells ___")
    assert "tests/test_bulb.py::test_swells: Skipped on linux and any other" in listed.err
    assert "tests/test_bulb.py" in listed.out

    line = "FAILED tests/test_leaf.py::test_wilts - x"
    assert "Results of tests/test_leaf.py::test_wilts" in cli("show", line).out
    assert len(cli("triage", "--search", line, "--format", "json").json["candidates"]) == 1
    two_tests = f"{line}\nFAILED tests/test_bulb.py::test_swells"
    assert "No issue names tests/test_leaf.py::test_wilts" in cli("show", two_tests).err
    assert "did not understand" not in cli("list", "--search", "wilts").err
    assert "did not understand" in cli("list", "--search", "why so red").err
