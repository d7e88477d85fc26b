"""How fast this machine can read, copy and multiply: the best of several ways to do each."""

import functools
from collections.abc import Collection

import torch

from infiniops.bench.case import Case, Ceiling, Contenders, on_gpu, random
from infiniops.bench.cpu_probes import cpu_probes
from infiniops.bench.timing import Timings, measure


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
    a, b, c = (random(size, size) for _ in range(3))
    return {"mm": lambda: torch.mm(a, b, out=c), "transposed": lambda: torch.mm(a, b.T, out=c)}


@functools.cache
def _gpu_ceiling(ceiling: Ceiling) -> float:
    elements, size = 1 << 29, 8192
    prepare, amount = {
        "read": (lambda: _read(elements), 4 * elements),
        "copy": (lambda: _copy(elements), 8 * elements),
        "compute": (lambda: _multiply(size), 2 * size**3),
    }[ceiling]
    return amount / min(measure(Case(ceiling, prepare)).seconds.values())


def measure_with_ceiling(
    case: Case, skipped_peers: Collection[str]
) -> tuple[Timings, float | None]:
    """The ceiling is in bytes or operations a second. A copy counts what it reads and writes."""
    if case.ceiling is None:
        return measure(case, skipped_peers), None
    if on_gpu():
        return measure(case, skipped_peers), _gpu_ceiling(case.ceiling)
    # A CPU's speed drifts with its neighbours' load, so each case finds its own ceiling.
    probes, amount = cpu_probes(case.ceiling)
    timings = measure(case, skipped_peers, probes)
    return timings, amount / min(timings.probe_seconds)
