"""Our attention, and the masks for it, behind transformers' attention interface.

A causal mask with padding only on the left is passed as each sequence's range of keys: int32
[batch, 1, 1, 2], since transformers hands any 4-d tensor through. Other masks stay dense.
"""

from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import causal_mask_function, sdpa_mask

from infini import ops

NAME = "infiniops"


def register() -> None:
    AttentionInterface.register(NAME, _attend)
    AttentionMaskInterface.register(NAME, _make_mask)


def needs_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(
        each is not None and each.requires_grad for each in tensors
    )


def _make_mask(**options: Any) -> Any:
    padding, device = options.get("attention_mask"), options["device"]
    is_causal = options["mask_function"] is causal_mask_function and not options["kv_offset"]
    if is_causal and padding is not None:
        # Whether it has gaps is a question for the host, which a graph cannot ask.
        is_causal = not torch.compiler.is_compiling() and not _has_gaps(padding, options)
    if not is_causal:
        return sdpa_mask(**options | {"allow_is_causal_skip": False})
    ranges = torch.zeros(2, options["batch_size"], dtype=torch.int32, device=device)
    if padding is not None:
        ranges[0] = (padding.cumsum(1) == 0).sum(1)
    ranges[1] += options["q_offset"] + options["q_length"]
    return ranges.T[:, None, None]


def _has_gaps(padding: Tensor, options: dict[str, Any]) -> bool:
    """Whether a key is hidden after one that is not. A static cache's unused end does not count."""
    end = options["q_offset"] + options["q_length"]
    is_used = torch.arange(1, padding.shape[1], device=padding.device) < end
    return bool((padding[:, :-1] & ~padding[:, 1:] & is_used).any() | (padding.shape[1] < end))


def _dense(ranges: Tensor, queries: int, keys: int) -> Tensor:
    key = torch.arange(keys, device=ranges.device)
    last = ranges[..., 1:] + torch.arange(-queries, 0, device=ranges.device)[:, None]
    return (key >= ranges[..., :1]) & (key <= last)


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    **options: Any,
) -> Any:
    """Takes [batch, heads, tokens, size], and gives [batch, tokens, heads, size]."""
    mask = attention_mask
    is_ours = not (mask is None or dropout or needs_gradient(query, key, value))
    if mask is not None and mask.dtype == torch.int32:
        if is_ours and (query.is_cpu or query.itemsize == 2):
            return _flash(query, key, value, mask, scaling), None
        mask = _dense(mask, query.shape[2], key.shape[2])
    if not is_ours:
        return sdpa_attention_forward(module, query, key, value, mask, dropout, scaling, **options)
    out = ops.scaled_dot_product_attention(query, key, value, mask, scale=scaling, enable_gqa=True)
    return out.transpose(1, 2), None


def _flash(query: Tensor, key: Tensor, value: Tensor, ranges: Tensor, scale: float | None) -> Any:
    begins, ends = ranges[:, 0, 0].T.contiguous()
    return ops.flash_attn_with_kvcache(
        query.transpose(1, 2),
        key.transpose(1, 2),
        value.transpose(1, 2),
        cache_seqlens=ends,
        cache_leftpad=begins,
        softmax_scale=scale,
        causal=True,
        window_size=(-1, -1),
        softcap=0.0,
        rotary_interleaved=False,
        num_splits=0,
        return_softmax_lse=False,
    )
