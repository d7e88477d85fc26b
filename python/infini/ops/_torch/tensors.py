"""What DLPack does not say about torch's tensors."""

import ctypes
from typing import Any

import torch

_internals: Any = torch._C

# In the order of `Exports`, in bindings/torch_traits.cc.
_EXPORTS = (
    "_ZN2at6native6is_negERKNS_6TensorE",
    "aoti_torch_get_storage_offset",
    "aoti_torch_get_storage_size",
    "_ZN3c104impl28tls_is_dispatch_key_includedENS_11DispatchKeyE",
    "_ZNK3c1010TensorImpl13requires_gradEv",
)
# Only torches with DLPack's exchange API have it.
_TO_DLPACK = "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensor"
_RECORDING_KEYS = ("Tracer", "Python", "PreDispatch")
_OBJECT_WORDS = 4


def find_exports() -> tuple[list[int], int, list[int]] | None:
    """The functions' addresses, the offset of the `at::Tensor` in a tensor, and the keys."""
    library = ctypes.CDLL(_internals.__file__)
    with _internals.DisableTorchFunction(), _internals._DisableTorchDispatch():
        sample = torch.Tensor()
        body = sample._cdata
    words = list((ctypes.c_size_t * _OBJECT_WORDS).from_address(id(sample)))
    if body not in words or not all(hasattr(library, name) for name in _EXPORTS):
        return None
    functions = [getattr(library, name, 0) for name in (*_EXPORTS, _TO_DLPACK)]
    return (
        [ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions],
        words.index(body) * ctypes.sizeof(ctypes.c_size_t),
        [int(_internals._dispatch_key_parse(name)) for name in _RECORDING_KEYS],
    )


def is_recording_graph() -> bool:
    """Other dispatch modes only watch a program run, and need not see our calls."""
    modes = _internals._TorchDispatchModeKey
    return bool(
        _internals._is_tracing()
        or _internals._get_dispatch_mode(modes.PROXY)
        or _internals._get_dispatch_mode(modes.FAKE)
        or _internals._dispatch_tls_is_dispatch_key_included("PreDispatch")
    )


def require_plain_memory(tensor: torch.Tensor) -> None:
    if tensor.is_nested or tensor.layout != torch.strided:
        kind = "nested" if tensor.is_nested else tensor.layout
        raise TypeError(f"it must be a dense tensor, not a {kind} one")
    if tensor.is_quantized:
        raise TypeError("it is quantized; call `dequantize()` or `int_repr()` first")
    if _internals._functorch.is_functorch_wrapped_tensor(tensor):
        raise TypeError("it is wrapped by `vmap` or another of `torch.func`, and has no memory")
    if tensor.is_neg():
        raise ValueError("its negative bit is set; call `resolve_neg()` first")
    if tensor.numel() == 0:
        return
    size, first = tensor.element_size(), tensor.storage_offset()
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    end = (first + 1 + sum((count - 1) * stride for count, stride in steps)) * size
    if (capacity := tensor.untyped_storage().nbytes()) < end:
        raise ValueError(f"it needs {end} bytes of its storage, which has only {capacity}")
    # Without memory, a tensor's address is its offset from null.
    if tensor.data_ptr() <= first * size:
        kind = "meta tensor" if tensor.is_meta else type(tensor).__name__
        raise ValueError(f"this {kind} has elements but no memory: a null data pointer")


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
