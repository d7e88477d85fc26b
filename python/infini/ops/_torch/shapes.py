"""The outputs of returning calls, in sizes that may be symbolic, as those of C++'s rules cannot.

Checks are left to the call itself.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import torch
from torch import Tensor, broadcast_shapes

Arguments: TypeAlias = SimpleNamespace
Rule: TypeAlias = Callable[[Arguments], Tensor | Sequence[Tensor]]


def _new(beside: Tensor, *sizes: Any, dtype: torch.dtype | None = None) -> Tensor:
    return beside.new_empty(sizes, dtype=dtype)


def _broadcast(a: Arguments) -> Tensor:
    return _new(a.input, *broadcast_shapes(a.input.shape, a.other.shape))


def _halved(a: Arguments) -> Tensor:
    return _new(a.input, *a.input.shape[:-1], a.input.shape[-1] // 2)


def _softmax(a: Arguments) -> Tensor:
    return _new(a.input, *a.input.shape, dtype=a.dtype)


def _gemm(a: Arguments) -> Tensor:
    left = a.a.mT if getattr(a, "trans_a", None) else a.a
    right = a.b.mT if getattr(a, "trans_b", None) else a.b
    batches = broadcast_shapes(left.shape[:-2], right.shape[:-2])
    return _new(left, *batches, left.shape[-2], right.shape[-1])


def _matmul(a: Arguments) -> Tensor:
    batches = broadcast_shapes(a.input.shape[:-2], a.other.shape[:-2])
    columns = a.other.shape[-1:] if a.other.ndim > 1 else ()
    return _new(a.input, *batches, *a.input.shape[-2:-1], *columns)


def _linear(a: Arguments) -> Tensor:
    width = a.weight.shape[0] // 2 if getattr(a, "gated", False) else a.weight.shape[0]
    return _new(a.input, *a.input.shape[:-1], width)


def _convolution(a: Arguments) -> Tensor:
    dims, transposed = a.input.ndim - 2, getattr(a, "transposed", False)
    channels = a.weight.shape[1] * a.groups if transposed else a.weight.shape[0]
    if a.padding == "same":
        return _new(a.input, a.input.shape[0], channels, *a.input.shape[2:])
    padding = [0] if a.padding == "valid" else a.padding
    sizes = []
    for dim in range(dims):
        stride, dilation, side, extra = (
            each[dim % len(each)]
            for each in (a.stride, a.dilation, padding, getattr(a, "output_padding", [0]))
        )
        sides = sum(padding[2 * dim : 2 * dim + 2]) if len(padding) == 2 * dims else 2 * side
        size, reach = a.input.shape[2 + dim], dilation * (a.weight.shape[2 + dim] - 1) + 1
        if transposed:
            sizes.append((size - 1) * stride + reach + extra - sides)
        else:
            sizes.append((size + sides - reach) // stride + 1)
    return _new(a.input, a.input.shape[0], channels, *sizes)


def _varlen_attention(a: Arguments) -> list[Tensor]:
    out = _new(a.q, *a.q.shape)
    if not getattr(a, "return_attn_probs", False):
        return [out]
    return [out, _new(a.q, a.q.shape[1], a.q.shape[0], dtype=torch.float32), _new(a.q, 0)]


def _cached_attention(a: Arguments) -> list[Tensor]:
    out, (batch, queries, heads, _) = _new(a.q, *a.q.shape), a.q.shape
    if not getattr(a, "return_softmax_lse", False):
        return [out]
    return [out, _new(a.q, batch, heads, queries, dtype=torch.float32)]


def _dot_product_attention(a: Arguments) -> Tensor:
    own = 3 if getattr(a, "enable_gqa", False) else 2
    batches = broadcast_shapes(*(each.shape[:-own] for each in (a.query, a.key, a.value)))
    return _new(a.query, *batches, *a.query.shape[-own:-1], a.value.shape[-1])


def _sampling(a: Arguments) -> Tensor:
    rows = a.logits if getattr(a, "indices", None) is None else a.indices
    return _new(a.logits, rows.shape[0], dtype=torch.int32)


def _alignment(a: Arguments) -> list[Tensor]:
    count = a.topk_ids.numel()
    capacity = count + torch.sym_min(count, a.num_experts) * (a.block_size - 1)
    sizes = capacity, (capacity + a.block_size - 1) // a.block_size, 1
    return [_new(a.topk_ids, size, dtype=torch.int32) for size in sizes]


def _like(result: Tensor) -> Tensor:
    """For what torch has a rule for. The compiler drops the call that made `result`."""
    return _new(result, *result.shape)


# A legacy name has the rule of the name without its suffix.
_RULES: dict[str, Rule] = {
    "add": _broadcast,
    "add_rms_norm": lambda a: [_like(a.input), _like(a.input)],
    "argmax": lambda a: _like(a.input.argmax(a.dim, bool(a.keepdim))),
    "cat": lambda a: _like(torch.cat(a.tensors, a.dim)),
    **dict.fromkeys(["conv", "conv1d", "conv2d", "conv3d", "convolution"], _convolution),
    "cutlass_scaled_mm": lambda a: _new(a.a, a.a.shape[0], a.b.shape[1], dtype=a.out_dtype),
    "embedding": lambda a: _new(a.weight, *a.input.shape, a.weight.shape[1]),
    "flash_attn_varlen_func": _varlen_attention,
    "flash_attn_with_kvcache": _cached_attention,
    "fused_linear": _linear,
    "gemm": _gemm,
    "grouped_topk": lambda a: [
        _new(a.scores, a.scores.shape[0], a.topk, dtype=each)
        for each in (torch.float32, torch.int32)
    ],
    "index_select": lambda a: _like(a.input.index_select(a.dim, a.index)),
    "linear": _linear,
    "matmul": _matmul,
    "moe_align_block_size": _alignment,
    "moe_sum": lambda a: _new(a.input, a.input.shape[0], a.input.shape[2]),
    "mul": _broadcast,
    "random_sample": lambda a: _new(a.logits, dtype=torch.int64),
    "scaled_dot_product_attention": _dot_product_attention,
    "silu_and_mul": _halved,
    "softmax": _softmax,
    **dict.fromkeys(
        ["top_k_top_p_sample", "top_k_top_p_sampler", "top_k_top_p_sampling_from_logits"], _sampling
    ),
}


def allocate_outputs(name: str, arguments: dict[str, Any]) -> Sequence[Tensor]:
    """With no rule, the one output is like the first input."""
    rule = _RULES.get(name.removesuffix("_infinilm"))
    outputs = rule(Arguments(**arguments)) if rule else _like(next(iter(arguments.values())))
    return [outputs] if isinstance(outputs, Tensor) else outputs
