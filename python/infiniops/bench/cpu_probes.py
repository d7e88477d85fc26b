"""Loops that do nothing but read, copy or multiply, in the instruction set that kernels use."""

import ctypes
import functools
from collections.abc import Sequence
from pathlib import Path

import torch

from infini.ops import _core
from infiniops.bench.case import Call, Ceiling
from infiniops.errors import UsageError

_FLOATS = 1 << 26
_MULTIPLY_STEPS = 1 << 21


@functools.cache
def _library() -> ctypes.CDLL:
    isa = dict(_core.devices())["cpu:0"].partition(",")[0]
    path = Path(__file__).with_name(f"libcpu_probes_{isa}.so")
    if not path.exists():
        raise UsageError("the CPU benchmarks need a build with OpenMP")
    library = ctypes.CDLL(str(path))
    library.Read.argtypes = [ctypes.c_void_p, ctypes.c_int64, ctypes.c_int]
    library.Copy.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64]
    library.MultiplyAdd.argtypes = [ctypes.c_int64]
    library.MultiplyAdd.restype = ctypes.c_double
    return library


@functools.cache
def cpu_probes(ceiling: Ceiling) -> tuple[Sequence[Call], float]:
    """Several ways to do the same amount, in bytes or operations."""
    library = _library()
    if ceiling == "compute":
        multiply = functools.partial(library.MultiplyAdd, _MULTIPLY_STEPS)
        return [multiply], multiply()
    x = torch.ones(_FLOATS)
    if ceiling == "read":
        return [
            lambda: library.Read(x.data_ptr(), _FLOATS, 1),
            lambda: library.Read(x.data_ptr(), _FLOATS, 4),
        ], x.nbytes
    y = torch.ones(_FLOATS)
    return [
        lambda: library.Copy(x.data_ptr(), y.data_ptr(), _FLOATS),
        lambda: y.copy_(x),
    ], 2 * x.nbytes
