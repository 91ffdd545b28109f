import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from tracker import Rules, parse
from tracker.conventions import convention_of
from tracker.conventions.identity import TestIdentity
from tracker.conventions.platforms import ALL, KNOWN

PYTHON = os.environ.get("TEST_TORCH_PYTHON")
DEVICES = ["", "", "_cpu", "_cuda", "_xpu", "_mps", "_meta"]
DTYPES = ["", "_float32", "_bfloat16", "_bool", "_uint8", "_complex128", "_complex32", "_uint16"]
SUITES = ["TestA", "TestACUDA", "TestAB", "Test", "BTestA"]
WORDS = [*KNOWN, "win", "macos"]


def generated_case(chance):
    parts = [chance.choice(["test_x", "test_xy"]), chance.choice(DEVICES), chance.choice(DTYPES)]
    name = "".join(parts)
    disabled = chance.choice([name, parts[0], parts[0] + parts[1], parts[0] + parts[2], "test_x"])
    path = chance.choice(["__main__.{}", "a.b.{}", "{}", f"m.{{}}.{disabled}"])
    entry = f"{disabled} ({path.format(chance.choice(SUITES))})"
    words = chance.sample(WORDS, chance.randrange(3))
    return entry, words, chance.choice(SUITES), name, chance.choice(KNOWN)


def we_skip(entry, words, suite, name, platform):
    convention = convention_of(Rules())
    (target,) = parse(f"DISABLED {entry}", f"Platforms: {', '.join(words)}").targets
    return (
        target.effective
        and convention.covers(target.identity, TestIdentity(classes=(suite,), name=name))
        and platform in convention.covered_platforms(target.platforms or [ALL])
    )


@pytest.mark.skipif(not PYTHON, reason="TEST_TORCH_PYTHON names no Python that has torch.")
@pytest.mark.slow
def test_we_skip_what_check_if_enable_skips():
    chance = random.Random(0)
    cases = [generated_case(chance) for _ in range(8000)]
    command = [PYTHON, Path(__file__).with_name("torch_oracle.py")]
    output = subprocess.check_output(command, input=json.dumps(cases), text=True)
    theirs = json.loads(output)
    assert sum(theirs) > 400
    assert [
        case for case, skips in zip(cases, theirs, strict=True) if we_skip(*case) != skips
    ] == []
