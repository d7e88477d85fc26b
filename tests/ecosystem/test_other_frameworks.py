"""NumPy alone, CuPy, and profilers."""

import numpy as np
import pytest

from infini import ops
from infini.ops import _core
from support.builds import run
from support.processes import run_python
from support.targets import needs_gpu

# What a profiler injects: it fills NVTX's table with its own functions.
PROFILER = r"""
#include <cstdio>
using Slot = void (*)();
struct Callbacks { size_t size; int (*get_table)(int module, Slot*** table, unsigned* count); };
int Push(const char* name) { return std::printf("push %s\n", name); }
int Pop() { return std::puts("pop"); }
extern "C" int InitializeInjectionNvtx2(const Callbacks* (*get_callbacks)(unsigned)) {
  Slot** table;
  unsigned count;
  get_callbacks(1)->get_table(1, &table, &count);
  *table[9] = reinterpret_cast<Slot>(Push);
  *table[11] = reinterpret_cast<Slot>(Pop);
  return 1;
}
"""


def test_numpy_needs_no_torch():
    code = """
        import sys
        sys.modules["torch"] = None
        import numpy as np
        from infini import ops
        x, out = np.full((1, 2), 3, np.float32), np.zeros((1, 2), np.float32)
        ops.add(x, x, out)
        y = ops.rms_norm(x, x[0], 0.0)
        print(out.tolist(), type(y).__name__, y.tolist())
    """
    assert run_python(code).stdout == "[[6.0, 6.0]] ndarray [[3.0, 3.0]]\n"


@needs_gpu
def test_cupy_arrays_run_on_its_current_stream():
    cupy = pytest.importorskip("cupy")
    x = cupy.asarray(np.arange(4, dtype=np.float32))
    y = ops.add(x, x)
    assert isinstance(y, cupy.ndarray)
    assert y.get().tolist() == [0, 2, 4, 6]
    # A capture holds only what is put on its own stream.
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        ops.mul(x, x, y)
        graph = stream.end_capture()
        assert y.get().tolist() == [0, 2, 4, 6]
        graph.launch(stream)
        assert y.get().tolist() == [0, 1, 4, 9]


@pytest.mark.skipif("nvidia" not in _core.platforms(), reason="needs a build with WITH_NVIDIA")
def test_calls_are_nvtx_ranges_when_asked(tmp_path):
    run("c++", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "profiler.so", input=PROFILER)
    code = """
        import contextlib, numpy as np
        from infini import ops
        ops.silu(np.ones(2, np.float32))
        with contextlib.suppress(ValueError):
            ops.add(np.ones(2), np.ones(2), np.ones(3))
    """
    for value, ranges in (("1", "push silu\npop\npush add\npop\n"), ("0", "")):
        injection = {"NVTX_INJECTION64_PATH": str(tmp_path / "profiler.so")}
        assert run_python(code, INFINI_OPS_NVTX=value, **injection).stdout == ranges
