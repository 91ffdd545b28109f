"""The made-up vocabulary of the sample data."""

from typing import NamedTuple


class Suite(NamedTuple):
    name: str
    file: str
    owner: str
    device: str
    checks: list[str]
    weight: int


def _suite(name: str, file: str, owner: str, checks: str, weight: int) -> Suite:
    device = next((f"_{x.lower()}" for x in ("CUDA", "CPU", "XPU") if name.endswith(x)), "")
    return Suite(name, file, owner, device, checks.split(), weight)


SUITES = [
    _suite("TestBatchingCUDA", "functorch/test_batching.py", "module: functorch", "vmap vjp", 12),
    _suite("TestKernelsXPU", "xpu/test_kernels.py", "module: xpu", "launch reference", 6),
    _suite("TestCompilerCUDA", "inductor/test_compiler.py", "module: inductor", "fuse tune", 22),
    _suite("TestTracing", "dynamo/test_tracing.py", "module: dynamo", "guard resume", 14),
    _suite("TestLayersCPU", "test_layers.py", "module: nn", "forward backward", 9),
    _suite("TestCollectives", "distributed/test_ops.py", "oncall: distributed", "reduce ring", 12),
    _suite("TestSharding", "distributed/test_shard.py", "oncall: distributed", "reshard save", 5),
    _suite("TestGradientsCUDA", "test_gradients.py", "module: autograd", "grad gradgrad", 7),
    _suite("TestSolversCUDA", "test_solvers.py", "module: linear algebra", "batched strided", 4),
    _suite("TestExport", "export/test_export.py", "oncall: export", "roundtrip dynamic", 5),
    _suite("TestTimeline", "profiler/test_timeline.py", "oncall: profiler", "events memory", 2),
    _suite("TestWorkers", "test_workers.py", "module: dataloader", "prefetch shutdown", 2),
]
OPERATORS = """
    addmm argsort attention baddbmm batch_norm cholesky clamp conv2d conv3d cumsum dropout einsum
    embedding fft gather gelu grid_sample index_put interpolate layer_norm logsumexp lstm
    masked_fill matmul max_pool2d norm pad scatter_add softmax svd topk unfold var_mean where
""".split()  # noqa: SIM905
DTYPES = ["bfloat16", "float16", "float32", "float64", "int32", "int64", "complex64"]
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
    f"{workflow} / {platform} / {job}"
    for workflow, platforms, jobs in [
        ("pull", ["linux-py3.12-clang", "linux-py3.11-asan"], ["test (default)", "test (dynamo)"]),
        ("trunk", ["macos-arm64", "win-cuda", "linux-rocm"], ["build", "test (default)"]),
        ("periodic", ["linux-cuda-debug", "linux-xpu"], ["test (distributed)", "test (slow)"]),
        ("nightly", ["linux-docs", "linux-wheels"], ["upload"]),
    ]
    for platform in platforms
    for job in jobs
]
PEOPLE = [f"made-up-user-{number}" for number in range(1, 7)]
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
