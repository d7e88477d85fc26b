"""Operators for LLM inference: one function and one class for each.

Outputs follow the inputs; left out, they are allocated and returned. Every function also takes
`stream` (a raw handle; by default the framework's current stream), `implementation_index`
(a slot; by default the lowest active one) and `workspace` (a tensor to use as scratch memory; by
default the framework's allocator lends it).
"""

from infini.ops import _core, _imports, _prepared, _types

Tensor = _types.Tensor
DataType = _types.DataType
__version__ = _core.version


def get_num_threads() -> int:
    """The threads that CPU kernels use."""
    return _core.get_num_threads()


def set_num_threads(count: int) -> None:
    """Sets them for the whole process. 0 restores the default."""
    _core.set_num_threads(count)


def register_with_torch() -> None:
    """Defines all of `torch.ops.infini`. Tracing defines the operators that it meets by itself."""
    from infini.ops._torch import library

    for name in filter(str.islower, _operators):
        library.register(name)


_operators = _prepared.public_names()
__all__ = sorted(_operators)
globals().update(_operators)
_imports.after_import("torch._dynamo", lambda: _prepared.allow_in_graphs(_operators.values()))
