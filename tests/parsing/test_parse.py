import json
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker import Rules, parse
from tracker.conventions import bots, convention_of
from tracker.parsing import Kind, body, is_tracked

CASES = [json.loads(x) for x in (Path(__file__).parent.parent / "cases/titles.jsonl").open()]
TITLE = "DISABLED test_sum (__main__.TestMath)"
LENIENT = Rules("none")


def multiple(*lines):
    return "disable the following tests:\n```\n" + "\n".join(lines) + "\n```"


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['title']}|{case['body'][:20]}")
def test_known_cases(case):
    parsed = json.loads(json.dumps(asdict(parse(case["title"], case["body"]))))
    assert (parsed["kind"], parsed["action"]) == (case["kind"], case["action"])
    for target, expected in zip(parsed["targets"], case["targets"], strict=True):
        assert {field: target[field] for field in expected} == expected
    codes = {problem["code"] for problem in parsed["problems"]}
    assert codes >= set(case["problems"]) if case["problems"] else not codes


@pytest.mark.parametrize(
    "title",
    [
        "DISABLED test_sum(__main__.TestMath)",
        "DISABLED test_sum (__main__. TestMath)",
        "DISABLED test_sum (__main__.TestMath",
        "DISABLED test_sum (__main__.TestMath) is flaky",
        "DISABLED test_sum (__main__.TestMath.test_sum)",
        "DISABLED test_sum (make.<locals>.TestMath)",
        "DISABLED TestMath.test_sum",
        "DISABLED TestMath.test_sum (__main__.TestMath)",
        "DISABLED test/test_math.py::TestMath::test_sum",
        "DISABLED: test_sum (__main__.TestMath)",
        "[DISABLED] test_sum (__main__.TestMath)",
        "disabled test_sum (__main__.TestMath)",
        "UNSTABLE test_sum (__main__.TestMath)",
    ],
)
def test_an_ignored_title_gets_a_corrected_title(title):
    parsed = parse(title)
    assert not parsed.targets[0].effective
    assert [(p.code, p.fix) for p in parsed.problems] == [("title_ignored", TITLE)]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("**Platforms:** rocm", "Platforms: rocm"),
        ("- Platform: Win, xpu", "Platforms: windows, xpu"),
        ("Platforms rocm", "Platforms: rocm"),
        ("Platforms: mac, linxu", "Platforms: linux, mac"),
        ("Platforms: mac\n**Platforms**: rocm", "Platforms: mac, rocm"),
    ],
)
def test_a_wrong_platform_line_gets_a_corrected_line(text, fix):
    assert [problem.fix for problem in parse(TITLE, text).problems] == [fix]


@pytest.mark.parametrize(
    "text",
    [
        "Python platform: Linux-5.3.0",
        "Platform: Linux-5.15-x86_64",
        "Platforms differ a lot",
        "* which platforms it failed on",
        "Platforms: all",
    ],
)
def test_prose_about_platforms_is_not_a_problem(text):
    assert parse(TITLE, text).problems == ()


@pytest.mark.parametrize(
    "title",
    ["Disabled tests (again)", "Unstable matmul (torch.linalg)", "Disabled: pull / linux / test"],
)
def test_a_lookalike_prefix_needs_a_test_with_a_suite(title):
    assert parse(title).kind is Kind.OTHER


@pytest.mark.parametrize(
    ("title", "parts"),
    [
        ("DISABLED pull/linux-jammy/test (default)", ("pull", "linux-jammy", "test", "default")),
        ("DISABLED test_infra / linux / test (slow)", ("test_infra", "linux", "test", "slow")),
        ("UNSTABLE bench / Run it (linux.b200)", ("bench", "Run it", "", "linux.b200")),
        ("UNSTABLE Check Labels", ("Check Labels", "", "", "")),
    ],
)
def test_jobs_as_people_write_them(title, parts):
    (job,) = parse(title).targets
    assert (job.workflow, job.platform, job.job, job.config) == parts


def test_one_bad_line_of_a_list_does_not_spoil_the_rest():
    text = multiple("test_a (m.T)", "test_b(m.TestB): mac", "and so on", "test_c (m.T): cuda")
    parsed = parse("DISABLED MULTIPLE x", text.replace("```\n", "```text\n", 1))
    assert [(t.name, t.effective) for t in parsed.targets] == [
        ("test_a", True),
        ("test_b", False),
        ("test_c", True),
    ]
    assert [p.code for p in parsed.problems] == ["line_ignored", "line_ignored", "unknown_platform"]
    assert parsed.problems[0].fix == "test_b (m.TestB): mac"


