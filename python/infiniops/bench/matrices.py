"""Matrix products."""

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, fewest_compute_bound_rows, random


def gemm(m: int, n: int, k: int, layout: str) -> Case:
    """`layout` has an N or a T for each factor."""

    def factor(rows: int, columns: int, letter: str) -> torch.Tensor:
        if letter == "T":
            return random(columns, rows, dtype=torch.float32).T
        return random(rows, columns, dtype=torch.float32)

    def prepare() -> Contenders:
        a, b, y = factor(m, k, layout[0]), factor(k, n, layout[1]), factor(m, n, "N")
        return {OURS: lambda: ops.gemm(a, b, y), "torch": lambda: torch.mm(a, b, out=y)}

    return Case(f"gemm {m}x{n}x{k} f32 {layout}", prepare, "compute", 2 * m * n * k)


def wide_linear(m: int, n: int, k: int, dtype: torch.dtype) -> Case:
    """Beside torch's f32 product, since on most CPUs its 16-bit ones are far slower."""

    def prepare() -> Contenders:
        x, weight, out = (random(*shape, dtype=dtype) for shape in ((m, k), (n, k), (m, n)))
        wide_x, wide_weight, wide_out = x.float(), weight.float(), out.float()
        return {
            OURS: lambda: ops.linear(x, weight, None, out),
            "torch f32": lambda: torch.mm(wide_x, wide_weight.T, out=wide_out),
        }

    name = f"linear M={m} {n}x{k} {'bf16' if dtype == torch.bfloat16 else 'f16'}"
    return Case(name, prepare, "compute", 2 * m * n * k)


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
    if m >= fewest_compute_bound_rows():
        return Case(name, prepare, "compute", 2 * m * n * k)
    return Case(name, prepare, "read", 2 * n * k, footprint=2 * n * k)


def quantized_linear(m: int, n: int, k: int, bits: int = 4, *, int8_input: bool = False) -> Case:
    """In groups of 128, beside `linear` on the weight that was quantized."""

    def prepare() -> Contenders:
        x, weight, out = random(m, k), random(n, k), random(m, n)
        order, codes, scales, zeros, row_scales = ops.quantize_weight(weight, bits, symmetric=True)
        return {
            OURS: lambda: ops.quantized_linear(
                x, order, codes, scales, zeros, row_scales, int8_input=int8_input, out=out
            ),
            "ours in bf16": lambda: ops.linear(x, weight, None, out),
        }

    name = f"quantized_linear M={m} {n}x{k} int{bits}{', int8 input' * int8_input}"
    size = n * k * bits // 8 + n * k // 64
    if m < fewest_compute_bound_rows():
        return Case(name, prepare, "read", size, footprint=size)
    # The ceiling is that of floats.
    return Case(name, prepare) if int8_input else Case(name, prepare, "compute", 2 * m * n * k)


def _q8_0_blocks(n: int, k: int) -> torch.Tensor:
    """Every scale is finite, since no byte is above 0x3f."""
    return torch.randint(64, [n, k // 32 * 34], dtype=torch.uint8)


def pack_gguf(n: int, k: int) -> Case:
    def prepare() -> Contenders:
        blocks = _q8_0_blocks(n, k)
        return {OURS: lambda: ops.pack_gguf(blocks, "Q8_0")}

    return Case(f"pack_gguf {n}x{k} Q8_0", prepare, clock="wall")


def marlin_repack(n: int, k: int) -> Case:
    def prepare() -> Contenders:
        words, order = torch.randint(1 << 31, [k // 8, n]).int(), torch.randperm(k).int()
        out = torch.empty(k // 16, 2 * n, dtype=torch.int32)
        return {OURS: lambda: ops.gptq_marlin_repack(words, order, k, n, 4, False, out)}

    return Case(f"gptq_marlin_repack {n}x{k} int4", prepare, "copy", n * k, footprint=n * k)


def quantized_embedding(tokens: int, n: int, k: int) -> Case:
    def prepare() -> Contenders:
        ids, weight, out = torch.randint(n, [tokens]), random(n, k), random(tokens, k)
        order, codes, scales, zeros, row_scales = ops.pack_gguf(_q8_0_blocks(n, k), "Q8_0")
        return {
            OURS: lambda: ops.quantized_embedding(
                ids, order, codes, scales, zeros, row_scales, out
            ),
            "ours in bf16": lambda: ops.embedding(ids, weight, out),
        }

    return Case(f"quantized_embedding {tokens} of {n}x{k} Q8_0", prepare)


def float32_fused_linear(m: int, n: int, k: int) -> Case:
    """With nothing to fuse, which shows the price of its more accurate sums."""

    def prepare() -> Contenders:
        x, weight, out = (random(*shape, dtype=torch.float32) for shape in ((m, k), (n, k), (m, n)))
        return {
            OURS: lambda: ops.fused_linear(x, weight, None, None, None, 0.0, False, out),
            "torch": lambda: torch.mm(x, weight.T, out=out),
        }

    return Case(f"fused_linear M={m} {n}x{k} f32", prepare, footprint=4 * n * k)


def scaled_int8(m: int, n: int, k: int) -> Case:
    def prepare() -> Contenders:
        a, weight = (random(rows, k).to(torch.int8) for rows in (m, n))
        scale, out = torch.ones(1), random(m, n)
        return {
            OURS: lambda: ops.cutlass_scaled_mm(a, weight.T, scale, scale, None, out.dtype, out),
            "torch": lambda: torch.mul(torch._int_mm(a, weight.T), scale, out=out),
        }

    return Case(f"cutlass_scaled_mm {m}x{n}x{k}", prepare, footprint=(m + n) * k + 2 * m * n)


def depthwise_conv2d(channels: int, side: int) -> Case:
    def prepare() -> Contenders:
        x = random(1, channels, side, side, dtype=torch.float32)
        weight = random(channels, 1, 3, 3, dtype=torch.float32)
        return {
            OURS: lambda: ops.conv2d(x, weight, padding=1, groups=channels),
            "torch": lambda: torch.conv2d(x, weight, padding=1, groups=channels),
        }

    return Case(f"conv2d {channels}x{side}x{side} f32, depthwise 3x3", prepare)
