"""Linear layers: where a checkpoint stores them, and the formats that hold their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from infini import ops
from infiniops.decoder.layers.norm import LoadedNorm
from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader


class Linear(Protocol):
    """A format. It alone knows its tensors and their dtypes."""

    def after_norm(self, x: Tensor, norm: LoadedNorm, gated: bool) -> Tensor:
        """With `gated`, SwiGLU joins the two halves of the product."""

    def into(self, out: Tensor, x: Tensor, residual: Tensor | None) -> None:
        """Writes a rank's term of a sum. The one that adds `residual` adds the bias too."""


@dataclass(frozen=True)
class Dense:
    """Weights in the dtype of the activations."""

    weight: Tensor
    bias: Tensor | None

    @staticmethod
    def load(
        weights: WeightLoader, outputs: Sequence[tuple[str, Cut]], inputs: Cut, has_bias: bool
    ) -> "Dense":
        def stack(kind: str, *columns: Cut) -> Tensor:
            rows = [(f"{module}.{kind}", cut) for module, cut in outputs]
            return weights.stack(weights.activation_dtype, rows, *columns)

        bias = stack("bias") if has_bias else None
        return Dense(stack("weight", inputs), bias)

    def after_norm(self, x: Tensor, norm: LoadedNorm, gated: bool) -> Tensor:
        return ops.fused_linear(x, self.weight, self.bias, norm.weight, None, norm.eps, gated)

    def into(self, out: Tensor, x: Tensor, residual: Tensor | None) -> None:
        bias = None if residual is None else self.bias
        ops.fused_linear(x, self.weight, bias, residual=residual, out=out)


@dataclass(frozen=True)
class Projection:
    """One product for outputs with the same input. Each has a module, or one holds them all."""

    modules: tuple[str, ...]
    has_bias: bool = False

    def load(self, weights: WeightLoader, inputs: Cut, *outputs: Cut) -> Linear:
        if len(self.modules) == len(outputs):
            rows = list(zip(self.modules, outputs, strict=True))
        else:
            (module,) = self.modules
            rows = [(module, cut) for cut in _end_to_end(outputs)]
        return Dense.load(weights, rows, inputs, self.has_bias)


def _end_to_end(cuts: Sequence[Cut]) -> list[Cut]:
    """The same parts, of one dimension that joins theirs."""
    size = sum(each.size for each in cuts)
    if all(len(each.part) == each.size for each in cuts):
        return [Cut.whole(size)]
    joined, first = [], 0
    for each in cuts:
        joined.append(Cut(size, range(first + each.part.start, first + each.part.stop)))
        first += each.size
    return joined
