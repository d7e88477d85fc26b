"""`linear` beside cuBLAS, on the weights of public models. Run it after installing, on a GPU."""

import statistics
import sys
from dataclasses import dataclass

import torch

from infiniops.bench import matrices
from infiniops.bench.case import DEVICE, OURS
from infiniops.bench.timing import measure
from infiniops.tables import format_table

_ROWS = (1, 8, 16, 17, 32, 48, 64, 96, 128)
# The upper ends of the classes of weights, in megabytes.
_CLASSES = {"under 16 MB": 16, "16 to 128 MB": 128, "over 128 MB": float("inf")}


@dataclass(frozen=True)
class Sizes:
    hidden: int
    mlp: int
    query_channels: int
    kv_channels: int
    vocabulary: int

    def weights(self) -> list[tuple[int, int]]:
        """As engines hold them, with Q, K and V in one, and the gate beside the up projection."""
        return [
            (self.query_channels + 2 * self.kv_channels, self.hidden),
            (self.hidden, self.query_channels),
            (2 * self.mlp, self.hidden),
            (self.hidden, self.mlp),
            (self.vocabulary, self.hidden),
        ]


_MODELS = {
    "Qwen2.5-0.5B": Sizes(896, 4864, 896, 128, 151936),
    "Qwen3-0.6B": Sizes(1024, 3072, 2048, 1024, 151936),
    "Llama-3.2-1B": Sizes(2048, 8192, 2048, 512, 128256),
    "Qwen2.5-1.5B": Sizes(1536, 8960, 1536, 256, 151936),
    "Llama-3.2-3B": Sizes(3072, 8192, 3072, 1024, 128256),
    "Qwen3-4B": Sizes(2560, 9728, 4096, 1024, 151936),
    "Llama-2-7B": Sizes(4096, 11008, 4096, 4096, 32000),
    "Qwen2.5-7B": Sizes(3584, 18944, 3584, 512, 152064),
    "Llama-3.1-8B": Sizes(4096, 14336, 4096, 1024, 128256),
    "Qwen3-14B": Sizes(5120, 17408, 5120, 1024, 151936),
    "Qwen3-32B": Sizes(5120, 25600, 8192, 1024, 151936),
    "Llama-3.1-70B": Sizes(8192, 28672, 8192, 1024, 128256),
}


def _speedup(m: int, n: int, k: int) -> float:
    case = matrices.linear(m, n, k)
    seconds = measure(case).seconds
    print(case.name, *(f"{each * 1e6:.2f}" for each in seconds.values()), file=sys.stderr)
    return seconds["torch"] / seconds[OURS]


def _summary(speedups: list[float]) -> str:
    return f"{statistics.geometric_mean(speedups):.2f}x ({min(speedups):.2f}x)"


def _class_of(n: int, k: int) -> str:
    return next(name for name, end in _CLASSES.items() if 2 * n * k < end * 1e6)


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("the sweep needs a GPU")
    DEVICE.set("cuda")
    weights = sorted({weight for sizes in _MODELS.values() for weight in sizes.weights()})
    speedups = {(m, weight): _speedup(m, *weight) for weight in weights for m in _ROWS}
    columns = {name: [each for each in weights if _class_of(*each) == name] for name in _CLASSES}
    columns["all"] = weights
    table = [
        [
            label,
            *(_summary([speedups[m, w] for m in rows for w in each]) for each in columns.values()),
        ]
        for label, rows in [*((str(m), (m,)) for m in _ROWS), ("all", _ROWS)]
    ]
    print(f"{len(weights)} weights: the geometric mean over cuBLAS, and the least.\n")
    print(format_table(["rows", *columns], table))


if __name__ == "__main__":
    main()
