"""Matrix products."""

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, random

_FEWEST_COMPUTE_BOUND_ROWS = 64


def gemm(m: int, n: int, k: int) -> Case:
    def prepare() -> Contenders:
        a, b, y = (random(*shape, dtype=torch.float32) for shape in ((m, k), (k, n), (m, n)))
        return {OURS: lambda: ops.gemm(a, b, y), "torch": lambda: torch.mm(a, b, out=y)}

    return Case(f"gemm {m}x{n}x{k} f32", prepare, "compute", 2 * m * n * k)


def linear(m: int, n: int, k: int, *, warm: bool = False) -> Case:
    def prepare() -> Contenders:
        x, weight, out = random(m, k), random(n, k), random(m, n)
        return {
            OURS: lambda: ops.linear(x, weight, None, out),
            "torch": lambda: torch.mm(x, weight.T, out=out),
        }

    name = f"linear M={m} {n}x{k}"
    if warm:
        return Case(f"{name}, cache-warm", prepare)
    if m >= _FEWEST_COMPUTE_BOUND_ROWS:
        return Case(name, prepare, "compute", 2 * m * n * k)
    return Case(name, prepare, "read", 2 * n * k, footprint=2 * n * k)
