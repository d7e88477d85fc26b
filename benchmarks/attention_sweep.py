"""Attention over head sizes, lengths and batches. Run it after installing, on a Hopper GPU."""

import statistics
import sys
from collections.abc import Sequence

import torch

from infiniops.bench.attention import Batch, Heads, mixed_step
from infiniops.bench.case import DEVICE, OURS, Case, Contenders
from infiniops.bench.timing import measure
from infiniops.tables import format_table

_SIZES = (64,), (72,), (80,), (96,), (128,), (192, 128), (192,), (256,)
# Sequences, tokens, query heads and KV heads.
_PREFILLS = [
    (1, 256, 32, 8),
    (32, 256, 32, 8),
    (32, 256, 16, 16),
    (1, 1024, 16, 16),
    (5, 1500, 28, 4),
    (1, 4096, 16, 16),
    (1, 16384, 8, 2),
]
_MOST_KEYS = 1 << 19  # Of a batch.
_DECODES = [
    (batch, keys)
    for batch in (1, 6, 40, 256)
    for keys in (128, 528, 2048, 8192, 32768)
    if batch * keys <= _MOST_KEYS
]
# A chunk's tokens and those before it, and the decodes and their keys.
_STEPS = [
    (chunk, prefix, *decodes)
    for chunk, prefix in ((64, 0), (512, 0), (2048, 0), (128, 16384), (512, 4096))
    for decodes in ((8, 256), (2, 4096), (64, 2048), (4, 24000))
]

Speeds = dict[str, float]  # By the name of the case.


def _seconds(case: Case) -> dict[str, float]:
    return measure(case, ["FA2"], fewest_graph_calls=4).seconds


def _prefills(size: Sequence[int], causal: bool) -> Speeds:
    def speed(batch: int, tokens: int, heads: Heads) -> float:
        def prepare() -> Contenders:
            data = Batch([tokens] * batch, [tokens] * batch, heads, causal)
            return {OURS: data.prefill(paged=False), **data.peers()}

        footprint = 4 * batch * tokens * (heads.query + heads.kv) * heads.size
        seconds = _seconds(Case("", prepare, footprint=footprint))
        return seconds["cuDNN"] / seconds[OURS]

    return {
        f"{batch}x{tokens}, {query}/{kv}": speed(batch, tokens, Heads(query, kv, *size))
        for batch, tokens, query, kv in _PREFILLS
    }


def _decodes(size: Sequence[int]) -> tuple[Speeds, Speeds]:
    """Over cuDNN, and in float8 over ours."""
    heads = Heads(32, 8, *size)

    def time(batch: int, keys: int) -> dict[str, float]:
        def prepare() -> Contenders:
            data = Batch([1] * batch, [keys] * batch, heads)
            return {OURS: data.decode(), "fp8": data.decode("fp8"), **data.peers()}

        footprint = batch * keys * heads.kv * (heads.size + heads.value_size)
        return _seconds(Case("", prepare, footprint=footprint))

    seconds = {f"{batch}x{keys}": time(batch, keys) for batch, keys in _DECODES}
    return (
        {name: each["cuDNN"] / each[OURS] for name, each in seconds.items()},
        {name: each[OURS] / each["fp8"] for name, each in seconds.items()},
    )


def _summary(speeds: Speeds) -> str:
    worst, median = min(speeds, key=speeds.__getitem__), statistics.median(speeds.values())
    return f"{speeds[worst]:.2f} ({worst}), {median:.2f}, {max(speeds.values()):.2f}"


def _step_row(chunk: int, prefix: int, decodes: int, keys: int) -> list[str]:
    seconds = _seconds(mixed_step(chunk, decodes, keys, Heads(), prefix))
    speed = seconds["ours in two calls"] / seconds[OURS]
    name = f"{chunk} after {prefix}, and {decodes}x{keys}"
    return [name, f"{seconds[OURS] * 1e6:.1f}", f"{speed:.2f}"]


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("the sweep needs a GPU")
    DEVICE.set("cuda")
    print("Our least speed over cuDNN's, with its case; the median; and the most.\n")
    rows = [
        [
            "/".join(map(str, size)),
            *map(_summary, (_prefills(size, True), _prefills(size, False), *_decodes(size))),
        ]
        for size in _SIZES
    ]
    titles = ["head size", "causal prefill", "other prefill", "decode", "fp8, over our bf16"]
    print(format_table(titles, rows), end="\n\n")
    print(format_table(["step", "us", "over two calls"], [_step_row(*each) for each in _STEPS]))


if __name__ == "__main__":
    main()
