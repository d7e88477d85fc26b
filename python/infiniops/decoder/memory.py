"""Who owns the decoder's tensors: NumPy on one CPU, torch elsewhere. Neither does any maths."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import ml_dtypes  # noqa: F401  (teaches NumPy and safetensors bfloat16)
import numpy as np
from numpy.typing import NDArray

from infiniops.errors import UsageError

Tensor: TypeAlias = Any

_SLAB_BYTES, _LINE_BYTES = 64 << 20, 64


class Memory(Protocol):
    def empty(self, shape: Sequence[int], dtype: str) -> Tensor: ...

    def upload(self, array: NDArray[Any]) -> Tensor: ...

    def keep(self, weight: Tensor) -> Tensor:
        """The same values, where they are quickest to read at every step."""

    def repeat(self, step: Callable[[], None], count: int, result: Tensor) -> Iterator[list[int]]:
        """Runs `step` up to `count` times, and yields what each run leaves in `result`."""


class NumPyMemory:
    def __init__(self) -> None:
        self._slab = np.empty(0, np.uint8)

    def empty(self, shape: Sequence[int], dtype: str) -> Tensor:
        return np.empty(shape, dtype)

    def upload(self, array: NDArray[Any]) -> Tensor:
        return array

    def keep(self, weight: Tensor) -> Tensor:
        """NumPy asks for huge pages only for large arrays, so small ones share a slab."""
        if weight.nbytes > _SLAB_BYTES // 4:
            return weight
        if len(self._slab) < weight.nbytes + _LINE_BYTES:
            self._slab = np.empty(_SLAB_BYTES, np.uint8)
        first = -self._slab.ctypes.data % _LINE_BYTES
        _, kept, self._slab = np.split(self._slab, [first, first + weight.nbytes])
        kept[...] = weight.view(np.uint8).ravel()
        return kept.view(weight.dtype).reshape(weight.shape)

    def repeat(self, step: Callable[[], None], count: int, result: Tensor) -> Iterator[list[int]]:
        for _ in range(count):
            step()
            yield result.tolist()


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

    def keep(self, weight: Tensor) -> Tensor:
        return weight

    def repeat(self, step: Callable[[], None], count: int, result: Tensor) -> Iterator[list[int]]:
        if not result.is_cuda:
            yield from NumPyMemory().repeat(step, count, result)
            return
        cuda = self._torch.cuda
        graph = cuda.CUDAGraph()
        with cuda.stream(cuda.Stream(result.device)):
            graph.capture_begin(capture_error_mode="thread_local")  # NCCL has a watchdog.
            try:
                step()
            finally:
                graph.capture_end()

        def start() -> tuple[Tensor, Any]:
            with cuda.device(result.device):
                graph.replay()
                return result.to("cpu", non_blocking=True), cuda.current_stream().record_event()

        # The next step is queued before this one's result is awaited, so the GPU never idles.
        queued = start()
        for left in reversed(range(count)):
            (copy, arrival), queued = queued, start() if left else queued
            arrival.synchronize()
            yield copy.tolist()


def memory_on(device: str) -> Memory:
    return NumPyMemory() if device == "cpu" else TorchMemory(device)
