"""A GPU call's scratch memory, from the allocator of its tensors' framework."""

import functools
import sys
from typing import Any

from infini.ops import _frameworks

_GENERAL_POOL = (0, 0)
_begun_by_torch: dict[tuple[int, int], bool] = {}
_REMEMBERED_CAPTURES = 64


def borrow(like: Any, size: int, stream: int | None, capture: int | None) -> tuple[Any, int] | None:
    """An owner, and its address. `None` leaves it to the library's own memory.

    The owner is dropped before the kernels have run, which is safe on the current stream alone.
    """
    if stream is not None and stream != _frameworks.current_stream(like):
        return None
    framework = _frameworks.framework_of(like)
    if framework == "torch" and _torch_caches(like.device.type):
        storage = sys.modules["torch"].UntypedStorage(size, device=like.device)
        if capture is None or _is_reserved(storage, capture):
            return storage, storage.data_ptr()
    # After a capture, CuPy would hand the graph's memory to other arrays.
    if framework == "cupy" and capture is None:
        memory = sys.modules["cupy"].cuda.alloc(size)
        return memory, memory.ptr
    return None


@functools.cache
def _torch_caches(kind: str) -> bool:
    """Another allocator might synchronize to free, and has no pools for graphs."""
    return kind == "cuda" and sys.modules["torch"].cuda.get_allocator_backend() == "native"


def _is_reserved(storage: Any, capture: int) -> bool:
    """torch reserves a capture's memory only if it began the capture, and has no query for that."""
    key = capture, storage.device.index
    if key not in _begun_by_torch:
        if len(_begun_by_torch) == _REMEMBERED_CAPTURES:
            _begun_by_torch.clear()
        _begun_by_torch[key] = any(
            0 <= storage.data_ptr() - each["address"] < each["total_size"]
            and tuple(each["segment_pool_id"]) != _GENERAL_POOL
            for each in sys.modules["torch"].cuda.memory_snapshot()
        )
    return _begun_by_torch[key]
