"""Reading a rank's part of each weight, onto its device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from infini import ops
from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.quantization import Activations, Quantization, Target
from infiniops.decoder.rope import Rope
from infiniops.decoder.rope_tables import RopeTable
from infiniops.decoder.shards import Shard
from infiniops.decoder.tensor_files import Weights

# `source(name, shape)` gives the tensor that transformers calls `name`, on the device and in the
# dtype that it is stored in. For a part it is also given a tuple of slices, and gives only that.
Source = Callable[..., Tensor]


class Cut(NamedTuple):
    """A dimension of a stored tensor, and the part of it that is wanted."""

    size: int
    part: range

    @staticmethod
    def whole(size: int) -> "Cut":
        return Cut(size, range(size))

    def times(self, unit: int) -> "Cut":
        """With `unit` elements in place of each."""
        return Cut(self.size * unit, range(self.part.start * unit, self.part.stop * unit))


def end_to_end(cuts: Sequence[Cut]) -> list[Cut]:
    """The same parts, of one dimension that joins theirs."""
    size = sum(each.size for each in cuts)
    if all(len(each.part) == each.size for each in cuts):
        return [Cut.whole(size)]
    joined, first = [], 0
    for each in cuts:
        joined.append(Cut(size, range(first + each.part.start, first + each.part.stop)))
        first += each.size
    return joined


@dataclass(frozen=True)
class WeightLoader:
    source: Source
    memory: Memory
    shard: Shard
    hidden_size: int
    # Each layer chooses the dtypes of its own weights.
    activation_dtype: str
    prefix: str = ""
    rope_tables: dict[tuple[Rope, int], RopeTable] = field(default_factory=dict)
    # Those behind `source`, if it has any. With `quantization`, their tensors are packed as stored.
    files: Weights | None = None
    quantization: Quantization | None = None
    target: Target | None = None
    # Whether quantized products may round their inputs.
    int8_input: bool = False
    # How the inputs of 8-bit weights are quantized, if they are.
    activations: Activations | None = None
    # The modules in which that has been possible.
    with_quantized_inputs: set[str] = field(default_factory=set)

    def within(self, module: str) -> "WeightLoader":
        return replace(self, prefix=f"{self.prefix}{module}.")

    def weight_only(self) -> "WeightLoader":
        """For what takes only plain or packed weights."""
        return replace(self, activations=None)

    def may_have(self, name: str) -> bool:
        return self.files is None or self.prefix + name in self.files

    def share_of(self, size: int) -> Cut:
        """Of quantized weights, in whole groups if there are enough, or else whole words."""
        units = [128, 64, 32, 16, 8] if self.quantization or self.target else []
        if self.quantization and self.quantization.method == "gguf":
            units.insert(0, 256)
        unit = next((x for x in units if size % x == 0 and size // x >= self.shard.count), 1)
        return Cut(size // unit, self.shard.part_of(size // unit)).times(unit)

    def read(self, name: str, *cuts: Cut) -> Tensor:
        """In the dtype that it is stored in."""
        shape = [each.size for each in cuts]
        part = tuple(slice(each.part.start, each.part.stop) for each in cuts)
        is_cut = self.shard.count > 1 or any(len(each.part) < each.size for each in cuts)
        return self.source(self.prefix + name, shape, *([part] if is_cut else []))

    def stack(self, dtype: str, rows: Sequence[tuple[str, Cut]], *columns: Cut) -> Tensor:
        """The rows of the named tensors, end to end."""
        # Read first: the source checks the config's sizes, which may be too large to allocate.
        pieces = [self.read(name, own, *columns) for name, own in rows]
        sizes = sum(len(own.part) for _, own in rows), *(len(each.part) for each in columns)
        stacked = self.memory.empty(sizes, dtype)
        first = 0
        for piece, (_, own) in zip(pieces, rows, strict=True):
            ops.cast(piece, stacked[first : first + len(own.part)])
            first += len(own.part)
        return stacked

    def rope_table(self, rope: Rope, head_size: int) -> RopeTable:
        """Layers with the same rope share one."""
        key = rope, head_size
        return self.rope_tables.setdefault(key, RopeTable(*key, self.memory))
