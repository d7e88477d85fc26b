"""Threads, forks, imports and instruction sets."""

import os
import platform
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from infini import ops
from infini.ops import _core
from support.calls import cloned, same_tensors, sample_calls
from support.processes import run_python
from support.targets import needs_gpu

PRODUCT = """
import numpy as np
from infini import ops

def product(size):
    ones = np.ones((size, size), np.float32)
    assert (ops.gemm(ones, ones) == size).all()
"""


def test_calls_from_several_threads(device):
    def run_all(calls):
        calls = {name: cloned(call) for name, call in calls.items()}
        for name, call in calls.items():
            getattr(ops, name)(**call)
        return calls

    batches = [sample_calls(device, tokens) for tokens in (1, 3, 5, 8)] * 10
    with ThreadPoolExecutor(6) as pool:
        for calls, results in zip(batches, pool.map(run_all, batches), strict=True):
            assert all(same_tensors(results[name], each) for name, each in run_all(calls).items())


def test_a_long_call_lets_other_threads_run():
    x, y = np.ones((1500, 1500), np.float32), np.zeros((1500, 1500), np.float32)
    worker = threading.Thread(target=ops.gemm, args=(x, x, y))
    # Only a thread that runs during the call can find the output half written.
    states = set()
    worker.start()
    while worker.is_alive():
        states.add((y.item(0), y.item(-1)))
    assert (1500, 0) in states


def test_a_forked_child_can_multiply():
    code = """
import os
product(512)
if (child := os.fork()) == 0:
    product(512)
    os._exit(0)
print(os.waitpid(child, 0)[1])
"""
    assert run_python(PRODUCT + code, timeout=60, OMP_NUM_THREADS="2").stdout == "0\n"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize("imports", ["import torch, infini.ops", "import infini.ops, torch"])
def test_torch_shares_our_threads(imports):
    code = """
import os, pathlib, re
product(2048)
torch.ones(2048, 2048).sin()
maps = pathlib.Path("/proc/self/maps").read_text()
print(len(set(re.findall(r"\\S*lib[gi]?omp\\S*", maps))))
print(len({frozenset(os.sched_getaffinity(int(task))) for task in os.listdir("/proc/self/task")}))
print(infini.ops._core.devices()[0][1])
"""
    result = run_python(imports + PRODUCT + code, OMP_NUM_THREADS="2", OMP_PROC_BIND="true")
    runtimes, core_sets, description = result.stdout.splitlines()
    assert runtimes == "1"
    assert int(core_sets) >= 2
    assert description.endswith("2 threads")


def test_the_thread_count_follows_openmp_until_it_is_set():
    code = """
import os
counts = [ops.get_num_threads()]
for wanted in (1, 5, 0):
    ops.set_num_threads(wanted)
    product(512)
    counts.append((ops.get_num_threads(), len(os.listdir("/proc/self/task")) >= 5))
print(counts[:3], counts[3][0])
"""
    result = run_python(PRODUCT + code, OMP_NUM_THREADS="3", OPENBLAS_NUM_THREADS="1")
    assert result.stdout == "[3, (1, False), (5, True)] 3\n"


def test_threads_that_crowd_one_core_leave_openmp_and_give_the_same_bits():
    code = """
import os, pathlib
x = np.random.default_rng(0).random((200, 200), np.float32)
ops.set_num_threads(1)
expected = ops.linear(x, x)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
ops.set_num_threads(2)
tasks = pathlib.Path("/proc/self/task")
while not any(name.read_text() == "infiniops\\n" for name in tasks.glob("*/comm")):
    for _ in range(10):
        ops.linear(x, x)
print(all(np.array_equal(ops.linear(x, x), expected) for _ in range(100)))
"""
    assert run_python(PRODUCT + code, timeout=60, OMP_WAIT_POLICY="active").stdout == "True\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86's MXCSR")
@pytest.mark.parametrize("queries", [1, 40])
def test_peaked_attention_has_no_subnormal_operand_and_leaves_the_modes_alone(queries):
    code = f"""
import ctypes
libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
q, k, v = np.random.default_rng(0).standard_normal((3, 1, 2000, 1, 64), np.float32)
q = q[:, :{queries}] * 30
ops.set_num_threads(1)
libm.fesetenv(ctypes.c_void_p(-1))  # FE_DFL_ENV
ops.flash_attn_with_kvcache(q, k, v)
libm.fegetenv(environment)
denormal_operand, flush_to_zero = 1 << 1, 1 << 15
print(environment[7] & (denormal_operand | flush_to_zero))
"""
    assert run_python(PRODUCT + code).stdout == "0\n"


@pytest.mark.parametrize("count", [-1, 1025])
def test_an_absurd_thread_count_is_refused(count):
    with pytest.raises(ValueError, match=f"from 0 to 1024, got {count}"):
        ops.set_num_threads(count)


def test_a_small_call_starts_no_thread():
    code = "import os\nproduct(16)\nprint(len(os.listdir('/proc/self/task')))"
    assert run_python(PRODUCT + code, OMP_NUM_THREADS="4", OPENBLAS_NUM_THREADS="1").stdout == "1\n"


def test_importing_needs_no_framework():
    code = "import sys, infini.ops; print({'torch', 'numpy'} & set(sys.modules))"
    assert run_python(code).stdout == "set()\n"


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-user on x86-64",
)
@pytest.mark.parametrize(("cpu", "isa"), [("Haswell", "avx2"), ("Nehalem", "baseline")])
def test_an_older_cpu(cpu, isa):
    # Not with NumPy, whose own BLAS may not run there.
    code = """
        from array import array
        from types import SimpleNamespace as Object
        from infini import ops

        def matrix(values):
            return Object(
                data_ptr=lambda: values.buffer_info()[0],
                shape=[64, 64],
                stride=lambda: [64, 1],
                dtype="float32",
                device=Object(type="cpu", index=None),
            )

        x, y = array("f", [1] * 4096), array("f", [0] * 4096)
        ops.gemm(matrix(x), matrix(x), matrix(y))
        assert set(y) == {64}
        print(ops._core.devices()[0][1])
    """
    assert run_python(code, launcher=["qemu-x86_64", "-cpu", cpu]).stdout.startswith(isa)


def run_operator_tests(chosen, **environment):
    folder = Path(__file__).parents[1] / "operators"
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-k", chosen, str(folder)]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


ISAS = ["baseline", "avx2", "avx512"]


@pytest.mark.parametrize("isa", ISAS[: ISAS.index(_core.devices()[0][1].split(",")[0])])
def test_the_operators_on_each_narrower_instruction_set(isa):
    run_operator_tests("cpu-0", INFINI_OPS_MAX_CPU_ISA=isa)


@needs_gpu
def test_the_portable_kernels_on_a_newer_gpu():
    run_operator_tests("cuda-0 and (attention or matrices)", INFINI_OPS_MAX_CUDA_ARCH="80")
