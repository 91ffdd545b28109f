"""The pytest plugin quarantines exactly the tests that `show` says are switched off."""

import tomllib
from random import Random

import pytest

from pytest_flaky_tracker._listing import parse
from pytest_flaky_tracker._matching import Address, Quarantine
from pytest_flaky_tracker._options import _session_platforms
from tests.fakes.github import REPO
from tests.support import CASES
from tracker.conventions.platforms import normalise
from tracker.errors import NoDataError
from tracker.reports.lookup import look_up
from tracker.reports.quarantine import quarantine_file

ISSUES = tomllib.loads((CASES / "matching.toml").read_text(encoding="utf-8"))["issues"]

FILES = ["test_a.py", "sub/test_a.py"]
CLASSES = ["TestA", "TestAB", "TestB"]
NAMES = ["test_x", "test_x_cuda", "test_x_int8", "test_x_cuda_int8", "test_x_int8_int8"]
PARAMETERS = ["", "", "", "[1]", "[a::b]", "[a[0] b]", "[a (b)]", "[a@b]"]
PLATFORMS = ["linux", "rocm", "dynamo", "inductor", "macos", "mac", "gpu", "ubuntu", "darwin"]


class BothSides:
    """Asks the tracker and the plugin which issues switch a test off, after a real sync."""

    def __init__(self, tracker, rules):
        tracker.configure(repo={REPO: {"ci_rules": rules}})
        tracker.sync()
        self._tracker = tracker
        self._listing = parse(tracker.report(quarantine_file).encode())

    def by_show(self, node_id, platform):
        try:
            answer = self._tracker.report(look_up, node_id, platforms=normalise([platform]))
        except NoDataError:
            return set()
        rows = answer.skipped
        if not Address.of(node_id).classes:
            # Where files play no part, `show` also tells of the namesakes in every class.
            rows = [row for row in rows if not row.suite]
        return {issue for row in rows if row.skipped for issue in row.issues}

    def by_plugin(self, node_id, platform):
        quarantine = Quarantine(self._listing, platforms=_session_platforms(platform))
        return {entry.issue for entry in quarantine.active_entries(node_id)}


@pytest.mark.parametrize("issue", ISSUES, ids=lambda issue: f"{issue['rules']} {issue['title']}")
def test_both_give_the_tables_answer(tracker, github, issue):
    number = github.add(issue["title"], issue["body"]).number

    sides = BothSides(tracker, issue["rules"])

    for node_id, platform, is_off in issue["cases"]:
        expected = {number} if is_off else set()
        assert sides.by_show(node_id, platform) == expected, (node_id, platform)
        assert sides.by_plugin(node_id, platform) == expected, (node_id, platform)


def random_parts(random):
    """A node id's file, classes and name."""
    classes = random.sample(CLASSES, k=random.choice([0, 1, 1, 2, 3]))
    return [random.choice(FILES), *classes, random.choice(NAMES) + random.choice(PARAMETERS)]


def random_title(random):
    parts = random_parts(random)
    if random.random() < 0.3:
        return f"DISABLED {random.choice(NAMES)} (__main__.{random.choice(CLASSES)})"
    start = random.choice([0, 0, 1, len(parts) - 1])
    end = random.choice([len(parts), random.randint(start + 1, len(parts))])
    return f"DISABLED {'::'.join(parts[start:end])}"


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["none", "pytorch"])
def test_both_agree_on_random_issues_and_tests(tracker, github, rules):
    random = Random(15)
    for _ in range(120):
        words = random.sample(PLATFORMS, k=random.randint(0, 2))
        github.add(random_title(random), f"Platforms: {', '.join(words)}")
    sides = BothSides(tracker, rules)

    answers = set()
    for _ in range(100):
        node_id = "::".join(random_parts(random))
        platform = random.choice(PLATFORMS)
        by_show = sides.by_show(node_id, platform)
        assert sides.by_plugin(node_id, platform) == by_show, (node_id, platform)
        answers.add(frozenset(by_show))

    assert len(answers) > 20
