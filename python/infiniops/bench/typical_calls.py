"""For each operator with a choice of slots, a mid-sized model's call on so many tokens."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch

from infiniops.bench.case import random

Arguments: TypeAlias = dict[str, Any]

_WIDTH = 2048
_HEADS, _KV_HEADS, _HEAD = 16, 4, 128
_PAGES, _PAGE = 8, 256  # Some providers take no smaller page.
_VOCABULARY = 32768
_PLAIN_SCORES: Arguments = dict(causal=True, window_size=(-1, -1), softcap=0.0)


def _rows(tokens: int, *names: str, **more: object) -> Arguments:
    return {name: random(tokens, _WIDTH) for name in names} | more


def _caches(*names: str) -> Arguments:
    return {name: random(_PAGES, _PAGE, _KV_HEADS, _HEAD) for name in names}


def _heads(tokens: int, **counts: int) -> Arguments:
    return {name: random(tokens, count, _HEAD) for name, count in counts.items()}


def _turning(tokens: int) -> Arguments:
    return _heads(tokens, query=_HEADS, key=_KV_HEADS) | dict(
        positions=torch.arange(tokens), cos_sin_cache=random(tokens, _HEAD), is_neox=True
    )


def _storing(tokens: int) -> Arguments:
    one = torch.ones(1)
    return _heads(tokens, key=_KV_HEADS, value=_KV_HEADS) | dict(
        slot_mapping=torch.arange(tokens), k_scale=one, v_scale=one, kv_cache_dtype="auto"
    )


def _prefill(tokens: int) -> Arguments:
    ends = torch.tensor([0, tokens], dtype=torch.int32)
    return _heads(tokens, q=_HEADS, k=_KV_HEADS, v=_KV_HEADS) | dict(
        cu_seqlens_q=ends,
        cu_seqlens_k=ends,
        max_seqlen_q=tokens,
        max_seqlen_k=tokens,
        dropout_p=0.0,
        deterministic=False,
        return_attn_probs=False,
        **_PLAIN_SCORES,
    )


def _decode(tokens: int) -> Arguments:
    batch = 1 + tokens // 64
    return _caches("k_cache", "v_cache") | dict(
        q=random(batch, 1, _HEADS, _HEAD),
        cache_seqlens=torch.full([batch], _PAGES * _PAGE, dtype=torch.int32),
        block_table=torch.arange(_PAGES, dtype=torch.int32).repeat(batch, 1),
        rotary_interleaved=False,
        num_splits=0,
        return_softmax_lse=False,
        **_PLAIN_SCORES,
    )


def _sampling(tokens: int) -> Arguments:
    batch = 1 + tokens // 64
    return dict(
        logits=random(batch, _VOCABULARY, dtype=torch.float32),
        top_k=torch.full([batch], 50),
        top_p=torch.full([batch], 0.9),
        filter_apply_order="top_k_first",
        deterministic=True,
        check_nan=False,
        seed=0,
    )


def _unary(**more: object) -> Callable[[int], Arguments]:
    return lambda tokens: _rows(tokens, "input", **more)


CALLS: dict[str, Callable[[int], Arguments]] = {
    **dict.fromkeys(["add", "mul"], lambda t: _rows(t, "input", "other")),
    **dict.fromkeys(["relu", "sigmoid", "silu", "silu_and_mul"], _unary()),
    **dict.fromkeys(
        ["linear", "fused_linear"], lambda t: _rows(t, "input", weight=random(_WIDTH, _WIDTH))
    ),
    "argmax": _unary(dim=1, keepdim=False),
    "cast": lambda t: _rows(t, "input", out=random(t, _WIDTH, dtype=torch.float32)),
    "cat": lambda t: dict(tensors=[random(t, _WIDTH)] * 2, dim=1),
    "convolution": lambda t: dict(
        input=random(1, _HEAD, t + 3),
        weight=random(_HEAD, _HEAD, 4),
        stride=[1],
        padding=[0],
        dilation=[1],
        transposed=False,
        output_padding=[0],
        groups=1,
    ),
    "copy": lambda t: _rows(t, "src", non_blocking=False),
    "embedding": lambda t: dict(input=torch.arange(t), weight=random(t, _WIDTH)),
    "fill": _unary(value=1.0),
    "flash_attn_varlen_func": _prefill,
    "flash_attn_with_kvcache": _decode,
    "fused_add_rms_norm": lambda t: _rows(
        t, "input", "residual", weight=random(_WIDTH), epsilon=1e-6
    ),
    "gelu": _unary(approximate="tanh"),
    "gemm": lambda t: _rows(t, "a", b=random(_WIDTH, _WIDTH).T),
    "index_select": lambda t: _rows(t, "input", index=torch.arange(t), dim=0),
    "matmul": lambda t: _rows(t, "input", other=random(_WIDTH, _WIDTH).T),
    "reshape_and_cache": lambda t: (
        _storing(t)
        | dict(
            key_cache=random(_PAGES, _KV_HEADS, _HEAD // 8, _PAGE, 8),
            value_cache=random(_PAGES, _KV_HEADS, _HEAD, _PAGE),
        )
    ),
    "reshape_and_cache_flash": lambda t: _storing(t) | _caches("key_cache", "value_cache"),
    "rms_norm": lambda t: _rows(t, "input", weight=random(_WIDTH)),
    "rotary_and_cache": lambda t: (
        _turning(t)
        | _heads(t, value=_KV_HEADS)
        | _caches("key_cache", "value_cache")
        | dict(slot_mapping=torch.arange(t), eps=1e-6)
    ),
    "rotary_embedding": lambda t: _turning(t) | dict(head_size=_HEAD),
    "scaled_dot_product_attention": lambda t: {
        name: random(1, _HEADS, t, _HEAD) for name in ("query", "key", "value")
    },
    "softmax": _unary(dim=1),
    "top_k_top_p_sampling_from_logits": _sampling,
    "topk_softmax": lambda t: dict(
        gating_output=random(t, 128),
        renormalize=True,
        topk_weights=torch.empty(t, 8),
        topk_indices=torch.empty(t, 8, dtype=torch.int32),
    ),
}
