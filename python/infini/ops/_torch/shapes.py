"""The outputs of returning calls, in sizes that may be symbolic, by the schemas' rules.

Checks are left to the call itself.
"""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from types import SimpleNamespace
from typing import Any, TypeAlias

import torch
from torch import Tensor

from infini.ops._signatures import Parameter

Arguments: TypeAlias = SimpleNamespace

_DTYPES = "float8_e4m3fn", "float16", "float32", "int8", "int32", "int64", "uint8"
_VOCABULARY = {
    "broadcast": torch.broadcast_shapes,
    "ceil_div": lambda a, b: (a + b - 1) // b,
    "min": torch.sym_min,
    **{name: getattr(torch, name) for name in _DTYPES},
}


def _new(beside: Tensor, *sizes: Any) -> Tensor:
    return beside.new_empty(sizes)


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


def _like(result: Tensor) -> Tensor:
    """For what torch has a rule for. The compiler drops the call that made `result`."""
    return _new(result, *result.shape)


_BY_HAND: dict[str, Callable[[Arguments], Tensor]] = {
    "argmax": lambda a: _like(a.input.argmax(a.dim, bool(a.keepdim))),
    "cat": lambda a: _like(torch.cat(a.tensors, a.dim)),
    "convolution": _convolution,
    "index_select": lambda a: _like(a.input.index_select(a.dim, a.index)),
}


def can_be_outputs(name: str, tensors: Sequence[Tensor | None], outputs: Sequence[Tensor]) -> bool:
    """Any integer dtype serves for indices, and a product of two matrices fills a batch."""

    def suits(tensor: Tensor, model: Tensor) -> bool:
        is_batch = name == "gemm" and (tensor.ndim, model.ndim) == (3, 2)
        are_indices = {tensor.dtype, model.dtype} <= {torch.int32, torch.int64}
        repeats = any(size > 1 and tensor.stride(dim) == 0 for dim, size in enumerate(tensor.shape))
        return (
            (tensor.dtype == model.dtype or are_indices)
            and tensor.shape[is_batch:] == model.shape
            and not repeats
        )

    return all(
        tensor is None or (model is not None and suits(tensor, model))
        for tensor, model in zip_longest(tensors, outputs)
    )


def allocate_outputs(parameters: Sequence[Parameter], arguments: dict[str, Any]) -> list[Tensor]:
    def new(shape: Sequence[Any], dtype: torch.dtype | None = None) -> Tensor:
        first: Tensor = arguments[parameters[0].name]
        return first.new_empty(shape, dtype=dtype)

    outputs: dict[str, Tensor | None] = {}
    for each in parameters:
        if each.output_rule in _BY_HAND:
            return [_BY_HAND[each.output_rule](Arguments(**arguments))]
        if each.output_rule:
            names = _VOCABULARY | {"new": new} | arguments | outputs
            outputs[each.name] = eval(each.output_rule, names)
    return [each for each in outputs.values() if each is not None]
