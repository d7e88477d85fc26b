"""Gives a cache write the rotation before it, and the norms of each head before that."""

import operator
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph
from vllm.model_executor.layers.attention import attention
from vllm.utils.torch_utils import LayerNameType, _resolve_layer_name, direct_register_custom_op

from infini import ops
from infiniops.vllm.attention import PagedAttention
from infiniops.vllm.fusions.nodes import bypass, example, has_one_reader, is_fusable_norm, weight_of
from infiniops.vllm.rotary import rotated

THEIRS = "vllm::unified_kv_cache_update"
OURS = "vllm::infiniops_rotary_and_cache"


def _rotary_and_cache(
    positions: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    table: Tensor,
    is_neox: bool,
    layer_name: LayerNameType,
    query_norm: Tensor | None = None,
    key_norm: Tensor | None = None,
    eps: float = 1e-6,
) -> None:
    _, layer, kv_cache, slots = attention.get_attention_context(_resolve_layer_name(layer_name))
    if slots is not None and isinstance(layer.impl, PagedAttention):
        # Piecewise graphs pad the tokens, but not the slots.
        positions, q, k, v = (each[: len(slots)] for each in (positions, query, key, value))
        cache = layer.impl.cache_arguments(layer, kv_cache)
        ops.rotary_and_cache(
            positions, q, k, v, query_norm, key_norm, table, slots, eps, is_neox, **cache
        )
        return
    for heads, weight in (query, query_norm), (key, key_norm):
        if weight is not None:
            ops.rms_norm(heads, weight, eps, heads)
    ops.rotary_embedding(positions, query, key, table, query.shape[-1], is_neox)
    attention.unified_kv_cache_update(key, value, layer_name)


def register() -> None:
    direct_register_custom_op(
        OURS.removeprefix("vllm::"), _rotary_and_cache, ["query", "key"], lambda *_, **__: None
    )


def _behind_views(node: Any) -> Any:
    """The tensor that `node` is or views, or `None` if something else reads it."""
    if not has_one_reader(node):
        return None
    return _behind_views(node.args[0]) if node.target == "view" else node


def _rotation_of(query: Any, key: Any) -> Any:
    """Those two are views, which vLLM's attention layer made."""
    q, k = (_behind_views(each.args[0]) for each in (query, key))
    if not (q and k and q.target is k.target is operator.getitem):
        return None
    rotation = q.args[0]
    if rotation.target is not rotated or (q.args, k.args) != ((rotation, 0), (rotation, 1)):
        return None
    positions, heads, _, head_size, _ = rotation.args
    fits = example(positions).ndim == 1 and head_size == example(query).shape[-1]
    return rotation if fits and all(map(_behind_views, heads)) else None


def _is_unshared_slice(node: Any) -> bool:
    """Of rows such as QKV's, so that nothing minds if it is overwritten."""
    return bool(
        node
        and node.target is operator.getitem
        and example(node).ndim == 2
        and node.args[0].target == "split"
        and _behind_views(node.args[0].args[0])
    )


def _take_norms(heads: list[Any], head_size: int) -> dict[str, Any]:
    """Removes both norms or neither, and gives their settings."""
    query, key = norms = [_behind_views(each) for each in heads]
    for norm in norms:
        if not (is_fusable_norm(norm) and example(norm).shape[-1] == head_size):
            return {}
        if not _is_unshared_slice(_behind_views(norm.args[0])) or norm.args[2] != query.args[2]:
            return {}
    settings = dict(query_norm=weight_of(query), key_norm=weight_of(key), eps=query.args[2])
    for norm in norms:
        bypass(norm, norm.args[0])
    return settings


def fuse(graph: Graph) -> None:
    for write in graph.find_nodes(
        op="call_function", target=torch.ops.vllm.unified_kv_cache_update
    ):
        key, value, layer_name = write.args
        query = next(iter(write.users)).args[0]  # Attention waits for the write.
        if not (rotation := _rotation_of(query, key)):
            continue
        positions, heads, table, head_size, is_neox = rotation.args
        norms = _take_norms(heads, head_size)
        for result in list(rotation.users):
            bypass(result, rotation.args[1][result.args[1]])
        graph.erase_node(rotation)
        with graph.inserting_before(write):
            arguments = (positions, query, key, value, table, is_neox, layer_name)
            bypass(
                write,
                graph.call_function(torch.ops.vllm.infiniops_rotary_and_cache, arguments, norms),
            )
