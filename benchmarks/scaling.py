"""How the CPU kernels' speed and memory follow their sizes. Run it after installing."""

import os
import time
from pathlib import Path

import numpy as np
import torch

from infini import ops
from infiniops.bench import attention, matrices, rowwise, sampling
from infiniops.bench.case import OURS, Call, Case
from infiniops.tables import format_table

_SECONDS = 0.4
_SHAPES = 200_000
_HEADS = attention.Heads(query=16)


def _resident_mib() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def _peak_growth_mib(call: Call) -> float:
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _resident_mib()
    call()
    status = Path("/proc/self/status").read_text()
    return max(int(status.partition("VmHWM:")[2].split()[0]) / 1024 - before, 0)


def _row(case: Case) -> list[str]:
    """The best time, since this compares us with ourselves."""
    copies = min(round(128e6 / case.footprint), 64) if case.footprint else 1
    calls = [case.prepare()[OURS] for _ in range(max(copies, 1))]
    growth = _peak_growth_mib(calls[0])
    times: list[float] = []
    while sum(times) < _SECONDS:
        start = time.perf_counter()
        for call in calls:
            call()
        times.append(time.perf_counter() - start)
    best = min(times) / len(calls)
    unit = "GFLOP/s" if case.ceiling == "compute" else "GB/s"
    return [
        case.name,
        f"{best * 1e3:.3g}",
        f"{case.amount / best / 1e9:.3g} {unit}",
        f"{growth:.1f}",
    ]


def _standard_cases(scale: int) -> list[Case]:
    return [
        rowwise.add(scale << 24),
        rowwise.rms_norm(2048 * scale, 4096),
        rowwise.silu_and_mul(2048 * scale, 3072),
        rowwise.softmax(2048, 4096 * scale),
        sampling.sampling(1, 151936 * scale),
        matrices.gemm(512 * scale, 1024, 1024, "NN"),
        matrices.linear(512, 3072, 1024 * scale),
        attention.prefill(1, 2048 * scale, attention.Heads(2, 1)),
        attention.decode(1, 4096 * scale, _HEADS),
    ]


def _sizes_in_between() -> list[Case]:
    rows = (1, 2, 4, 5, 8, 12, 13, 16, 24, 32, 63, 64, 128, 256, 512)
    odd_heads = [attention.Heads(16, 8, size) for size in (60, 64, 100, 128)]
    return [
        *(matrices.linear(m, 3072, 1024) for m in rows),
        *(matrices.linear(m, 3071, 1023) for m in (1, 4, 511)),
        *(attention.prefill(1, 1024, heads) for heads in odd_heads),
        *(attention.decode(1, 4096, heads) for heads in odd_heads),
    ]


def _growth_over_many_shapes() -> float:
    x, out = np.ones((2, 500, 400), np.float32)
    weights = np.ones(400, np.float32)
    ops.rms_norm(x, weights, out)
    before = _resident_mib()
    for index in range(_SHAPES):
        rows, width = (each + 1 for each in divmod(index, 400))
        ops.rms_norm(x[:rows, :width], weights[:width], out[:rows, :width])
        ops.linear(x[:1, :width], x[:rows, :width], None, out.reshape(1, -1)[:, :rows])
    return _resident_mib() - before


def main() -> None:
    torch.manual_seed(0)
    pairs = zip(_standard_cases(1), _standard_cases(10), strict=True)
    cases = [*(case for pair in pairs for case in pair), *_sizes_in_between()]
    print(format_table(["case", "ms", "rate", "first call's memory, MiB"], list(map(_row, cases))))
    print(f"{_SHAPES} shapes grew the process by {_growth_over_many_shapes():.1f} MiB.")


if __name__ == "__main__":
    main()
