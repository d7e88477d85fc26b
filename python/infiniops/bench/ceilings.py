"""How fast this machine can read, copy and multiply: the best of several ways to do each."""

import torch

from infiniops.bench.case import Case, Ceiling, Contenders, on_gpu, random
from infiniops.bench.timing import measure


def _read(elements: int) -> Contenders:
    x = random(elements, dtype=torch.float32)
    rows = x.view(-1, 4096)
    vector = rows[0].clone()
    return {"sum": x.sum, "row sums": lambda: rows.sum(1), "product": lambda: rows @ vector}


def _copy(elements: int) -> Contenders:
    x = random(elements, dtype=torch.float32)
    y = torch.empty_like(x)
    return {"copy": lambda: y.copy_(x), "negate": lambda: torch.neg(x, out=y), "in place": x.neg_}


def _multiply(size: int) -> Contenders:
    dtype = torch.bfloat16 if on_gpu() else torch.float32
    a, b, c = (random(size, size, dtype=dtype) for _ in range(3))
    return {"mm": lambda: torch.mm(a, b, out=c), "transposed": lambda: torch.mm(a, b.T, out=c)}


def measure_ceiling(ceiling: Ceiling) -> float:
    """In bytes or operations a second. A copy counts what it reads and what it writes."""
    elements = 1 << (29 if on_gpu() else 26)
    size = 8192 if on_gpu() else 2048
    prepare, amount = {
        "read": (lambda: _read(elements), 4 * elements),
        "copy": (lambda: _copy(elements), 8 * elements),
        "compute": (lambda: _multiply(size), 2 * size**3),
    }[ceiling]
    return amount / min(measure(Case(ceiling, prepare)).seconds.values())
