"""The norms, gates and rotations of families other than Llama's."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, random
from infiniops.bench.rowwise import peers_of, rms_norm_in_torch

_WIDTH, _HEAD = 4096, 128


def _case(
    name: str,
    ours: Callable[..., object],
    theirs: Callable[..., Any],
    shapes: Sequence[Sequence[int]],
    out_shape: Sequence[int],
    passes: int = 0,
) -> Case:
    """`ours` takes the inputs and `out`. `passes` counts further ones over as much memory."""

    def prepare() -> Contenders:
        inputs, out = [random(*each) for each in shapes], random(*out_shape)
        return {OURS: lambda: ours(*inputs, out), **peers_of(theirs, *inputs)}

    footprint = sum(2 * torch.Size(each).numel() for each in (*shapes, out_shape))
    moved = footprint + passes * 2 * torch.Size(out_shape).numel()
    return Case(f"{name} {'x'.join(map(str, out_shape))}", prepare, "copy", moved, footprint)


def _gelu_and_mul(x: Tensor, approximate: str = "none") -> Tensor:
    gate, up = x.chunk(2, -1)
    return F.gelu(gate, approximate=approximate) * up


def _swigluoai(x: Tensor) -> Tensor:
    gate, up = x[..., ::2].clamp(max=7), x[..., 1::2].clamp(-7, 7)
    return (up + 1) * gate * (1.702 * gate).sigmoid()


def _mrope(tokens: int, heads: int = 28, kv_heads: int = 4) -> Case:
    sections = 16, 24, 24

    def in_torch(cos: Tensor, sin: Tensor, positions: Tensor, *tensors: Tensor) -> list[Tensor]:
        cos, sin = (
            torch.cat([x[i] for i, x in enumerate(each[positions].split(sections, -1))], -1)[
                :, None
            ]
            for each in (cos, sin)
        )
        halves = (each.view(tokens, -1, _HEAD).chunk(2, -1) for each in tensors)
        return [torch.cat([x * cos - y * sin, y * cos + x * sin], -1) for x, y in halves]

    def prepare() -> Contenders:
        q, k = random(tokens, heads * _HEAD), random(tokens, kv_heads * _HEAD)
        angles, positions = random(tokens, _HEAD // 2), torch.randint(tokens, [3, tokens])
        tables = angles.cos(), angles.sin(), positions
        return {
            OURS: lambda: ops.mrope(q, k, *tables, _HEAD, _HEAD, *sections, False, q, k),
            **peers_of(in_torch, *tables, q, k),
        }

    turned = 2 * tokens * (heads + kv_heads) * _HEAD
    return Case(f"mrope {tokens} tokens", prepare, "copy", 2 * turned, turned)


def cases(rows: int) -> list[Case]:
    x, gated, weight = (rows, _WIDTH), (rows, 2 * _WIDTH), (_WIDTH,)
    heads = rows, _WIDTH // _HEAD, _HEAD
    return [
        _case(
            "layer_norm",
            lambda x, w, b, out: ops.layer_norm(x, w, b, 1e-5, out),
            lambda x, w, b: F.layer_norm(x, weight, w, b),
            [x, weight, weight],
            x,
        ),
        _case(
            "layer_norm with a residual",
            lambda x, r, w, b, out: ops.layer_norm(x, w, b, 1e-5, r, out),
            lambda x, r, w, b: F.layer_norm(r.add_(x), weight, w, b),
            [x, x, weight, weight],
            x,
            passes=1,
        ),
        _case(
            "rms_norm by 1 + w",
            lambda x, w, out: ops.rms_norm(x, w, 1e-6, 1.0, out),
            lambda x, w: rms_norm_in_torch(x.float(), 1 + w.float()).to(x.dtype),
            [x, weight],
            x,
        ),
        _case(
            "gated_rms_norm",
            lambda x, z, w, out: ops.gated_rms_norm(x, z, w, 1e-6, out),
            lambda x, z, w: rms_norm_in_torch(x, w) * F.silu(z),
            [heads, heads, (_HEAD,)],
            heads,
        ),
        _case(
            "gelu_and_mul",
            lambda x, out: ops.gelu_and_mul(x, "tanh", out),
            lambda x: _gelu_and_mul(x, "tanh"),
            [gated],
            x,
        ),
        _case(
            "gelu_and_mul by erf",
            lambda x, out: ops.gelu_and_mul(x, "none", out),
            _gelu_and_mul,
            [gated],
            x,
        ),
        _case("swigluoai_and_mul", ops.swigluoai_and_mul, _swigluoai, [gated], x),
        _case("quick_gelu", ops.quick_gelu, lambda x: x * (1.702 * x).sigmoid(), [x], x),
        _case(
            "softcap",
            lambda x, out: ops.softcap(x, 30, out),
            lambda x: 30 * (x / 30).tanh(),
            [x],
            x,
        ),
        _case("mul_scalar", lambda x, out: ops.mul_scalar(x, 0.3, out), lambda x: 0.3 * x, [x], x),
        _mrope(rows),
    ]
