"""What mixers remember between steps. Each declares it, and the cache allocates it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from infiniops.decoder.memory import Memory, Tensor

# By the operators' `kv_cache_dtype`. With "auto", a cache has the dtype of the activations.
FLOAT8_DTYPES = {"fp8": "float8_e4m3fn", "fp8_e4m3": "float8_e4m3fn", "fp8_e5m2": "float8_e5m2"}


@dataclass(frozen=True)
class Paged:
    """For each token, an entry of the given shape in each pool."""

    shapes: Mapping[str, tuple[int, ...]]

    def allocate(self, memory: Memory, dtype: str, pages: int, page_size: int) -> dict[str, Tensor]:
        return {
            name: memory.empty((pages, page_size, *shape), dtype)
            for name, shape in self.shapes.items()
        }


@dataclass(frozen=True)
class Recurrent:
    """For each sequence, an entry in each pool: a shape, and a dtype unless it is the model's."""

    entries: Mapping[str, tuple[tuple[int, ...], str | None]]

    def allocate(self, memory: Memory, dtype: str, sequences: int) -> dict[str, Tensor]:
        return {
            name: memory.empty((sequences, *shape), own_dtype or dtype)
            for name, (shape, own_dtype) in self.entries.items()
        }


State: TypeAlias = Paged | Recurrent


class Pools:
    """`layers` has the tensors that each one's mixer declares, by the name of their pool."""

    def __init__(
        self, layers: Sequence[Mapping[str, Tensor]], kv_cache_dtype: str = "auto"
    ) -> None:
        self.layers, self.kv_cache_dtype = layers, kv_cache_dtype
        self.keys: list[Tensor] = [layer.get("keys") for layer in layers]
        self.values: list[Tensor] = [layer.get("values") for layer in layers]
