"""What DLPack does not say about torch's tensors."""

import ctypes
from typing import Any

import torch

_OBJECT_WORDS = 4
_BODY_BYTES = 208


def find_negative_bit() -> tuple[int, int, int] | None:
    """Where a tensor keeps the bit, found by setting it: `is_neg()` would slow small calls by half.

    Gives the offset of the pointer to its C++ body, the byte's offset there, and the mask.
    """
    internals: Any = torch._C
    with torch.utils._python_dispatch._disable_current_modes():
        tensor = torch.empty(1, device="cpu")
    body = tensor._cdata
    words = list((ctypes.c_size_t * _OBJECT_WORDS).from_address(id(tensor)))
    if body not in words or not hasattr(internals, "_set_neg"):
        return None
    before = ctypes.string_at(body, _BODY_BYTES)
    internals._set_neg(tensor, True)
    after = ctypes.string_at(body, _BODY_BYTES)
    changes = [(i, a ^ b) for i, (a, b) in enumerate(zip(before, after, strict=True)) if a != b]
    if len(changes) != 1:
        return None
    return (words.index(body) * ctypes.sizeof(ctypes.c_size_t), *changes[0])


class _Overwritten(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tensor: torch.Tensor, name: str) -> torch.Tensor:
        context.name_of_writer = name
        context.mark_dirty(tensor)
        return tensor

    @staticmethod
    def backward(context: Any, *_: torch.Tensor) -> None:
        raise RuntimeError(
            f"{context.name_of_writer} has no gradient, and overwrote a tensor that needs one"
        )


def note_write(tensor: torch.Tensor, name: str) -> None:
    """Makes a backward pass raise if it needs the tensor's old value, or its history."""
    torch.autograd.graph.increment_version(tensor)
    base = tensor if tensor._base is None else tensor._base
    if torch.is_grad_enabled() and not base.is_leaf:
        _Overwritten.apply(base, name)  # type: ignore[no-untyped-call]
