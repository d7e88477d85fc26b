"""What a benchmark is."""

import importlib.util
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, TypeAlias

import torch

OURS = "infiniops"
# Not torch's default device while calls are timed: setting that slows each of torch's calls.
DEVICE = ContextVar("DEVICE", default="cpu")

Call: TypeAlias = Callable[[], object]
Contenders: TypeAlias = dict[str, Call]
Ceiling: TypeAlias = Literal["read", "copy", "compute"]


@dataclass(frozen=True)
class Case:
    name: str
    # Allocates one set of buffers on the default device, and gives each contender's call on it.
    prepare: Callable[[], Contenders]
    # What bounds the case, and the least bytes or operations that it needs of that.
    ceiling: Ceiling | None = None
    amount: float = 0
    # Bytes in one set of buffers. Calls rotate over sets to defeat the cache; 0 keeps one set.
    footprint: int = 0
    # "graph" is device time, "wall" includes the host and waits for the device, "host" does not.
    clock: Literal["graph", "wall", "host"] = "graph"
    # The operator that it times, where the name does not say.
    operator: str = ""
    # It is skipped on a device that has fewer bytes free.
    least_memory: float = 0


def random(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    # On the CPU, torch draws float32 many times faster than the rest.
    return torch.randn(shape, dtype=dtype if on_gpu() else torch.float32).to(dtype)


def on_gpu() -> bool:
    return DEVICE.get() != "cpu"


def fewest_compute_bound_rows() -> int:
    return 256 if on_gpu() else 64


def installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None
