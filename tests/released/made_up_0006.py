"""The made-up issues, source and settings from which commit 2d285f5 wrote `format-0006.sql`.

The fakes must go on serving exactly these, or the database would have real news to learn.
"""

from tests.released.made_up import ORCHARD, on

SOURCE_URL = "file:///made-up/pytorch.git"

SETTINGS = f"""
repos = ["pytorch/pytorch", "made-up/orchard"]

[repo."pytorch/pytorch"]
source_url = "{SOURCE_URL}"

[repo."made-up/orchard"]
ci_rules = "none"
trusted_authors = ["made-up-picker", "github-actions[bot]"]
owner_labels = ["team: "]
platforms = ["linux", "mac"]
report_artifacts = ""

[[digests]]
name = "everything"
slack_webhook_env = "MADE_UP_WEBHOOK"

[[digests]]
name = "rocm"
repos = ["pytorch/pytorch"]
platforms = ["rocm"]
"""

LAST_DIGEST = on(9, 22, hour=10)

ORCHARD_SOURCE = """
@pytest.mark.skipif(sys.platform == "darwin", reason="made-up/orchard#45")
def test_bruises(): ...
def test_ripens(): ...
def test_falls(): ...
def test_keeps(): ...
def test_rots(): ...
"""

# The decorator of each test that has ever been skipped in pytorch/pytorch.
_SKIPS = {
    "test_always": '@unittest.skip("pytorch/pytorch#4")',
    "test_on_rocm": '@unittest.skipIf(TEST_WITH_ROCM, "pytorch/pytorch#5")',
    "test_unskipped": '@unittest.skip("pytorch/pytorch#6")',
    "test_on_windows": '@skipIfWindows(msg="pytorch/pytorch#7")',
}


def add_issues(github):
    """Give the fake GitHub every issue, and return them by number."""

    def disable(number, name, platforms, at):
        return github.disable(name, platforms, "TestGarden", number=number, at=at)

    disable(1, "test_healed", "rocm", on(8, 4))
    disable(2, "test_flaky", "rocm", on(9, 3))
    disable(3, "test_fixed", "linux", on(8, 5)).close(on(9, 4), pull=900)
    # The first digest reported this close as a re-enable, because the source had not been read.
    disable(4, "test_always", "linux", on(8, 6)).close(on(9, 5), pull=901)
    disable(5, "test_on_rocm", "rocm", on(8, 7)).close(on(8, 20), pull=902)
    disable(6, "test_unskipped", "rocm", on(8, 8)).close(on(8, 20), pull=902)
    disable(7, "test_on_windows", "win", on(8, 9)).close(on(9, 17), pull=903)
    disable(8, "test_renamed", "mac", on(8, 10)).edit(
        on(8, 11), "Platforms: mac\n\nTest file path: `test_garden.py`"
    )
    github.add("UNSTABLE trunk / linux-oak / test", number=9, at=on(9, 2))

    def quarantine(number, name, author, association):
        return github.add(
            f"DISABLED tests/test_pear.py::{name}",
            repo=ORCHARD,
            number=number,
            at=on(8, number - 30),
            author=author,
            association=association,
            labels=("team: pears",),
        )

    quarantine(41, "test_ripens", "made-up-grower", "MEMBER")
    quarantine(42, "test_falls", "made-up-picker", "CONTRIBUTOR")
    quarantine(43, "test_keeps", "github-actions[bot]", "NONE")
    quarantine(44, "test_rots", "made-up-visitor", "NONE")
    quarantine(45, "test_bruises", "made-up-grower", "MEMBER").close(on(9, 10))
    return {issue.number: issue for issue in github.issues.values()}


def commits():
    """The history of pytorch/pytorch: the time of each commit, and the files that it wrote."""
    return [
        (on(8, 1), _garden()),
        (on(8, 20, hour=11), _garden("test_on_rocm", "test_unskipped")),
        (on(9, 5, hour=11), _garden("test_on_rocm", "test_unskipped", "test_always")),
        (on(9, 17, hour=11), _garden("test_on_rocm", "test_always", "test_on_windows")),
    ]


def _garden(*skipped):
    lines = ["class TestGarden(TestCase):"]
    for name in ("test_healed", "test_flaky", "test_fixed", *_SKIPS):
        if name in skipped:
            lines.append(f"    {_SKIPS[name]}")
        lines.append(f"    def {name}(self): ...")
    return {"test/test_garden.py": "\n".join(lines) + "\n"}
