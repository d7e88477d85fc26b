"""A checkpoint's tensors, checked against its config as they are read."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from infiniops.errors import UsageError

_EMBEDDING, _HEAD = "model.embed_tokens.weight", "lm_head.weight"
_FLOATS = ("F16", "BF16", "F32", "F64")
_CODES = ("I8", "U8", "I32", "I64", "F8_E4M3", "F8_E8M0")
# The types that `pack_gguf` takes, and the weights in their blocks.
GGUF_BLOCKS = {
    **dict.fromkeys(["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0"], 32),
    **dict.fromkeys(["Q4_K", "Q5_K", "Q6_K"], 256),
}
_HARMLESS = "|".join(
    [
        # Buffers that older trainers saved among the weights.
        r"inv_freq|cos_cached|sin_cached|masked_bias|_extra_state",
        # Calibration for engines that quantize the KV cache or the activations.
        r"\.(q|k|v|kv|prob|input|activation|output)_((global_)?scale|zero_point)|\._amax",
    ]
)


class Stored(Protocol):
    """A tensor in a file. As text, it is its name and its file's."""

    @property
    def shape(self) -> list[int]: ...

    @property
    def dtype(self) -> str: ...

    def read(self, part: tuple[slice, ...]) -> NDArray[Any]: ...


def _read(
    stored: Stored, part: tuple[slice, ...] = (), dtypes: Sequence[str] = _FLOATS
) -> NDArray[Any]:
    if stored.dtype not in dtypes:
        raise UsageError(f"{stored} has the unsupported dtype {stored.dtype}")
    return stored.read(part)


def _largest_magnitude(array: NDArray[Any]) -> float:
    """NaN is the largest. It compares bits, since NumPy's 16-bit floats have no vector code."""
    size = array.itemsize
    positive = int(array.view(f"i{size}").max(initial=0))
    negative = int(array.view(f"u{size}").max(initial=0)) % 2 ** (8 * size - 1)
    return float(np.array(max(positive, negative), f"u{size}").view(array.dtype))


def _block_of(name: str) -> str:
    """The layer that a tensor belongs to, or else the embedding, the last norm or the head."""
    found = re.match(r"(model\.(layers\.)?)?[^.]*\.", name)
    return found[0] if found else name


class Weights:
    """`stored` is by transformers' names. `dtype` is the one that the weights must fit in."""

    def __init__(
        self,
        stored: Mapping[str, Stored],
        where: str,
        dtype: str,
        described_by: str = "config.json",
    ) -> None:
        self._stored, self._where, self._config = dict(stored), where, described_by
        self._dtype = dtype
        self._limit = float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]
        self._read: set[str] = set()

    def tie_head(self) -> bool:
        """Leaves one tensor as both embedding and head, unless the files hold two that differ."""
        if any(
            f"lm_head.{codes}" in self for codes in ("qweight", "weight_scale", "weight_scale_inv")
        ):
            return False
        if head := self._stored.get(_HEAD):
            embedding = self._stored.setdefault(_EMBEDDING, head)
            if embedding is not head and _read(embedding).tobytes() != _read(head).tobytes():
                return False
            del self._stored[_HEAD]
        return True

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def _find(self, name: str) -> Stored:
        if name not in self._stored:
            raise UsageError(
                f"the checkpoint has no tensor {name} in {self._where}, "
                f"but {self._config} implies it"
            )
        return self._stored[name]

    def _take(self, name: str, shape: Sequence[int]) -> Stored:
        stored = self._find(name)
        self._read.add(name)
        if stored.shape != list(shape):
            raise UsageError(
                f"{stored} has shape {stored.shape}, but {self._config} implies {list(shape)}"
            )
        return stored

    def place_of(self, name: str) -> str:
        return str(self._find(name))

    def shape_of(self, name: str) -> list[int]:
        return self._find(name).shape

    def dtype_of(self, name: str) -> str:
        """By the file's name for it."""
        return self._find(name).dtype

    def ignore_zeros(self, name: str) -> None:
        if name in self and not _read(self._stored[name]).any():
            self._read.add(name)

    def leave_to_others(self, parent: str, children: Iterable[int]) -> None:
        """Other ranks read the tensors of these numbered modules."""
        prefixes = tuple(f"{parent}.{each}." for each in children)
        within = (name for name in self._stored if name.startswith(parent))
        self._read.update(name for name in within if name.startswith(prefixes))

    def read_as_stored(
        self, name: str, shape: Sequence[int], part: tuple[slice, ...]
    ) -> NDArray[Any]:
        """For a quantized module, whose values the packing operators check."""
        return _read(self._take(name, shape), part, (*_FLOATS, *_CODES, *GGUF_BLOCKS))

    def read(self, name: str, shape: Sequence[int], part: tuple[slice, ...] = ()) -> NDArray[Any]:
        stored = self._take(name, shape)
        array = _read(stored, part)
        if not math.isfinite(largest := _largest_magnitude(array)):
            raise UsageError(f"{stored} holds {'NaN' if math.isnan(largest) else 'an infinity'}")
        if largest > self._limit:
            raise UsageError(f"{stored} reaches {largest:g}, which {self._dtype} cannot hold")
        return array

    def require_all_read(self) -> None:
        """A spare bias or weight scale in a module that runs would change its result.

        Other modules, such as a value head or a layer that predicts further tokens, do not run.
        """
        running = {_block_of(name) for name in self._read} | {_block_of(_HEAD)}
        for name, stored in self._stored.items():
            is_spare = name not in self._read and _block_of(name) in running
            if is_spare and not re.search(f"({_HARMLESS})$", name):
                raise UsageError(f"{self._config} gives no use to the checkpoint's tensor {stored}")
