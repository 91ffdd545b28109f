"""The benchmark of `ready` and `act` counts a table whose answers are known."""

from benchmarks.ready import figures
from tests.fakes.issues import day
from tracker.times import iso


def test_a_flaky_test_is_quarantined_and_released_and_a_broken_one_stays_red():
    flaky = "pfpfpfp" + "p" * 23
    broken = "p" * 10 + "ffff" + "p" * 16
    runs = [
        {"id": number, "at": iso(day(number)), "jobs": {"linux": "".join(letters)}}
        for number, letters in enumerate(zip(flaky, broken, strict=True))
    ]

    found = {figure.what: figure.value for figure in figures({"runs": runs})}

    assert found["Red runs with no quarantine"] == 7
    assert found["With act: runs still red"] == 6
    assert found["With act: of those, with a broken test"] == 4
    assert [found[f"With act: {name}"] for name in ("open", "reopen", "close")] == [1, 0, 1]
