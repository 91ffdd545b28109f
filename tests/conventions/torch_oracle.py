"""Asks torch's own `check_if_enable` which tests it skips. Run by a Python that has torch.

Reads `[entry, words, suite, name, platform]` rows as JSON, and prints a list of booleans.
"""

import json
import sys
import unittest
from types import SimpleNamespace
from unittest.mock import patch

from torch.testing._internal import common_device_type, common_utils

# The flags that are set in a job of each platform.
FLAGS = {
    "linux": ["IS_LINUX"],
    "mac": ["IS_MACOS"],
    "windows": ["IS_WINDOWS"],
    "asan": ["IS_LINUX", "TEST_WITH_ASAN"],
    "dynamo": ["IS_LINUX", "TEST_WITH_TORCHDYNAMO"],
    "inductor": ["IS_LINUX", "TEST_WITH_TORCHDYNAMO", "TEST_WITH_TORCHINDUCTOR"],
    "rocm": ["IS_LINUX", "TEST_WITH_ROCM"],
    "slow": ["IS_LINUX", "TEST_WITH_SLOW"],
    "xpu": ["IS_LINUX", "TEST_XPU"],
}


def is_skipped(entry, words, suite, name, platform):
    flags = {flag: flag in FLAGS[platform] for each in FLAGS.values() for flag in each}
    test = type(suite, (unittest.TestCase,), {name: lambda self: None})(name)
    with patch.multiple(common_utils, disabled_tests_dict={entry: ("url", words)}, **flags):
        try:
            common_utils.check_if_enable(test)
        except unittest.SkipTest:
            return True
    return False


# A machine with a GPU has the CUDA base too, and only there are CUDA tests generated.
bases = [*common_device_type.get_device_type_test_bases(), SimpleNamespace(device_type="cuda")]
with patch.object(common_device_type, "get_device_type_test_bases", lambda: bases):
    json.dump([is_skipped(*row) for row in json.load(sys.stdin)], sys.stdout)
