"""A suggested fix keeps the author's meaning. If that is not possible, only advice is given."""

import pytest

from tracker import parse

TITLE = "DISABLED test_a (__main__.TestA)"
TEMPLATE = "[WORKFLOW_NAME] / [PLATFORM_NAME] / [JOB_NAME]"


@pytest.mark.parametrize(
    ("title", "body", "advice"),
    [
        (TITLE, "Platforms: all except windows", "no way to say 'except'"),
        (TITLE, "Platforms: not windows", "no way to say 'except'"),
        (TITLE, "Platforms: non-rocm", "no way to say 'except'"),
        (TITLE, "Platforms: !windows", "no way to say 'except'"),
        (TITLE, "Platforms: all but windows, mac", "is disabled on mac"),
        (TITLE, "**Platforms:** not windows", "no way to say 'except'"),
        (TITLE, "Platforms:\n- not windows", "no way to say 'except'"),
        ("DISABLED pull / [PLATFORM_NAME] / [JOB_NAME]", "", "Fill in"),
        ("DISABLED pull / [PLATFORM_NAME] / test (default)", "", "Fill in"),
        ("DISABLED [WORKFLOW_NAME] / linux / test (default)", "", "Fill in"),
        (f"DISABLED pull {TEMPLATE}", "", "Fill in"),
        (f"{TITLE}, test_b (__main__.TestA)", "", "MULTIPLE"),
        ("DISABLED test_a and test_b (__main__.TestA)", "", "MULTIPLE"),
        ("DISABLED test_a, test_b", "", "MULTIPLE"),
        (f"{TITLE} on ROCm", "", "'Platforms:' line"),
        ("DISABLED TestNN", "", "as a job, so no test is skipped"),
        ("DISABLED CudaGraphTreeTests", "", "as a job, so no test is skipped"),
        ("DISABLED inductor/test_torchinductor", "", "as a job, so no test is skipped"),
    ],
)
def test_only_advice(title, body, advice):
    (problem,) = parse(title, body).problems

    assert problem.fix == ""
    assert advice in problem.message


@pytest.mark.parametrize(
    ("title", "body", "fix"),
    [
        (TITLE, "Platforms:\n- linux\n- `rocm`\n\nSteps:\n- mac", "Platforms: linux, rocm"),
        (TITLE, "### Platforms\n\n- [x] mac\n- [ ] windows", "Platforms: mac"),
        (TITLE, "Platforms: rocm and xpu", "Platforms: rocm, xpu"),
        (TITLE, "Platforms: linux, widows", "Platforms: linux, windows"),
        (f"{TITLE} on ROCm", "Platforms: rocm", TITLE),
        ("DISABLED test_nn.py::TestA::test_a", "", TITLE),
        ("DISABLED test_a (__main__.TestA.test_a)", "", TITLE),
        ("DISABLED test_rocm(__main__.TestA)", "", "DISABLED test_rocm (__main__.TestA)"),
        (f"UNSTABLE {TEMPLATE} pull / linux / test", "", "UNSTABLE pull / linux / test"),
    ],
)
def test_exact_fixes(title, body, fix):
    (problem,) = parse(title, body).problems

    assert problem.fix == fix


@pytest.mark.parametrize("words", ["rocm, cuda", "cuda and rocm", "works on linux", "mac is fine"])
def test_a_line_is_not_offered_if_it_would_lose_words(words):
    (problem,) = parse(TITLE, f"Platforms: {words}").problems

    assert problem.fix.startswith("After 'Platforms:', name only the failing platforms")


@pytest.mark.parametrize(
    ("title", "body"),
    [
        (TITLE, "Platforms:\n- run it twice"),
        (TITLE, "Platforms: linux\n- windows is fine"),
        ("DISABLED trunk", ""),
        ("UNSTABLE test-b200 / linux / test", ""),
    ],
)
def test_what_is_right_has_no_problem(title, body):
    assert parse(title, body).problems == ()


def test_the_command_prints_no_empty_fix(cli):
    assert "Fix:" not in cli("parse", "DISABLED TestNN").out
