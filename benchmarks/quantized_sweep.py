"""`quantized_linear` over token counts and formats. Run it after installing, on a GPU."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from infini import ops
from infiniops.bench.case import DEVICE, OURS, Case, Contenders, random
from infiniops.bench.timing import measure
from infiniops.tables import format_table

Packer = Callable[[torch.Tensor], Any]

_WEIGHTS = (4096, 4096), (28672, 4096), (4096, 14336), (896, 4864)
_TILES = 8, 16, 32, 64, 96, 128, 160, 192, 256, 512
# Both sides of each size of tile.
_TOKENS = 1, *(tile + more for tile in _TILES for more in (0, 1)), 1024, 2048, 4096
_FORMAT_WEIGHT = 28672, 4096
_FORMAT_TOKENS = 1, 16, 64, 256, 2048


def _integers(bits: int, group: int, symmetric: bool = True) -> Packer:
    return partial(ops.quantize_weight, bits=bits, group_size=group, symmetric=symmetric)


def _e4m3(weight: torch.Tensor) -> Any:
    return ops.pack_compressed(weight.to(torch.float8_e4m3fn), torch.ones(len(weight), 1))


def _e2m1(weight: torch.Tensor, group: int, scale: torch.Tensor) -> Any:
    n, k = weight.shape
    codes = torch.randint(256, [n, k // 2], dtype=torch.uint8)
    return ops.pack_compressed(codes, scale.to(codes.device).expand(n, k // group).contiguous())


_INT4 = _integers(4, 128)
_FORMATS: dict[str, Packer] = {
    "int4, groups of 128": _INT4,
    "The same with zero points": _integers(4, 128, symmetric=False),
    "The same with float16 scales": lambda weight: ops.quantize_weight(weight.half(), 4, 128),
    "int4, groups of 32": _integers(4, 32),
    "int8, groups of 128": _integers(8, 128),
    "e4m3, by channel": _e4m3,
    "MXFP4": partial(_e2m1, group=32, scale=torch.tensor(127, dtype=torch.uint8)),
    "NVFP4": partial(_e2m1, group=16, scale=torch.ones(1).to(torch.float8_e4m3fn)),
}


def _microseconds(pack: Packer, m: int, n: int, k: int, peers: bool) -> dict[str, float]:
    def prepare() -> Contenders:
        x, weight, out = random(m, k), random(n, k), random(m, n)
        ours: Contenders = {OURS: partial(ops.quantized_linear, x, *pack(weight), out=out)}
        return ours | {"torch": partial(torch.mm, x, weight.T, out=out)} if peers else ours

    case = Case("", prepare, footprint=n * k // 2 if m <= 512 else 0)
    return {name: seconds * 1e6 for name, seconds in measure(case).seconds.items()}


def _beside_cublas(m: int, n: int, k: int) -> str:
    times = _microseconds(_INT4, m, n, k, peers=True)
    return f"{times[OURS]:.1f} ({times['torch'] / times[OURS]:.2f}x)"


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("the sweep needs a GPU")
    DEVICE.set("cuda")
    print("int4 in groups of 128: microseconds, and the speed over cuBLAS's in bfloat16.\n")
    rows = [[str(m), *(_beside_cublas(m, *each) for each in _WEIGHTS)] for m in _TOKENS]
    print(format_table(["tokens", *(f"{n}x{k}" for n, k in _WEIGHTS)], rows))
    print("\nMicroseconds on {}x{}.\n".format(*_FORMAT_WEIGHT))
    rows = [
        [
            name,
            *(
                f"{_microseconds(pack, m, *_FORMAT_WEIGHT, False)[OURS]:.1f}"
                for m in _FORMAT_TOKENS
            ),
        ]
        for name, pack in _FORMATS.items()
    ]
    print(format_table(["format", *(f"M={m}" for m in _FORMAT_TOKENS)], rows))


if __name__ == "__main__":
    main()
