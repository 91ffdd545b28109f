import platform
import sys

import pytest

PYTHON = f"py{sys.version_info.major}.{sys.version_info.minor}"

EVERY_PHASE = """
    import pytest

    @pytest.fixture
    def bad_setup():
        raise OSError("no soil")

    @pytest.fixture
    def bad_teardown():
        yield
        raise OSError("no compost")

    def test_setup(bad_setup): pass
    def test_call(): raise ValueError("wilted \\x1b[31m")
    def test_teardown(bad_teardown): pass
    def test_twice(bad_teardown): assert False
    def test_passes(): pass
    def test_skips(): pytest.skip("winter")

    @pytest.mark.xfail
    def test_expected(): assert False

    @pytest.mark.xfail
    def test_unexpected(): pass

    @pytest.mark.xfail(run=False)
    def test_not_run(): pass
"""


def test_no_phase_can_fail_the_session_and_the_report_tells_the_truth(project, workers):
    project.write(test_seed=EVERY_PHASE, test_tree="def test_ordinary(): pass")
    project.quarantine("test_seed.py")
    result = project.run(*workers, "-x", "-W", "error", "-o", "xfail_strict=true")

    assert result.ret == 0
    assert project.reported() == {
        ("test_setup", "failure"): 1,
        ("test_call", "failure"): 1,
        ("test_teardown", "failure"): 1,
        ("test_twice", "failure"): 1,
        ("test_passes", "passed"): 1,
        ("test_skips", "skipped"): 1,
        ("test_expected", "failure"): 1,
        ("test_not_run", "skipped"): 1,
        ("test_unexpected", "failure"): 1,  # it would fail a session, if it came back
        ("test_ordinary", "passed"): 1,
    }
    suite = project.suite()
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["10", "6", "2"]
    assert "def test_call" in suite.find("testcase[@name='test_call']/failure").text
    result.stdout.fnmatch_lines(
        [
            "*= quarantine =*",
            "failed: test_seed.py::test_call (https://*/issues/1)",
            "  - ValueError: wilted*",
            "passed: test_seed.py::test_passes (https://*/issues/1)",
            "skipped: test_seed.py::test_skips (https://*/issues/1)",
        ]
    )


def test_a_namesake_in_another_file_still_fails_the_session(project):
    project.write(test_seed="def test_a(): assert False", test_tree="def test_a(): assert False")
    project.quarantine("test_seed.py::test_a")
    result = project.run()
    assert result.ret == 1
    assert result.parseoutcomes() == {"failed": 1, "quarantined": 1}
    result.stdout.fnmatch_lines(["FAILED test_tree.py::test_a*"])


@pytest.mark.parametrize("options", [[], ["-n2"], ["--reruns=0"]], ids=["alone", "xdist", "reruns"])
def test_failed_subtests_are_forgiven(project, options):
    project.write(
        test_seed="""
        import unittest

        def test_fixture(subtests):
            for number in range(3):
                with subtests.test(number=number):
                    assert number != 1

        class TestOld(unittest.TestCase):
            def test_method(self):
                with self.subTest():
                    self.fail()
        """
    )
    project.quarantine("test_seed.py")
    result = project.run(*options, "-x")
    assert result.ret == 0
    assert "failed" not in result.parseoutcomes()
    assert project.reported() == {("test_fixture", "failure"): 1, ("test_method", "failure"): 1}


def test_quarantined_crashes_do_not_pass_a_session_that_they_cut_short(project):
    project.write(test_seed="import os\ndef test_crash(): os._exit(1)\ndef test_next(): pass")
    project.quarantine("test_seed.py::test_crash")

    result = project.run("-n1", "--max-worker-restart=0")

    assert result.ret == 1
    result.stdout.fnmatch_lines(["*1 of the tests did not run. Raise --max-worker-restart.*"])
    assert project.reported() == {("test_crash", "failure"): 1}


