"""Opening a GGUF file, with errors that name it."""

from pathlib import Path
from typing import Any

import numpy as np
from gguf import GGUFReader, GGUFValueType, ReaderTensor
from numpy.typing import DTypeLike, NDArray

from infiniops.decoder.options import Options
from infiniops.errors import UsageError

# The package walks an array item by item. The longest real ones, merges, have a quarter as many.
_MOST_ITEMS = 1 << 21


class _Reader(GGUFReader):
    def _get(
        self, offset: int, dtype: DTypeLike, count: int = 1, override_order: str | None = None
    ) -> NDArray[Any]:
        """The package's own reads short past the end, and takes seconds over a vocabulary."""
        if self.byte_order != "I":
            raise ValueError("it is big-endian")
        end = int(offset) + int(count) * np.dtype(dtype).itemsize
        if end > len(self.data):
            raise ValueError(f"it is truncated: it has {len(self.data)} bytes, of at least {end}")
        return np.ndarray(int(count), dtype, self.data, offset)

    def _get_field_parts(self, orig_offs: int, raw_type: int) -> Any:
        if int(raw_type) == GGUFValueType.ARRAY:
            (count,) = self._get(orig_offs + 4, np.uint64)  # After the items' type.
            if count > _MOST_ITEMS:
                raise ValueError(f"an array has {count} items, and the limit is {_MOST_ITEMS}")
        return super()._get_field_parts(orig_offs, raw_type)


def read_file(path: Path) -> tuple[Options, dict[str, ReaderTensor]]:
    """Its metadata and tensors. Those are mapped, not read."""
    try:
        reader = _Reader(path, "c")  # Copy-on-write, since torch wants writable arrays.
        values = {key: field.contents() for key, field in reader.fields.items()}
    except (OSError, ValueError, KeyError, RecursionError) as error:
        raise UsageError(f"cannot read the GGUF file {path}: {error}") from None
    metadata = Options(values, path.name)
    if metadata.take_any("split.count", 1) not in (0, 1):
        raise metadata.unsupported("split.count", "join its parts with llama-gguf-split --merge")
    return metadata, {tensor.name: tensor for tensor in reader.tensors}
