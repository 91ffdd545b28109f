"""The made-up issues and settings from which the release wrote `format-0002.sql`.

The fake GitHub must go on serving exactly these, or the database would have real news to learn.
"""

from datetime import UTC, datetime

ORCHARD = "made-up/orchard"

SETTINGS = """
repos = ["pytorch/pytorch", "made-up/orchard"]

[repo."made-up/orchard"]
ci_rules = "none"

[repo."made-up/imported"]
ci_rules = "pytorch"

[[digests]]
name = "everything"
slack_webhook_env = "MADE_UP_WEBHOOK"

[[digests]]
name = "rocm"
repos = ["pytorch/pytorch"]
platforms = ["rocm"]
"""


def on(month, day, hour=12, second=0):
    """An instant in 2025, the year of the whole history."""
    return datetime(2025, month, day, hour, 0, second, tzinfo=UTC)


LAST_DIGEST = on(9, 22, hour=10)


def add_issues(github):
    """Give the fake GitHub every issue, and return them by number."""
    _add_single_tests(github)
    _add_lists(github)
    _add_jobs(github)
    _add_orchard(github)
    return {issue.number: issue for issue in github.issues.values()}


def _add_single_tests(github):
    def disable(number, name, platforms, at, **details):
        return github.disable(name, platforms, "TestGarden", number=number, at=at, **details)

    disable(1, "test_open", "linux", on(3, 3), assignees=("made-up-gardener",))
    disable(2, "test_fixed", "rocm", on(3, 4)).close(on(9, 2), pull=900)

    rerun = disable(3, "test_rerun", "mac", on(8, 6))
    rerun.comment(on(9, 3), "This is not flaky anymore after 200 reruns without a failure.")
    rerun.close(on(9, 3, second=2), actor="pytorch-bot[bot]")

    reopened = disable(4, "test_reopened", "rocm", on(4, 1))
    reopened.close(on(8, 12)).reopen(on(9, 4))
    reopened.comment(on(9, 5), "Another case of trunk flakiness has been found.")

    disable(5, "test_edited", "win", on(8, 7)).edit(on(9, 5), "Platforms: win, rocm")

    retitled = disable(6, "test_old_name", "linux", on(8, 8))
    retitled.rename(on(9, 6), "DISABLED test_new_name (__main__.TestGarden)")

    disable(7, "test_deleted", "linux", on(8, 9)).then("deleted", on(9, 7))
    disable(8, "test_skipped", "rocm", on(4, 2)).close(on(8, 14), pull=901)
    disable(9, "test_unskipped", "linux", on(4, 3)).close(on(8, 15), pull=902)
    disable(10, "test_unowned", "linux", on(8, 11), labels=())

    # CI has known the word xpu only since 2025-08-29.
    disable(11, "test_moss", "xpu", on(8, 10))
    disable(12, "test_lichen", "xpu", on(8, 10)).close(on(9, 10))
    disable(13, "test_fern", "xpu", on(3, 10))

    # The bot refuses this one at once, so CI never reads it.
    refused = disable(14, "test_snail", "linux", on(9, 8), author="made-up-visitor")
    refused.comment(on(9, 8, second=3), "<b>ERROR!</b> You don't have permission to disable it.")
    refused.close(on(9, 8, second=4), actor="pytorch-bot[bot]")

    error = "Sample error message\n```\nValueError: 3 ≠ 4 in 'bed'; 100% made up\n```"
    body = f"Platforms: linux\n\nTest file path: `test_garden.py`\n\n{error}"
    github.add("DISABLED test_error (__main__.TestGarden)", body, number=15, at=on(9, 16))
    github.add("DISABLED test_no_suite", "Platforms: linux", number=16, at=on(8, 13))


def _list_of(*names):
    lines = "".join(f"{name} (__main__.TestPond): linux\n" for name in names)
    return f"disable the following tests:\n```\n{lines}```\n"


def _add_lists(github):
    title = "DISABLED MULTIPLE several in test_pond.py"

    shrinking = github.add(title, _list_of("test_newt", "test_toad"), number=21, at=on(8, 5))
    shrinking.edit(on(9, 9), _list_of("test_toad"))
    shrinking.comment(on(9, 9, second=2), "No longer flaky: test_newt (__main__.TestPond)")

    skipped = github.add(title, _list_of("test_carp_cuda", "test_eel"), number=22, at=on(8, 5))
    skipped.close(on(9, 11), pull=903)

    # GitHub no longer shows the middle revision of this body.
    hidden = github.add(title, _list_of("test_reed"), number=23, at=on(8, 6))
    hidden.then("edited", on(8, 18), body=_list_of("test_reed", "test_rush"), hidden=True)
    hidden.edit(on(8, 20), _list_of("test_reed", "test_sedge"))


def _add_jobs(github):
    job = "nightly / linux-oak-py3 / test"
    github.add(f"UNSTABLE {job} (default)", number=31, at=on(8, 5)).close(on(8, 19))
    github.add(f"DISABLED {job}", number=32, at=on(9, 1))
    github.add("UNSTABLE trunk / linux-rocm-py3 / build", number=33, at=on(5, 5))
    github.add("UNSTABLE trunk / win-elm-py3 / build", number=34, at=on(8, 5)).close(on(9, 12))


def _add_orchard(github):
    """A repository under `none` rules, which has no owner labels."""

    def disable(number, name, at):
        return github.add(f"DISABLED {name}", repo=ORCHARD, number=number, at=at, labels=("bug",))

    disable(41, "test_plain (__main__.TestTree)", on(8, 6))
    disable(42, "test_picked (__main__.TestTree)", on(3, 6)).close(on(9, 2))

    # Each pair is one test name in two files.
    disable(43, "tests/test_pear.py::test_ripens", on(8, 7))
    disable(44, "tests/test_plum.py::test_ripens", on(8, 12)).close(on(9, 3))
    disable(45, "tests/test_pear.py::test_falls", on(3, 7))
    disable(46, "tests/test_plum.py::test_falls", on(9, 4))

    disable(47, "tests/test_fig.py::TestFig::test_dries[sun]", on(8, 8))
    disable(48, "py/tests/test_ladder.py", on(8, 9))
    disable(49, "py/tests/test_shed.py", on(3, 9)).close(on(9, 5))

    # cargo-nextest writes the binary, a space, and the test's path.
    disable(50, "picker basket::tests::test_overflow", on(8, 11))
    disable(51, "picker basket::tests::test_handle", on(3, 11))
    disable(52, "picker crate::tests::test_lid", on(8, 13)).close(on(9, 6))


def add_later_issues(github):
    """Issues from after the last digest, so that waves and relapses have rows to report."""
    for index in range(25):
        github.disable(f"test_weed_{index}", "mac", "TestWeeds", number=100 + index, at=on(9, 23))

    bindweed = github.disable("test_bindweed", "win", "TestGarden", number=130, at=on(9, 23, 1))
    bindweed.close(on(9, 24)).reopen(on(9, 25)).close(on(9, 26)).reopen(on(9, 27))

    job = github.add("UNSTABLE trunk / macos-ash-py3 / build", number=131, at=on(9, 23, 2))
    job.close(on(9, 24)).reopen(on(9, 25))
    github.now = on(9, 28)
