"""The tensors in a checkpoint's safetensors files."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from infiniops.errors import UsageError

_EMBEDDING, _HEAD = "model.embed_tokens.weight", "lm_head.weight"
_FLOATS = ("F16", "BF16", "F32", "F64")
_CODES = ("I8", "U8", "I32", "I64", "F8_E4M3")
_TRUNK = r"(embed_tokens|layers|norm)\."
_HARMLESS = "|".join(
    [
        # Buffers that older trainers saved among the weights.
        r"inv_freq|cos_cached|sin_cached|masked_bias|_extra_state",
        # Calibration for engines that quantize the KV cache or the activations.
        r"\.(q|k|v|kv|prob|input|output)_(scale|zero_point)|\._amax",
    ]
)


class _Stored(NamedTuple):
    path: Path
    file: Any
    key: str

    def __str__(self) -> str:
        return f"{self.key} in {self.path.name}"

    def read(self, part: tuple[slice, ...] = (), dtypes: Sequence[str] = _FLOATS) -> NDArray[Any]:
        view = self.file.get_slice(self.key)
        if view.get_dtype() not in dtypes:
            raise UsageError(f"{self} has the unsupported dtype {view.get_dtype()}")
        if view.get_dtype() == "F8_E4M3":  # safetensors looks for it in NumPy itself.
            vars(np).setdefault("float8_e4m3fn", ml_dtypes.float8_e4m3fn)
        array: NDArray[Any] = view[part] if part else self.file.get_tensor(self.key)
        return array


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
    """Of a tensor's copies, the one in the file that `places` gives it counts."""

    def __init__(
        self, paths: Sequence[Path], places: Mapping[str, Path] = {}, dtype: str = "float32"
    ) -> None:
        self._dtype = dtype
        self._limit = float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]
        self._where = paths[0].name if len(paths) == 1 else "the files that its index names"
        self._stored: dict[str, _Stored] = {}
        self._read: set[str] = set()
        for path in paths:
            try:
                file = safe_open(path, "numpy")
            except (OSError, SafetensorError) as error:
                raise UsageError(f"cannot read the safetensors file {path}: {error}") from None
            for key in file.keys():  # noqa: SIM118  (it cannot be iterated)
                # A model saved without its head has no prefix.
                name = f"model.{key}" if re.match(_TRUNK, key) else key
                earlier = self._stored.get(name)
                if earlier is None or earlier.path != places.get(key):
                    self._stored[name] = _Stored(path, file, key)

    def tie_head(self) -> bool:
        """Leaves one tensor as both embedding and head, unless the files hold two that differ."""
        if any(f"lm_head.{codes}" in self for codes in ("qweight", "weight_scale")):
            return False
        if head := self._stored.get(_HEAD):
            embedding = self._stored.setdefault(_EMBEDDING, head)
            if embedding is not head and embedding.read().tobytes() != head.read().tobytes():
                return False
            del self._stored[_HEAD]
        return True

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def _find(self, name: str) -> _Stored:
        if name not in self._stored:
            raise UsageError(
                f"the checkpoint has no tensor {name} in {self._where}, but config.json implies it"
            )
        return self._stored[name]

    def _take(self, name: str, shape: Sequence[int]) -> _Stored:
        stored = self._find(name)
        self._read.add(name)
        if (found := self.shape_of(name)) != list(shape):
            raise UsageError(f"{stored} has shape {found}, but config.json implies {list(shape)}")
        return stored

    def place_of(self, name: str) -> str:
        return str(self._find(name))

    def shape_of(self, name: str) -> list[int]:
        stored = self._find(name)
        return list(stored.file.get_slice(stored.key).get_shape())

    def dtype_of(self, name: str) -> str:
        """By safetensors' name for it."""
        stored = self._find(name)
        return str(stored.file.get_slice(stored.key).get_dtype())

    def ignore_zeros(self, name: str) -> None:
        if name in self and not self._stored[name].read().any():
            self._read.add(name)

    def read_as_stored(
        self, name: str, shape: Sequence[int], part: tuple[slice, ...]
    ) -> NDArray[Any]:
        """For a quantized module, whose values the packing operators check."""
        return self._take(name, shape).read(part, _FLOATS + _CODES)

    def read(self, name: str, shape: Sequence[int], part: tuple[slice, ...] = ()) -> NDArray[Any]:
        stored = self._take(name, shape)
        array = stored.read(part)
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
                raise UsageError(f"config.json gives no use to the checkpoint's tensor {stored}")
