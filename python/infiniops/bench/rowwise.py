"""Elementwise operators, norms and rotary embedding."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, installed, on_gpu, random

_EPS = 1e-6


def rms_norm_in_torch(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return F.rms_norm(x, weight.shape, weight, _EPS)


def _add_rms_norm(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return rms_norm_in_torch(residual.add_(x), weight)


def silu_and_mul_in_torch(x: torch.Tensor) -> torch.Tensor:
    gate, up = x.chunk(2, -1)
    return F.silu(gate) * up


def _rotary(
    positions: torch.Tensor, table: torch.Tensor, *tensors: torch.Tensor
) -> list[torch.Tensor]:
    cos, sin = table[positions, None].chunk(2, -1)
    halves = (tensor.chunk(2, -1) for tensor in tensors)
    return [torch.cat([x * cos - y * sin, y * cos + x * sin], -1).to(x.dtype) for x, y in halves]


@functools.cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.compile(function, dynamic=False)


def peers_of(
    function: Callable[..., Any],
    *tensors: torch.Tensor,
    flashinfer: Callable[[Any], object] | None = None,
) -> Contenders:
    peers: Contenders = {"torch": lambda: function(*tensors)}
    if on_gpu():
        peers["torch.compile"] = lambda: _compiled(function)(*tensors)
        if flashinfer and installed("flashinfer"):
            peers["FlashInfer"] = lambda: flashinfer(__import__("flashinfer"))
    return peers


def _streaming(name: str, prepare: Callable[[], Contenders], moved_bytes: int) -> Case:
    return Case(name, prepare, "copy", moved_bytes, footprint=moved_bytes)


def _prepare_add(elements: int) -> Contenders:
    a, b, out = (random(elements, dtype=torch.float32) for _ in range(3))
    return {OURS: lambda: ops.add(a, b, out), "torch": lambda: torch.add(a, b, out=out)}


def small_call() -> Case:
    return Case("add 16, host time", lambda: _prepare_add(16), clock="host")


def add(elements: int) -> Case:
    return _streaming(f"add {elements} f32", lambda: _prepare_add(elements), 12 * elements)


def cast(elements: int) -> Case:
    def prepare() -> Contenders:
        x, out = random(elements, dtype=torch.float32), random(elements)
        return {OURS: lambda: ops.cast(x, out), "torch": lambda: out.copy_(x)}

    return _streaming(f"cast {elements} f32 to bf16", prepare, 6 * elements)


def rms_norm(rows: int, width: int) -> Case:
    def prepare() -> Contenders:
        x, out, weight = random(rows, width), random(rows, width), random(width)
        return {
            OURS: lambda: ops.rms_norm(x, weight, _EPS, out),
            **peers_of(
                rms_norm_in_torch,
                x,
                weight,
                flashinfer=lambda f: f.rmsnorm(x, weight, _EPS, out=out),
            ),
        }

    return _streaming(f"rms_norm {rows}x{width}", prepare, 4 * rows * width)


def fused_add_rms_norm(rows: int, width: int) -> Case:
    def prepare() -> Contenders:
        tensors = random(rows, width), random(rows, width), random(width)
        return {
            OURS: lambda: ops.fused_add_rms_norm(*tensors, _EPS),
            **peers_of(
                _add_rms_norm, *tensors, flashinfer=lambda f: f.fused_add_rmsnorm(*tensors, _EPS)
            ),
        }

    moved = 8 * rows * width
    return Case(f"fused_add_rms_norm {rows}x{width}", prepare, "copy", moved, moved // 2)


def silu_and_mul(rows: int, width: int) -> Case:
    def prepare() -> Contenders:
        x, out = random(rows, 2 * width), random(rows, width)
        return {
            OURS: lambda: ops.silu_and_mul(x, out),
            **peers_of(silu_and_mul_in_torch, x, flashinfer=lambda f: f.silu_and_mul(x, out=out)),
        }

    return _streaming(f"silu_and_mul {rows}x(2x{width})", prepare, 6 * rows * width)


def softmax(rows: int, width: int) -> Case:
    def prepare() -> Contenders:
        x, out = random(rows, width), random(rows, width)
        return {
            OURS: lambda: ops.softmax(x, -1, None, out),
            "torch": lambda: torch.softmax(x, -1, out=out),
        }

    return _streaming(f"softmax {rows}x{width}", prepare, 4 * rows * width)


def _cos_sin_table(tokens: int, size: int) -> torch.Tensor:
    angles = random(tokens, size // 2, dtype=torch.float32)
    return torch.cat([angles.cos(), angles.sin()], -1)


def rotary_embedding(tokens: int, heads: int = 32, kv_heads: int = 8, size: int = 128) -> Case:
    def prepare() -> Contenders:
        positions = torch.arange(tokens)
        table = _cos_sin_table(tokens, size)
        q, k = random(tokens, heads, size), random(tokens, kv_heads, size)

        def flashinfer(module: Any) -> None:
            flat = q.flatten(1), k.flatten(1)
            module.apply_rope_with_cos_sin_cache_inplace(positions, *flat, size, table)

        return {
            OURS: lambda: ops.rotary_embedding(positions, q, k, table, size, True),
            **peers_of(_rotary, positions, table, q, k, flashinfer=flashinfer),
        }

    turned, table_bytes = 2 * tokens * (heads + kv_heads) * size, 4 * tokens * size
    name = f"rotary_embedding {tokens} tokens"
    return Case(name, prepare, "copy", 2 * turned + table_bytes, turned + table_bytes)


def rotary_and_cache(tokens: int, heads: int = 32, kv_heads: int = 8, size: int = 128) -> Case:
    def prepare() -> Contenders:
        positions = slots = torch.arange(tokens)
        table = _cos_sin_table(tokens, size)
        q, k, v = random(tokens, heads + 2 * kv_heads, size).split([heads, kv_heads, kv_heads], 1)
        keys, values = random(2, -(-tokens // 16), 16, kv_heads, size)

        def in_two_calls() -> None:
            ops.rotary_embedding(positions, q, k, table, size, True)
            ops.reshape_and_cache_flash(k, v, slots, keys, values)

        return {
            OURS: lambda: ops.rotary_and_cache(
                positions, q, k, v, None, None, table, slots, 1e-6, True, keys, values
            ),
            "ours, in two calls": in_two_calls,
        }

    read, cached = 2 * tokens * size * (heads + 2 * kv_heads + 2), 4 * tokens * size * kv_heads
    moved = read + 2 * tokens * size * (heads + kv_heads) + cached
    return Case(f"rotary_and_cache {tokens} tokens", prepare, "copy", moved, read + cached)
