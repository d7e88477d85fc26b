"""Our attention, as a stand-in for `sdpa` in transformers' interface."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

from infini import ops
from infiniops.transformers.limits import PLAIN_TYPES, REFUSALS, can_serve
from infiniops.transformers.masks import make_mask, ranges_of

NAME = "infiniops"
# The others differ in more than speed: `eager` gives the weights, and flash attention unpacks.
REPLACED = "sdpa"

_LARGEST_FLASH_HEAD = 256
_OPTIONS_WE_LACK = ("position_bias", "softcap", "output_attentions")


def switch(model: Any) -> None:
    """The choice is kept in the config. Other models may share that, so this one gets a copy."""
    shared, own = model.config, copy.copy(model.config)
    for module in model.modules():
        if vars(module).get("config") is shared:
            module.config = own
    model.set_attn_implementation(NAME)


def init_continuous_batching(model: Any, *arguments: Any, **keywords: Any) -> Any:
    """It takes only transformers' own attentions, so it gets `sdpa` until the manager stops."""
    start = type(model).init_continuous_batching
    if model.config._attn_implementation != NAME:
        return start(model, *arguments, **keywords)
    model.set_attn_implementation(REPLACED)
    try:
        manager = start(model, *arguments, **keywords)
    except BaseException:
        model.set_attn_implementation(NAME)
        raise
    manager._original_attn_impl = NAME
    return manager


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    is_causal: bool | None = None,
    **options: Any,
) -> Any:
    """Takes [batch, heads, tokens, size], and gives [batch, tokens, heads, size]."""
    mask, replaced = attention_mask, ALL_ATTENTION_FUNCTIONS[REPLACED]
    is_plain_mask = mask is None or (type(mask) in PLAIN_TYPES and mask.dtype == torch.bool)
    if (
        not dropout
        and replaced is sdpa_attention_forward
        and functional.scaled_dot_product_attention is torch._C._nn.scaled_dot_product_attention
        and all(options.get(name) is None or options[name] is False for name in _OPTIONS_WE_LACK)
        and can_serve(query, key, value, None if is_plain_mask else mask)
    ):
        causal = getattr(module, "is_causal", True) if is_causal is None else is_causal
        try:
            return _ours(query, key, value, mask, causal, scaling), None
        except REFUSALS:
            pass
    if is_causal is not None:
        options["is_causal"] = is_causal
    return replaced(module, query, key, value, mask, dropout=dropout, scaling=scaling, **options)


def _ours(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    causal: bool,
    scale: float | None,
) -> Any:
    queries, keys = query.shape[2], key.shape[2]
    hides_later_keys = bool(causal and mask is None and queries > 1)
    if (query.is_cpu or query.itemsize == 2) and query.shape[3] <= _LARGEST_FLASH_HEAD:
        if mask is None:
            end = queries if hides_later_keys else keys  # As `sdpa` aligns at the top left.
            return _flash(query, key, value, None, end, hides_later_keys, scale)
        if mask.shape[-1] == keys and (ranges := ranges_of(mask)):  # Else it is broadcast.
            begins, ends, window = ranges
            return _flash(query, key, value, begins, ends, True, scale, window)
    out = ops.scaled_dot_product_attention(
        query, key, value, attn_mask=mask, is_causal=hides_later_keys, scale=scale, enable_gqa=True
    )
    return out.transpose(1, 2)


def _flash(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    begins: Tensor | None,
    ends: Tensor | int,
    causal: bool,
    scale: float | None,
    window: int | None = None,
) -> Any:
    return ops.flash_attn_with_kvcache(
        query.transpose(1, 2),
        key.transpose(1, 2),
        value.transpose(1, 2),
        cache_seqlens=ends,
        cache_leftpad=begins,
        softmax_scale=scale,
        causal=causal,
        window_size=(window - 1, 0) if window else (-1, -1),
        softcap=0.0,
        rotary_interleaved=False,
        num_splits=0,
        return_softmax_lse=False,
    )


# On import, so that a model which is unpickled in a new process finds them.
AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, make_mask)
