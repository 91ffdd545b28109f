"""PyTorch's convention. Tests match as in `check_if_enable` in torch's `common_utils.py`."""

from dataclasses import replace
from datetime import UTC, datetime

from tracker.conventions.base import Convention
from tracker.conventions.generator import Acceptance, ListLine, accept_test
from tracker.conventions.identity import JobIdentity, TestIdentity
from tracker.conventions.platforms import ALL

_VALID_SINCE = {"xpu": datetime(2025, 8, 29, tzinfo=UTC)}

# The other platform words that apply to a job of each platform. Inductor implies dynamo.
_IMPLIED = {
    "asan": {"linux"},
    "dynamo": {"linux"},
    "inductor": {"linux", "dynamo"},
    "rocm": {"linux"},
    "slow": {"linux"},
    "xpu": {"linux"},
}

_DEVICES = {"cpu", "cuda"}  # torch strips no other device from a name
_DTYPES = {
    "bool",
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "bfloat16",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
}


class PyTorch(Convention):
    """Titles have one exact format, the platforms are fixed, and names match loosely."""

    is_strict = True
    keeps_failures = False  # PyTorch's own bot opens issues for failing tests
    covers_longer_names = True
    rule_changes = tuple(_VALID_SINCE.values())
    harmless_names = (
        "instantiate_device_type_tests",
        "instantiate_parametrized_tests",
        "run_tests",
        "raise_on_run_directly",
        "markDynamoStrictTest",
        "unMarkDynamoStrictTest",
        "requires_*",
        "*config.patch",
        "torch.manual_seed",
        "torch.set_*",
        # Bases with no tests of their own.
        "DTensorTestBase",
        "FSDPTest",
        "JitTestCase",
        "MultiProcessTestCase",
        "MultiThreadedTestCase",
        "NNTestCase",
        "QuantizationTestCase",
    )

    def honours(self, acceptance: Acceptance) -> bool:
        return acceptance.effective

    def lines_that_count(self, lines: list[ListLine]) -> list[ListLine]:
        """For a test that is listed twice, the last line wins."""
        by_test = {accept_test(line.test).entry or line.whole: line for line in lines}
        return list(by_test.values())

    def reads_platform(self, word: str, at: datetime | None) -> bool:
        return word in self.platform_words and not self.predates_platform(word, at)

    def rule_changes_for(self, text: str) -> tuple[datetime, ...]:
        lowered = text.lower()
        return tuple(since for word, since in _VALID_SINCE.items() if word in lowered)

    def predates_platform(self, word: str, at: datetime | None) -> bool:
        return at is not None and word in _VALID_SINCE and at < _VALID_SINCE[word]

    def identify(self, test: TestIdentity) -> TestIdentity:
        """CI ignores the file and any outer class."""
        return TestIdentity(classes=test.classes[-1:], name=test.name, parameters=test.parameters)

    def covering_names(self, full_name: str) -> set[str]:
        """A name matches as it is, or without its device and dtype."""
        name = full_name.partition("[")[0]
        return {full_name, name, _without_device_and_dtype(name)}

    def covering_tests(self, test: TestIdentity) -> set[TestIdentity]:
        """A class matches by prefix."""
        names = self.covering_names(test.full_name)
        covering = {TestIdentity.of(name) for name in names}
        for length in range(1, len(test.suite) + 1):
            classes = (test.suite[:length],)
            covering.update(TestIdentity.of(name, classes) for name in names)
        return covering

    def covering_jobs(self, job: JobIdentity) -> set[JobIdentity]:
        """A title covers every job that matches the parts it gives. A build covers its tests."""
        return {
            job,
            replace(job, config=""),
            replace(job, job="build", config=""),
            replace(job, job="", config=""),
            JobIdentity(workflow=job.workflow),
        }

    def covering_platforms(self, platform: str) -> set[str]:
        return {ALL, platform, *_IMPLIED.get(platform, ())}

    def spelling(self, test: TestIdentity) -> str | None:
        text = f"{test.name} (__main__.{test.suite})"
        return text if test.suite and accept_test(text).effective else None


def _without_device_and_dtype(name: str) -> str:
    """`test_x` for `test_x_float32` and `test_x_cuda_float32`. A device with no dtype is kept."""
    words = name.split("_")
    if words[-1] not in _DTYPES:
        return name
    words.pop()
    if words and words[-1] in _DEVICES:
        words.pop()
    return "_".join(words)
