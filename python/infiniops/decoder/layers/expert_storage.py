"""Where a checkpoint stores a layer's experts, and stacking them as `fused_moe` takes them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from infini import ops
from infiniops.decoder.layers.formats import Dense, Linear, Quantized
from infiniops.decoder.layers.linear import Projection, as_target, pack
from infiniops.decoder.memory import Tensor
from infiniops.decoder.stored_layers import read_mxfp4_expert
from infiniops.decoder.weights import Cut, WeightLoader
from infiniops.errors import UsageError

# One tensor, or the five of packed weights.
Stack: TypeAlias = Tensor


@dataclass(frozen=True)
class Stacked:
    """Two tensors, with the experts along their first dimension."""

    router: str
    gate_up: str
    down: str
    is_transposed: bool = False  # Whether their last dimension is the outputs.

    def load(self, weights: WeightLoader, own: Cut, size: int) -> tuple[Stack, Stack]:
        def load(name: str, *shape: int) -> Stack:
            if self.is_transposed:
                stored = weights.read(name, own, *map(Cut.whole, shape[::-1])).swapaxes(1, 2)
            else:
                stored = weights.read(name, own, *map(Cut.whole, shape))
            whole = weights.memory.empty(stored.shape, weights.activation_dtype)
            ops.cast(stored, whole)
            if weights.target is None:
                return whole
            return _stack(weights, own, (as_target(weights, Dense(each, None)) for each in whole))

        hidden = weights.hidden_size
        return load(self.gate_up, 2 * size, hidden), load(self.down, hidden, size)


@dataclass(frozen=True)
class Mxfp4Blocks:
    """Each stack is two tensors, of codes and of scales, whose names begin with its own."""

    router: str
    gate_up: str
    down: str

    def load(self, weights: WeightLoader, own: Cut, size: int) -> tuple[Stack, Stack]:
        def load(name: str, *shape: int) -> Iterator[Linear]:
            assert weights.files
            for index in own.part:
                expert = Cut(own.size, range(index, index + 1))
                layer = read_mxfp4_expert(weights.files, weights.prefix + name, expert, *shape)
                yield Quantized(pack(weights, layer, [name]), None, weights.int8_input)

        hidden = weights.hidden_size
        gate_up, down = load(self.gate_up, 2 * size, hidden), load(self.down, hidden, size)
        return _stack(weights, own, gate_up), _stack(weights, own, down)


@dataclass(frozen=True)
class Separate:
    """Three modules for each expert, under its number in `parent`."""

    router: str
    parent: str
    gate_up: tuple[str, str]
    down: str

    def load(self, weights: WeightLoader, own: Cut, size: int) -> tuple[Stack, Stack]:
        def load(modules: tuple[str, ...], *cuts: Cut) -> Iterator[Linear]:
            for expert in own.part:
                yield Projection(modules).load(weights.within(f"{self.parent}.{expert}"), *cuts)

        others = [each for each in range(own.size) if each not in own.part]
        if weights.files and others:
            weights.files.leave_to_others(weights.prefix + self.parent, others)
        hidden, inner = Cut.whole(weights.hidden_size), Cut.whole(size)
        gate_up = _stack(weights, own, load(self.gate_up, hidden, inner, inner))
        down = _stack(weights, own, load((self.down,), inner, hidden))
        if isinstance(gate_up, list) != isinstance(down, list):
            raise _mixed_formats(weights)
        return gate_up, down


def _mixed_formats(weights: WeightLoader) -> UsageError:
    layer = weights.prefix.removesuffix(".")
    return UsageError(f"the checkpoint's experts in {layer} must all be quantized in one way")


def _stack(weights: WeightLoader, own: Cut, experts: Iterable[Linear]) -> Stack:
    """Each is copied as it comes, so that no second set of them is ever held."""
    stacks: list[Tensor] = []
    for index, expert in enumerate(experts):
        if not isinstance(expert, Dense | Quantized):
            raise _mixed_formats(weights)
        parts = [expert.weight] if isinstance(expert, Dense) else expert.packed
        stacks = stacks or [
            weights.memory.empty([len(own.part), *shape], dtype) for shape, dtype in _kinds(parts)
        ]
        if _kinds(parts) != _kinds([each[index] for each in stacks]):
            raise _mixed_formats(weights)
        for stack, part in zip(stacks, parts, strict=True):
            stack[index] = part
    return stacks if len(stacks) > 1 else stacks[0]


def _kinds(tensors: Sequence[Tensor]) -> list[tuple[Sequence[int], str]]:
    return [(each.shape, str(each.dtype).removeprefix("torch.")) for each in tensors]
