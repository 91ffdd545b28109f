import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker import Rules, parse
from tracker.conventions import convention_of
from tracker.conventions.generator import Listed, accept_title
from tracker.conventions.identity import TestIdentity, identity_of

PYTORCH = Rules("pytorch")
NONE = Rules("none")


def covers(target, subject, rules):
    named, asked = (parse(f"DISABLED {text}", "", rules).targets[0] for text in (target, subject))
    return convention_of(rules).covers(named.identity, asked.identity)


@pytest.mark.parametrize(
    ("target", "subject", "under_pytorch", "under_none"),
    [
        ("test_x (m.TestA)", "test_x (other.TestA)", True, True),
        ("test_x (m.TestA)", "test_x (m.TestACUDA)", True, False),
        ("test_x (m.TestACUDA)", "test_x (m.TestA)", False, False),
        ("test_x (m.TestA)", "test_x_float32 (m.TestA)", True, False),
        ("test_x (m.TestA)", "test_x_cuda_float32 (m.TestA)", True, False),
        ("test_x (m.TestA)", "test_x_cpu_bool (m.TestA)", True, False),
        ("test_x (m.TestA)", "test_x_cuda (m.TestA)", False, False),
        ("test_x_cuda (m.TestA)", "test_x_cuda_float32 (m.TestA)", False, False),
        ("test_x (m.TestA)", "test_x_xpu_float32 (m.TestA)", False, False),
        ("test_x (m.TestA)", "test_x_mps_float32 (m.TestA)", False, False),
        ("test_x_xpu (m.TestA)", "test_x_xpu_float32 (m.TestA)", True, False),
        ("test_add (m.TestA)", "test_addmm (m.TestA)", False, False),
        ("test_x (m.TestA)", "a.py::TestA::test_x[1]", True, True),
        ("test_x (m.TestA)", "a.py::Outer::TestA::test_x", True, True),
        ("a.py::TestA::test_x", "b.py::TestA::test_x", True, False),
        ("w / p / test", "w / p / test (default, 1, 3, big)", True, False),
        ("w / p / test (default)", "w / p / test (default, 1, 3, big)", True, True),
        ("w / p / test (slow)", "w / p / test (default, 1, 3)", False, False),
        ("w / p / build", "w / p / test (default)", True, False),
        ("w / p / test", "w / p / build", False, False),
        ("w / p", "w / p / build", True, False),
        ("w / p", "w / p2 / build", False, False),
        ("w", "w / p / build", True, False),
    ],
)
def test_what_covers_what(target, subject, under_pytorch, under_none):
    assert covers(target, subject, PYTORCH) is under_pytorch
    assert covers(target, subject, NONE) is under_none


@pytest.mark.parametrize(
    ("target", "subject", "expected"),
    [
        ("t/a.py", "t/a.py::TestA::test_x[1]", True),
        ("t/a.py", "./t/a.py::test_x", True),
        ("a.py", "t/a.py::test_x", False),
        ("t/a.py::TestA", "t/a.py::TestA::test_x", True),
        ("t/a.py::TestA", "t/a.py::TestAB::test_x", False),
        ("t/a.py::test_x", "t/a.py::test_x[a::b]", True),
        ("t/a.py::test_x", "t/a.py::test_xy", False),
        ("t/a.py::test_x", "t/a.py::TestA::test_x", False),
        ("t/a.py::test_x[1]", "t/a.py::test_x[10]", False),
        ("t/a.py::test_x[1]", "t/a.py::test_x", False),
        ("t/a.py::A::B::test_x", "t/a.py::C::B::test_x", False),
        ("test_x", "t/a.py::TestA::test_x[1]", True),
        ("picker basket::tests", "picker basket::tests::overflows", True),
        ("picker basket::tests::overflows", "packer basket::tests::overflows", False),
        ("basket::tests::test_x", "picker basket::tests::test_x", True),
        ("picker::all test_x", "picker::all test_x", True),
    ],
)
def test_without_rules_a_target_covers_what_continues_it(target, subject, expected):
    assert covers(target, subject, NONE) is expected


@pytest.mark.parametrize(
    ("word", "under_pytorch"),
    [
        ("linux", "asan dynamo inductor linux rocm slow xpu"),
        ("dynamo", "dynamo inductor"),
        ("inductor", "inductor"),
        ("mac", "mac"),
    ],
)
def test_which_platforms_a_word_covers(word, under_pytorch):
    assert convention_of(PYTORCH).covered_platforms([word]) == set(under_pytorch.split())
    assert convention_of(NONE).covered_platforms([word]) == {word}


@pytest.mark.parametrize(
    ("title", "listed", "effective"),
    [
        ("DISABLED test_s (__main__.TestA)", Listed.TEST, True),
        ("DISABLED test_s (__main__.TestA.test_s)", Listed.TEST, False),
        ("DISABLED test_s(__main__.TestA)", Listed.DISABLED_JOB, False),
        ("DISABLED MULTIPLE tests", Listed.TESTS_IN_BODY, True),
        ("DISABLED MULTIPLE", Listed.DISABLED_JOB, False),
        ("DISABLED MULTIPLE: tests", Listed.DISABLED_JOB, False),
        ("UNSTABLE test_s (__main__.TestA)", Listed.UNSTABLE_JOB, False),
        ("disabled test_s (__main__.TestA)", Listed.NOTHING, False),
    ],
)
def test_listed_and_effective(title, listed, effective):
    acceptance = accept_title(title, PYTORCH)
    body = "disable the following tests:\n```\ntest_s (m.TestA)\n```"
    assert acceptance.listed is listed
    assert acceptance.effective is effective
    assert parse(title, body, PYTORCH).targets[0].effective is effective
    assert parse(title, body, NONE).targets[0].effective


words = st.text("abT_./1", min_size=1, max_size=4)


@given(st.just("") | words, st.lists(words, max_size=3), words, st.sampled_from(["", "[a::\n[b]"]))
def test_a_key_gives_its_identity_back(file, classes, name, parameters):
    identity = TestIdentity.of(name + parameters, tuple(classes), file)
    assert identity_of(identity.key) == identity