CRASHES = """
import os, threading, pytest

@pytest.fixture
def before(): os._exit(1)

@pytest.fixture
def after():
    yield
    os._exit(1)

def test_setup(before): pass
def test_call(): os._exit(1)
def test_teardown(after): pass
def test_late(): pass
def test_hang(): threading.Event().wait()
"""
# This is where a timeout kills the worker if the test has kept the interpreter's lock until then.
LATE_CRASH = """
import os

def pytest_runtest_logfinish(nodeid):
    if "test_late" in nodeid and "PYTEST_XDIST_WORKER" in os.environ: os._exit(1)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("quarantined", "outcome"), [(True, "failure"), (False, "error")])
def test_a_crash_or_a_hang_is_one_failure_and_the_session_goes_on(project, quarantined, outcome):
    project.write(test_seed=CRASHES, test_soil="def test_next(): pass", conftest=LATE_CRASH)
    if quarantined:
        project.quarantine("test_seed.py")

    result = project.run("-n1", "--max-worker-restart=9", "--timeout=3", "--timeout-method=thread")

    assert result.ret == (0 if quarantined else 1)
    names = ["test_setup", "test_call", "test_teardown", "test_late", "test_hang"]
    failures = {(name, outcome): 1 for name in names}
    assert project.reported() == failures | {("test_next", "passed"): 1}
    assert all(case.get("file") for case in project.suite().iter("testcase"))
    for failure in project.suite().iter(outcome):
        assert "crashed while running" in failure.get("message").splitlines()[0]


def test_skip_gives_the_issue_as_the_reason(project):
    project.write(test_seed="def test_a(): open('ran', 'w')\ndef test_b(): pass")
    project.quarantine("test_seed.py::test_a")
    result = project.run("--quarantine-mode=skip", "-rs")
    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*: https://*/issues/1"])
    assert not (project.pytester.path / "ran").exists()
    assert project.suite().find("testcase/skipped").get("message").endswith("/issues/1")


def test_only_repeats_the_quarantined_with_fresh_state(project, workers):
    project.write(
        test_seed='''
        """
        >>> next(RUNS) >= 0
        True
        """
        import itertools
        import unittest
        import pytest

        RUNS = itertools.count()
        THIRDS = itertools.cycle([True, True, False])

        @pytest.fixture
        def pot(): return []

        @pytest.fixture(scope="module")
        def bed(): return []

        class TestPlain:
            def test_fresh(self, pot, bed):
                assert not pot and not bed and not vars(self)
                pot.append(1), bed.append(1), setattr(self, "used", True)

        class TestOld(unittest.TestCase):
            def test_old(self):
                assert not hasattr(self, "used")
                self.used = True

        @pytest.mark.xdist_group("bed")
        @pytest.mark.parametrize("text", ["a::b@c"])
        def test_flaky(text): assert next(THIRDS)
        ''',
        test_tree="def test_ordinary(): assert False",
    )
    project.quarantine("test_seed.py")
    only = ["--quarantine-mode=only", "--quarantine-runs=6", "--doctest-modules"]
    result = project.run(*only, *workers, "--dist=loadgroup")

    assert result.ret == 0
    assert project.reported() == {
        ("test_seed", "passed"): 6,
        ("test_fresh", "passed"): 6,
        ("test_old", "passed"): 6,
        ("test_flaky[a::b@c]", "passed"): 4,
        ("test_flaky[a::b@c]", "failure"): 2,
    }
    result.stdout.fnmatch_lines(["2 failed, 4 passed: test_seed.py::test_flaky*"])


def test_only_passes_with_none_to_run(project, workers):
    project.write(test_seed="def test_a(): assert False")
    assert project.run("--quarantine-mode=only", *workers).ret == 0
    assert project.reported() == {}


@pytest.mark.parametrize(("mode", "failed", "passed"), [("observe", 2, 1), ("only", 4, 2)])
def test_retries_of_rerunfailures_are_attempts(project, mode, failed, passed):
    project.write(
        test_seed="""
        import itertools

        THIRDS = itertools.cycle([False, False, True])

        def test_flaky(): assert next(THIRDS)
        def test_broken(): assert False
        """
    )
    project.quarantine("test_seed.py")
    options = [f"--quarantine-mode={mode}", "--quarantine-runs=2"]
    assert project.run(*options, "--reruns=2", "--fail-on-flaky").ret == 0
    assert project.reported() == {
        ("test_flaky", "failure"): failed,
        ("test_flaky", "passed"): passed,
        ("test_broken", "failure"): failed + passed,
    }
    assert project.suite().get("tests") == str(2 * (failed + passed))


def test_an_entry_holds_only_on_its_platforms(project):
    project.write(test_seed="def test_a(): assert False")
    project.quarantine("test_seed.py::test_a", platforms=["mac", "tpu"])
    result = project.run("--quarantine-platform=gpu")
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        ["counts, since it is disabled only on mac, tpu: test_seed.py::test_a*"]
    )
    assert project.run("--quarantine-platform=gpu, MacOS").ret == 0
    assert project.properties()["platform"] == f"gpu, mac, {PYTHON}"


def test_the_system_and_the_python_version_match_with_no_option(project):
    system = {"Linux": "ubuntu", "Darwin": "darwin", "Windows": "win"}[platform.system()]
    project.write(test_seed="\n".join(f"def test_{name}(): assert False" for name in "abc"))
    project.quarantine("test_seed.py::test_a", platforms=[system])
    project.quarantine("test_seed.py::test_b", platforms=[PYTHON])
    project.quarantine("test_seed.py::test_c", platforms=["py3.1"])
    result = project.run()
    assert result.parseoutcomes() == {"failed": 1, "quarantined": 2}
    result.stdout.fnmatch_lines(["FAILED test_seed.py::test_c*"])


def test_the_id_on_the_failed_line_matches_when_the_rootdir_is_a_subfolder(project, workers):
    project.pytester.makefile(".ini", **{"backend/pytest": "[pytest]"})
    source = "\n".join(f"def test_{name}(): assert False" for name in "abc")
    project.write(**{"backend/tests/test_seed": source})
    project.quarantine("backend/tests/test_seed.py::test_a")
    project.quarantine("tests/test_seed.py::test_b")
    project.quarantine("frontend/tests/test_seed.py::test_c")
    result = project.run("backend", *workers)

    assert result.parseoutcomes() == {"failed": 1, "quarantined": 2}
    result.stdout.fnmatch_lines(["FAILED backend/tests/test_seed.py::test_c*"])
    cases = project.suite().iter("testcase")
    assert {case.get("name"): (case.get("file"), case.get("classname")) for case in cases} == {
        "test_a": ("backend/tests/test_seed.py", "backend.tests.test_seed"),
        "test_b": ("tests/test_seed.py", "tests.test_seed"),  # as its issue has it
        "test_c": ("backend/tests/test_seed.py", "backend.tests.test_seed"),
    }


def test_attempts_are_reported_in_order_and_an_expected_failure_is_a_failure(project, workers):
    project.write(
        test_seed="""
        import pytest

        OUTCOMES = iter([True, False, False, True, False])

        @pytest.mark.xfail(reason="wobbles")
        def test_a(): assert next(OUTCOMES)
        """
    )
    project.quarantine("test_seed.py::test_a")
    assert project.run("--quarantine-mode=only", "--quarantine-runs=5", *workers).ret == 0
    cases = project.suite().iter("testcase")
    assert [case.find("failure") is None for case in cases] == [True, False, False, True, False]
    assert project.suite().find("testcase/failure").get("message").startswith("assert False")


def test_a_change_that_fixes_the_issue_makes_the_test_count(project):
    project.write(test_seed="def test_a(): assert False\ndef test_b(): assert False")
    project.quarantine("test_seed.py::test_a")
    project.quarantine("test_seed.py")
    result = project.run("--quarantine-fixes=Water it daily.\r\n\r\nFixes #1")
    assert result.parseoutcomes() == {"failed": 1, "quarantined": 1}
    result.stdout.fnmatch_lines(
        ["counts, since this change fixes it: test_seed.py::test_a (*/issues/1)"]
    )


@pytest.mark.parametrize(
    ("options", "others"),
    [
        (["--quarantine-mode=observe"], {("test_held", "failure"): 1, ("test_last", "passed"): 1}),
        (["--quarantine-mode=skip"], {("test_held", "skipped"): 1, ("test_last", "passed"): 1}),
        (["--quarantine-mode=only"], {("test_held", "failure"): 5}),
        (["-n1"], {("test_held", "failure"): 1, ("test_last", "passed"): 1}),
    ],
    ids=["observe", "skip", "only", "xdist"],
)
def test_a_fixed_test_is_repeated_and_each_failure_counts(project, options, others):
    project.write(
        test_seed="""
        import pytest

        OUTCOMES = iter([True, False, True, False, True])

        @pytest.fixture(scope="module")
        def bed(): return []

        def test_fixed(bed):
            bed.append("seed")
            assert next(OUTCOMES)

        def test_held(): assert False
        def test_last(bed): assert len(bed) == 5
        """
    )
    project.quarantine("test_seed.py::test_fixed")
    project.quarantine("test_seed.py::test_held")
    result = project.run("--quarantine-fixes=Fixes #1", "--quarantine-runs=5", *options)

    assert result.ret == 1
    assert result.parseoutcomes()["failed"] == 2
    fixed = {("test_fixed", "passed"): 3, ("test_fixed", "failure"): 2}
    assert project.reported() == fixed | others
    assert project.properties()["mode"] == "repeats"
    result.stdout.fnmatch_lines(["counts, since this change fixes*", "  - 2 failed, 3 passed"])


def test_a_retry_does_not_hide_the_failure_of_a_fixed_test(project):
    project.write(test_seed="TURNS = iter(range(9))\ndef test_a(): assert next(TURNS)")
    project.quarantine("test_seed.py::test_a")
    result = project.run("--quarantine-fixes=Fixes #1", "--quarantine-runs=2", "--reruns=1")
    assert result.ret == 1
    assert project.reported() == {("test_a", "failure"): 1, ("test_a", "passed"): 2}


@pytest.mark.parametrize(
    "workers", [[], pytest.param(["-n2"], marks=pytest.mark.slow)], ids=["alone", "xdist"]
)
def test_an_entry_that_matches_nothing_in_a_collected_file_is_named(project, workers):
    project.write(test_seed="def test_a(): pass\ndef test_b(): pass", test_tree="def test_c(): 1")
    project.quarantine("test_seed.py::test_gone\n##[error]forged")
    project.quarantine("test_seed.py::test_b", platforms=["tpu"])
    project.quarantine("test_tree.py::test_elsewhere")
    project.quarantine("backend/test_seed.py::test_a")
    project.quarantine("x" * 5000)

    def unmatched(*arguments):
        lines = project.run(*workers, *arguments).outlines
        return [line.partition(" (")[0] for line in lines if line.startswith("matches no test")]

    assert unmatched("test_seed.py", "-k", "test_a") == [
        "matches no test: test_seed.py::test_gone ##[error]forged",
        "matches no test: backend/test_seed.py::test_a",
    ]
    assert unmatched("test_seed.py::test_a") == []
