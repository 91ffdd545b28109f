"""The made-up vocabulary of the sample data."""

from dataclasses import dataclass

SITE = "https://example.org/made-up/demo"


@dataclass(frozen=True, slots=True)
class SampleSuite:
    """A class of tests."""

    name: str
    file: str
    owner: str
    checks: tuple[str, ...]  # the words that its tests' names start with
    weight: int  # its share of the flaky tests

    @property
    def device_suffix(self) -> str:
        """What its tests' names have for the device, such as `_cuda`."""
        for device in ("CUDA", "CPU", "XPU"):
            if self.name.endswith(device):
                return f"_{device.lower()}"
        return ""


@dataclass(frozen=True, slots=True)
class SampleWave:
    """A burst of issues for the tests of one suite."""

    days_ago: int
    suite: SampleSuite
    tests: int
    platforms: str


SUITES = [
    SampleSuite(
        name="TestBatchingCUDA",
        file="functorch/test_batching.py",
        owner="module: functorch",
        checks=("vmap", "vjp"),
        weight=12,
    ),
    SampleSuite(
        name="TestKernelsXPU",
        file="xpu/test_kernels.py",
        owner="module: xpu",
        checks=("launch", "reference"),
        weight=6,
    ),
    SampleSuite(
        name="TestCompilerCUDA",
        file="inductor/test_compiler.py",
        owner="module: inductor",
        checks=("fuse", "tune"),
        weight=22,
    ),
    SampleSuite(
        name="TestTracing",
        file="dynamo/test_tracing.py",
        owner="module: dynamo",
        checks=("guard", "resume"),
        weight=14,
    ),
    SampleSuite(
        name="TestLayersCPU",
        file="test_layers.py",
        owner="module: nn",
        checks=("forward", "backward"),
        weight=9,
    ),
    SampleSuite(
        name="TestCollectives",
        file="distributed/test_ops.py",
        owner="oncall: distributed",
        checks=("reduce", "ring"),
        weight=12,
    ),
    SampleSuite(
        name="TestSharding",
        file="distributed/test_shard.py",
        owner="oncall: distributed",
        checks=("reshard", "save"),
        weight=5,
    ),
    SampleSuite(
        name="TestGradientsCUDA",
        file="test_gradients.py",
        owner="module: autograd",
        checks=("grad", "gradgrad"),
        weight=7,
    ),
    SampleSuite(
        name="TestSolversCUDA",
        file="test_solvers.py",
        owner="module: linear algebra",
        checks=("batched", "strided"),
        weight=4,
    ),
    SampleSuite(
        name="TestExport",
        file="export/test_export.py",
        owner="oncall: export",
        checks=("roundtrip", "dynamic"),
        weight=5,
    ),
    SampleSuite(
        name="TestTimeline",
        file="profiler/test_timeline.py",
        owner="oncall: profiler",
        checks=("events", "memory"),
        weight=2,
    ),
    SampleSuite(
        name="TestWorkers",
        file="test_workers.py",
        owner="module: dataloader",
        checks=("prefetch", "shutdown"),
        weight=2,
    ),
]
_SUITE_BY_NAME = {suite.name: suite for suite in SUITES}
WAVES = [
    SampleWave(
        days_ago=610, suite=_SUITE_BY_NAME["TestBatchingCUDA"], tests=60, platforms="linux, slow"
    ),
    SampleWave(days_ago=420, suite=_SUITE_BY_NAME["TestCompilerCUDA"], tests=110, platforms="rocm"),
    SampleWave(days_ago=250, suite=_SUITE_BY_NAME["TestLayersCPU"], tests=45, platforms="win"),
    SampleWave(days_ago=4, suite=_SUITE_BY_NAME["TestKernelsXPU"], tests=18, platforms="xpu"),
]
OPERATORS = """
    addmm argsort attention baddbmm batch_norm cholesky clamp conv2d conv3d cumsum dropout einsum
    embedding fft gather gelu grid_sample index_put interpolate layer_norm logsumexp lstm
    masked_fill matmul max_pool2d norm pad scatter_add softmax svd topk unfold var_mean where
""".split()  # noqa: SIM905
DTYPES = ["bfloat16", "float16", "float32", "float64", "int32", "int64", "complex64"]
# What follows "Platforms:" in a body, with its weight.
PLATFORMS = {
    "linux": 24,
    "rocm": 26,
    "linux, slow": 8,
    "inductor, rocm": 7,
    "dynamo": 7,
    "mac, macos": 6,
    "win": 6,
    "xpu": 7,
    "asan, mac, win": 3,
    "": 4,
}
ERRORS = [
    "AssertionError: Tensor-likes are not close! Mismatched elements: {} / {}",
    "RuntimeError: CUDA error: an illegal memory access at 0x7f{}{}",
    "OutOfMemoryError: Tried to allocate {} MiB with {} MiB free",
    "TimeoutError: Process {} did not exit within {} seconds",
    "RuntimeError: Leaked {} bytes on device {}",
    "ConnectionResetError: Rank {} lost its peer on port 29{}",
    "AssertionError: Expected {} graph breaks, but got {}",
]
JOBS = [
    "pull / linux-py3.12-clang / test (default)",
    "pull / linux-py3.12-clang / test (dynamo)",
    "pull / linux-py3.11-asan / test (default)",
    "pull / linux-py3.11-asan / test (dynamo)",
    "trunk / macos-arm64 / build",
    "trunk / macos-arm64 / test (default)",
    "trunk / win-cuda / build",
    "trunk / win-cuda / test (default)",
    "trunk / linux-rocm / build",
    "trunk / linux-rocm / test (default)",
    "periodic / linux-cuda-debug / test (distributed)",
    "periodic / linux-cuda-debug / test (slow)",
    "periodic / linux-xpu / test (distributed)",
    "periodic / linux-xpu / test (slow)",
    "nightly / linux-docs / upload",
    "nightly / linux-wheels / upload",
]
JOBS_LEFT_UNSTABLE = [
    "inductor / linux-cuda-benchmarks / test (models)",
    "periodic / linux-aarch64 / test (default)",
    "periodic / win-arm64 / test (default)",
    "slow / linux-py3.12-gcc / test (slow)",
    "trunk / linux-mobile / build",
]
PEOPLE = [f"made-up-user-{number}" for number in range(1, 7)]
# The title and body of issues that do not do what their author meant, or that repeat another.
MISTAKES = [
    ("DISABLED test_gemm_2d/3d_cuda (__main__.TestCompilerCUDA)", "Platforms: rocm"),
    ("DISABLED test_tune_backends_A,B (__main__.TestCompilerCUDA)", "Platforms: rocm"),
    ("DISABLED test_warmup(__main__.TestTimeline)", "Platforms: linux"),
    ("DISABLED test_retry (make_suite.<locals>.TestPatched)", ""),
    ("DISABLED test/test_layers.py::TestLayersCPU::test_lazy_init", "Platforms: mac"),
    ("DISABLED resnet loses accuracy at night", ""),
    ("DISABLED [WORKFLOW_NAME] / [PLATFORM_NAME] / [JOB_NAME]", ""),
    ("DISABLED test_pinned_memory (__main__.TestWorkers)", "Platforms: cuda"),
    ("DISABLED test_hooks (__main__.TestLayersCPU)", "**Platforms:** rocm"),
    ("DISABLED test_barrier (__main__.TestCollectives)", "Platforms: linux"),
    ("DISABLED test_barrier (__main__.TestCollectives)", "Platforms: mac"),
]
