"""A finding with no safe fix still tells its reader what to do."""

import pytest

from tests.digest.test_digests import message
from tests.fakes.issues import day


@pytest.mark.parametrize("issues", [1, 5], ids=["one line", "a flood"])
def test_a_finding_with_no_fix_gives_its_whole_advice(tracker, github, issues):
    for number in range(issues):
        github.add(f"DISABLED Test{'Long' * 20}{number}", at=day(100), labels=["module: nn"])
    tracker.sync(day(105))

    digest = message(tracker, day(98))

    assert [finding["fix"] for finding in digest.facts["findings"]] == [""] * issues
    assert digest.facts["findings"][0]["message"] in digest.text
    assert "Open one issue for each" in digest.text
