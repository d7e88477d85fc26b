"""The tensors in a checkpoint's safetensors files."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from infiniops.decoder.tensor_files import Weights
from infiniops.errors import UsageError

_TRUNK = r"(embed_tokens|layers|norm)\."
# Where a multimodal checkpoint keeps its text model.
_WRAPPER = r"^language_model\.|(?<=^model\.)language_model\."
_FLOAT8 = {"F8_E4M3": "float8_e4m3fn", "F8_E8M0": "float8_e8m0fnu"}


class _Tensor(NamedTuple):
    path: Path
    file: Any
    key: str

    def __str__(self) -> str:
        return f"{self.key} in {self.path.name}"

    @property
    def shape(self) -> list[int]:
        return list(self.file.get_slice(self.key).get_shape())

    @property
    def dtype(self) -> str:
        return str(self.file.get_slice(self.key).get_dtype())

    def read(self, part: tuple[slice, ...]) -> NDArray[Any]:
        if name := _FLOAT8.get(self.dtype):  # safetensors looks for it in NumPy itself.
            vars(np).setdefault(name, getattr(ml_dtypes, name))
        array: NDArray[Any] = (
            self.file.get_slice(self.key)[part] if part else self.file.get_tensor(self.key)
        )
        return array


def open_safetensors(paths: Sequence[Path], places: Mapping[str, Path], dtype: str) -> Weights:
    """Of a tensor's copies, the one in the file that `places` gives it counts."""
    tensors: dict[str, _Tensor] = {}
    for path in paths:
        try:
            file = safe_open(path, "numpy")
        except (OSError, SafetensorError) as error:
            raise UsageError(f"cannot read the safetensors file {path}: {error}") from None
        for key in file.keys():  # noqa: SIM118  (it cannot be iterated)
            name = re.sub(_WRAPPER, "", key)
            if re.match(_TRUNK, name):  # A model saved without its head has no prefix.
                name = f"model.{name}"
            earlier = tensors.get(name)
            if earlier is None or earlier.path != places.get(key):
                tensors[name] = _Tensor(path, file, key)
    where = paths[0].name if len(paths) == 1 else "the files that its index names"
    return Weights(tensors, where, dtype)
