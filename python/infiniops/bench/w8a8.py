"""Quantizing activations to e4m3, and their products."""

from functools import partial
from typing import Literal

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, fewest_compute_bound_rows, on_gpu, random
from infiniops.bench.rowwise import rms_norm_in_torch, silu_and_mul_in_torch

Step = Literal["", "rms_norm_", "silu_and_mul_"]


def _in_torch(step: Step, group: int, x: torch.Tensor, *others: torch.Tensor) -> object:
    if step == "rms_norm_":
        weight, *residual = others
        x = rms_norm_in_torch(residual[0].add_(x) if residual else x, weight)
    elif step == "silu_and_mul_":
        x = silu_and_mul_in_torch(x)
    groups = x.float().unflatten(-1, [-1, group])
    scales = groups.abs().amax(-1, keepdim=True).clamp(1e-10) / 448
    return (groups / scales).to(torch.float8_e4m3fn), scales


def _quantize(step: Step, adds: bool, rows: int, width: int, group: int) -> Case:
    read = 2 * width if step == "silu_and_mul_" else width

    def prepare() -> Contenders:
        inputs = [random(rows, read), *[random(width)] * (step == "rms_norm_")]
        inputs += [random(rows, width)] if adds else []
        ours = partial(getattr(ops, f"{step}quantize"), *inputs, group_size=group)
        out, scales = ours()
        return {
            OURS: partial(ours, out=out, scales=scales),
            "torch": partial(_in_torch, step, group or width, *inputs),
        }

    name = f"{step}quantize {rows}x{width}{' with a residual' * adds}"
    name += f", groups of {group}" * (group > 0)
    moved = rows * (2 * read + width + 4 * width * adds)
    return Case(name, prepare, "copy", moved, footprint=moved)


def quantizing(rows: int, width: int) -> list[Case]:
    forms: list[tuple[Step, bool]] = [
        ("", False),
        ("rms_norm_", False),
        ("rms_norm_", True),
        ("silu_and_mul_", False),
    ]
    return [_quantize(*form, rows, width, group) for form in forms for group in (0, 128)]


def product(m: int, n: int, k: int, *, by_block: bool) -> Case:
    """Beside `linear` on the factors that were quantized, and on a GPU torch's fp8 products."""

    def prepare() -> Contenders:
        x, weight, out = random(m, k), random(n, k), random(m, n)
        (a, of_a), (b, of_b) = (
            ops.quantize(each, group_size=128 * by_block) for each in (x, weight)
        )
        of_b = of_b[:: 128 if by_block else 1].contiguous()
        calls: Contenders = {
            OURS: partial(ops.cutlass_scaled_mm, a, b.T, of_a, of_b.T, None, out.dtype, out),
            "ours in bf16": lambda: ops.linear(x, weight, None, out),
        }
        if on_gpu() and not by_block and torch.cuda.get_device_capability() >= (9, 0):
            scaled = partial(torch._scaled_mm, a, b.T, out_dtype=out.dtype)
            calls["torch"] = partial(scaled, of_a, of_b.T)
            calls["torch by tensor"] = partial(scaled, of_a[0, 0], of_b[0, 0])
        return calls

    name = f"cutlass_scaled_mm M={m} {n}x{k} e4m3 by {'block' if by_block else 'row'}"
    if m < fewest_compute_bound_rows():
        return Case(name, prepare, "read", n * k, footprint=n * k)
    # The ceiling is that of floats, which only the CPU multiplies.
    return Case(name, prepare) if on_gpu() else Case(name, prepare, "compute", 2 * m * n * k)
