"""`cutlass_scaled_mm` on e4m3 over token counts. Run it after installing, on a Hopper GPU."""

import sys

import torch

from infiniops.bench import w8a8
from infiniops.bench.case import DEVICE, OURS
from infiniops.bench.timing import measure
from infiniops.tables import format_table

_WEIGHTS = (6144, 4096), (18432, 7168), (3584, 18944), (1024, 3072)
_TOKENS = 8, 17, 33, 65, 128, 129, 257, 512, 1000, 4096


def _cell(m: int, n: int, k: int) -> str:
    by_row = measure(w8a8.product(m, n, k, by_block=False), ["ours in bf16"]).seconds
    by_block = measure(w8a8.product(m, n, k, by_block=True), ["ours in bf16"]).seconds
    peer = min(seconds for name, seconds in by_row.items() if name != OURS)
    return f"{by_row[OURS] * 1e6:.1f} ({peer / by_row[OURS]:.2f}x), {by_block[OURS] * 1e6:.1f}"


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("the sweep needs a GPU")
    DEVICE.set("cuda")
    print("Microseconds by row, the speed over torch's best, and microseconds by block.\n")
    rows = [[str(m), *(_cell(m, *each) for each in _WEIGHTS)] for m in _TOKENS]
    print(format_table(["tokens", *(f"{n}x{k}" for n, k in _WEIGHTS)], rows))


if __name__ == "__main__":
    main()
