"""Rotary embeddings that differ from the plain one only in their table, and M-RoPE."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from vllm.model_executor.layers.rotary_embedding import MRotaryEmbedding, RotaryEmbedding

from infini import ops
from infiniops.vllm.graphs import graph_operator
from infiniops.vllm.layers import replace_forward


@graph_operator()
def rotated(
    positions: Tensor, heads: list[Tensor], table: Tensor, head_size: int, is_neox: bool
) -> list[Tensor]:
    """Copies of the queries and any keys. Inductor cannot write into slices of QKV."""
    query, *keys = (each.clone(memory_format=torch.contiguous_format) for each in heads)
    ops.rotary_embedding(positions, query, keys[0] if keys else None, table, head_size, is_neox)
    return [query, *keys]


def _forward(
    self: Any, positions: Tensor, query: Tensor, key: Tensor | None = None
) -> tuple[Tensor, Tensor | None]:
    settings = self._match_cos_sin_cache_dtype(query), self.head_size, self.is_neox_style
    if not torch.compiler.is_compiling():
        ops.rotary_embedding(positions, query, key, *settings)
        return query, key
    query, *keys = rotated(positions, [query] if key is None else [query, key], *settings)
    return query, keys[0] if keys else None


@graph_operator()
def _mrope(
    positions: Tensor,
    query: Tensor,
    key: Tensor,
    table: Tensor,
    sizes: list[int],
    interleaved: bool,
) -> tuple[Tensor, Tensor]:
    (cos, sin), (head, time, height, width) = table.chunk(2, -1), sizes
    rotary_size = table.shape[-1]
    return ops.mrope(
        query, key, cos, sin, positions, head, rotary_size, time, height, width, interleaved
    )


def _forward_on_axes(
    self: Any, positions: Tensor, query: Tensor, key: Tensor, offsets: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    if not self.is_neox_style or len(self.mrope_section or ()) != 3:
        return self._forward_method(positions, query, key, offsets)
    table, sizes = self._match_cos_sin_cache_dtype(query), [self.head_size, *self.mrope_section]
    q, k = _mrope(positions, query.flatten(1), key.flatten(1), table, sizes, self.mrope_interleaved)
    return q.view_as(query), k.view_as(key)


def _plain_kinds(kind: Any) -> Iterator[Any]:
    yield kind
    for each in kind.__subclasses__():
        if not any(name.startswith("forward") for name in vars(each)):
            yield from _plain_kinds(each)


def install() -> None:
    for kind in list(_plain_kinds(RotaryEmbedding)):
        replace_forward(kind, _forward)
    replace_forward(MRotaryEmbedding, _forward_on_axes)
