"""Who owns the decoder's tensors: NumPy on the CPU, torch elsewhere. Neither does any maths."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import ml_dtypes  # noqa: F401  (teaches NumPy and safetensors bfloat16)
import numpy as np
from numpy.typing import NDArray

from infiniops.errors import UsageError

Tensor: TypeAlias = Any


class Memory(Protocol):
    def empty(self, shape: Sequence[int], dtype: str) -> Tensor: ...

    def upload(self, array: NDArray[Any]) -> Tensor: ...


class NumPyMemory:
    def empty(self, shape: Sequence[int], dtype: str) -> Tensor:
        return np.empty(shape, dtype)

    def upload(self, array: NDArray[Any]) -> Tensor:
        return array


class TorchMemory:
    def __init__(self, device: str) -> None:
        try:
            import torch
        except ImportError:
            raise UsageError(f"torch holds the tensors on {device}: pip install torch") from None
        self._torch = torch
        self._device = device
        try:
            self.empty([1], "int32")
        except (AssertionError, RuntimeError) as error:
            raise UsageError(f"torch cannot use {device}: {error}") from None

    def empty(self, shape: Sequence[int], dtype: str) -> Tensor:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def upload(self, array: NDArray[Any]) -> Tensor:
        # As integers, since torch does not know NumPy's bfloat16.
        bits = self._torch.from_numpy(array.view(f"i{array.itemsize}"))
        return bits.view(getattr(self._torch, array.dtype.name)).to(self._device)


def memory_on(device: str) -> Memory:
    return NumPyMemory() if device == "cpu" else TorchMemory(device)
