"""What each kind of parameter takes, for type checkers."""

from enum import Enum
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias


class _ExportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _HasDataPointer(Protocol):
    def data_ptr(self) -> int: ...


class _TorchDataType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


class _NumPyDataType(Protocol):
    @property
    def kind(self) -> str: ...


class _NumPyBool(Protocol):
    def item(self) -> bool: ...
    def __invert__(self) -> Any: ...


Tensor: TypeAlias = _ExportsDLPack | _HasDataPointer
DataType: TypeAlias = _TorchDataType | _NumPyDataType | type | Enum | str
Int: TypeAlias = SupportsIndex
Float: TypeAlias = SupportsFloat | SupportsIndex
Bool: TypeAlias = SupportsIndex | _NumPyBool
