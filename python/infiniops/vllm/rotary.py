"""Rotary embeddings that differ from the plain one only in their table."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from vllm.model_executor.custom_op import CustomOp
from vllm.model_executor.layers.rotary_embedding import RotaryEmbedding

from infini import ops
from infiniops.vllm.graphs import saveable


@saveable("query", "key")
def _rotate(
    positions: Tensor, query: Tensor, key: Tensor | None, table: Tensor, size: int, is_neox: bool
) -> None:
    ops.rotary_embedding(positions, query, key, table, size, is_neox)


def _forward(
    self: Any, positions: Tensor, query: Tensor, key: Tensor | None = None
) -> tuple[Tensor, Tensor | None]:
    if torch.compiler.is_compiling():
        # To write into slices of QKV, Inductor would copy them out, and then all of QKV back.
        query, key = query.contiguous(), None if key is None else key.contiguous()
    table = self._match_cos_sin_cache_dtype(query)
    _rotate(positions, query, key, table, self.head_size, self.is_neox_style)
    return query, key


def _plain_kinds(kind: Any) -> Iterator[Any]:
    yield kind
    for each in kind.__subclasses__():
        if not any(name.startswith("forward") for name in vars(each)):
            yield from _plain_kinds(each)


def install() -> None:
    # vLLM replaces a class by its name, and not its subclasses with it.
    for kind in list(_plain_kinds(RotaryEmbedding)):
        ours = type(f"InfiniOps{kind.__name__}", (kind,), {"forward": _forward})
        CustomOp.register_oot(ours, name=kind.__name__)
