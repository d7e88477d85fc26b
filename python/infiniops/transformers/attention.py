"""Our attention, as a stand-in for a model's default one in transformers' interface."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS
from transformers.models.gemma2 import modeling_gemma2
from transformers.models.gpt_oss import modeling_gpt_oss

from infini import ops
from infiniops.transformers.limits import PLAIN_TYPES, REFUSALS, can_serve
from infiniops.transformers.masks import make_eager_mask, make_mask, ranges_of
from infiniops.transformers.methods import if_original

NAME = "infiniops"
# The others differ in more than speed: `eager` gives the weights, and flash attention unpacks.
REPLACED = "sdpa"
# `sdpa` has no sinks or soft cap, so a model with either defaults to `eager`.
NAME_WITH_SINKS = "infiniops_sinks"
NAME_WITH_SOFTCAP = "infiniops_softcap"
_REPLACED_BY = {NAME: REPLACED, NAME_WITH_SINKS: "eager", NAME_WITH_SOFTCAP: "eager"}

_LARGEST_FLASH_HEAD = 256
_OPTIONS_WE_LACK = ("position_bias", "softcap", "output_attentions")
_EAGER_WITH_SINKS, _EAGER_WITH_SOFTCAP = (
    if_original(each.eager_attention_forward, f"{each.__name__}.eager_attention_forward")
    for each in (modeling_gpt_oss, modeling_gemma2)
)


def switch(model: Any, name: str = NAME) -> None:
    """The choice is kept in the config. Other models may share that, so this one gets a copy."""
    if model.config._attn_implementation != _REPLACED_BY[name] or model.config.output_attentions:
        return
    shared, own = model.config, copy.copy(model.config)
    for module in model.modules():
        if vars(module).get("config") is shared:
            module.config = own
    model.set_attn_implementation(name)


def init_continuous_batching(model: Any, *arguments: Any, **keywords: Any) -> Any:
    """It takes only transformers' own attentions, so it gets one until the manager stops."""
    start, name = type(model).init_continuous_batching, model.config._attn_implementation
    if name not in _REPLACED_BY:
        return start(model, *arguments, **keywords)
    model.set_attn_implementation(_REPLACED_BY[name])
    try:
        manager = start(model, *arguments, **keywords)
    except BaseException:
        model.set_attn_implementation(name)
        raise
    manager._original_attn_impl = name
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
        and _has_only_ours(options)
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


def _attend_with_sinks(module: Any, *arguments: Any, **options: Any) -> Any:
    """As `_attend`, in place of gpt-oss's `eager`."""
    replaced = modeling_gpt_oss.eager_attention_forward
    if replaced is _EAGER_WITH_SINKS:
        out = _try_for_eager(*arguments, **options | {"sinks": module.sinks})
        if out is not None:
            return out, None
    return replaced(module, *arguments, **options)


def _attend_with_softcap(module: Any, *arguments: Any, **options: Any) -> Any:
    """As `_attend`, in place of Gemma 2's `eager`."""
    replaced = modeling_gemma2.eager_attention_forward
    if (
        replaced is _EAGER_WITH_SOFTCAP
        and (out := _try_for_eager(*arguments, **options)) is not None
    ):
        return out, None
    return replaced(module, *arguments, **options)


def _try_for_eager(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    dropout: float = 0.0,
    softcap: float | None = None,
    sinks: Tensor | None = None,
    **options: Any,
) -> Any:
    """None if flash attention cannot serve."""
    mask = attention_mask
    if (
        not dropout
        and _has_only_ours(options)
        and mask is not None
        and can_serve(query, key, value, sinks, mask)
        and mask.shape[-1] == key.shape[2]
        and (ranges := ranges_of(mask))
    ):
        begins, ends, window = ranges
        try:
            return _flash(query, key, value, begins, ends, True, scaling, window, sinks, softcap)
        except REFUSALS:
            pass
    return None


def _has_only_ours(options: dict[str, Any]) -> bool:
    return all(options.get(name) is None or options[name] is False for name in _OPTIONS_WE_LACK)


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
    sinks: Tensor | None = None,
    softcap: float | None = None,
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
        softcap=softcap or 0.0,
        rotary_interleaved=False,
        num_splits=0,
        return_softmax_lse=False,
        sinks=sinks,
    )


# On import, so that a model which is unpickled in a new process finds them.
AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, make_mask)
AttentionInterface.register(NAME_WITH_SINKS, _attend_with_sinks)
AttentionMaskInterface.register(NAME_WITH_SINKS, make_eager_mask)
AttentionInterface.register(NAME_WITH_SOFTCAP, _attend_with_softcap)
AttentionMaskInterface.register(NAME_WITH_SOFTCAP, make_eager_mask)