def test_without_ci_rules_every_readable_title_and_word_counts():
    parsed = parse("DISABLED actor::proc::tests::test_spawn", "Platforms: cuda, Win", LENIENT)
    (test,) = parsed.targets
    assert (test.suite, test.name) == ("actor::proc::tests", "test_spawn")
    assert (test.effective, test.platforms, parsed.problems) == (True, ("cuda", "windows"), ())


def test_a_repository_can_have_its_own_prefixes():
    rules = Rules(disabled_prefix="[skip]")
    assert parse("[skip] test_a (m.T)", "", rules).targets[0].effective
    assert parse(TITLE, "", rules).kind is Kind.OTHER


def test_the_file_and_the_sample_error_are_kept():
    error = "Traceback (most recent call last):\n  x()\nRuntimeError: 3 leaks at 0x7f3a\n\nTo rerun"
    text = f"<summary>Sample error message</summary>\n\n```\n{error}\n```\nTest file path: `a/b.py`"
    parsed = parse(TITLE, text.replace("\n", "\r\n"))
    assert (parsed.targets[0].file, parsed.error) == ("a/b.py", error)
    assert body.error_signature(parsed.error) == "RuntimeError: N leaks at N"


def test_owners_are_module_and_oncall_labels():
    found = ["oncall: pt2", "module: flaky-tests", "triaged", "module: unknown", "module: nn"]
    assert convention_of(Rules()).owners(found) == ("module: nn", "oncall: pt2")


def test_a_person_quoting_the_bot_is_not_the_bot():
    text = "It is not flaky anymore after 1,450 reruns."
    assert bots.read_comment("pytorch-bot[bot]", text) is bots.BotMessage.PASSED_RERUNS
    assert bots.reruns(text) == 1450
    assert bots.read_comment("pytorch-bot", text) is None
    assert bots.read_comment("other[bot]", text) is None


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("See `test/test_math.py::TestMath::test_sum`.", "test/test_math.py"),
        ("[runs](https://ci.example/?name=test_sum&file=a/test_math.py)", "a/test_math.py"),
        ("https://ci.example/?q=%22a%2Ftest_math.py%3A%3ATestMath%22", "a/test_math.py"),
        ("https://git.example/a/b/blob/main/test/test_math.py#L3", "test/test_math.py"),
        ("https://git.example/a/b/blob/main/torch/linalg.py#L3", ""),
        ("Like test/test_other.py::TestOther::test_mean", ""),
    ],
)
def test_the_file_as_people_give_it(text, file):
    assert parse(TITLE, text).targets[0].file == file


def test_a_traceback_in_a_plain_block_is_the_sample_error():
    error = "Traceback (most recent call last):\nKeyError: 1"
    assert parse(TITLE, f"```sh\nrun it\n```\ngives\n```python\n{error}\n```").error == error


def test_a_list_is_read_as_the_generator_reads_it():
    unclosed = multiple("test_a (m.T): mac", "test_a (m.T): rocm").removesuffix("```")
    assert [test.platforms for test in parse("DISABLED MULTIPLE x", unclosed).targets] == [
        ("rocm",)
    ]
    assert len(parse("DISABLED MULTIPLE x", unclosed, LENIENT).targets) == 2


def test_a_list_needs_a_space_after_multiple():
    parsed = parse("DISABLED MULTIPLE: in a.py", multiple("test_a (m.T)"))
    assert not parsed.targets[0].effective
    assert [problem.fix for problem in parsed.problems] == ["DISABLED MULTIPLE in a.py"]


PIECES = [
    *["DISABLED ", "UNSTABLE ", "MULTIPLE", "test_a", "__main__", "TestA", " / ", "::", ".py"],
    *["Platforms:", "platform", "rocm", "disable the following tests:", "```", "[JOB_NAME]"],
    *"()[]{}.,:/ \n\x00é",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)
titles = st.tuples(st.sampled_from(["", "DISABLED ", "UNSTABLE ", "[disabled]"]), texts).map(
    "".join
)


@given(titles, texts, st.sampled_from([Rules(), LENIENT]))
def test_any_text_parses_and_an_ineffective_issue_has_a_problem(title, text, rules):
    parsed = parse(title, text, rules)
    assert is_tracked(title, rules) == (parsed.kind is not Kind.OTHER)
    assert bool(parsed.targets) == (parsed.kind in (Kind.TEST, Kind.JOB))
    if parsed.kind is Kind.UNREADABLE or not all(t.effective for t in parsed.targets):
        assert parsed.problems
    assert all(problem.message for problem in parsed.problems)
