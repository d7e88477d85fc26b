"""The formats that hold a linear layer's weights, and run its product."""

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


class Table(Linear, Protocol):
    def look_up(self, out: Tensor, tokens: Tensor) -> None:
        """Writes the weight's rows."""


def load_bias(weights: WeightLoader, outputs: Sequence[tuple[str, Cut]]) -> Tensor:
    rows = [(f"{module}.bias", cut) for module, cut in outputs]
    return weights.stack(weights.activation_dtype, rows)


@dataclass(frozen=True)
class Dense:
    """Weights in the dtype of the activations."""

    weight: Tensor
    bias: Tensor | None

    @staticmethod
    def load(
        weights: WeightLoader, outputs: Sequence[tuple[str, Cut]], inputs: Cut, has_bias: bool
    ) -> "Dense":
        bias = load_bias(weights, outputs) if has_bias else None
        rows = [(f"{module}.weight", cut) for module, cut in outputs]
        return Dense(weights.stack(weights.activation_dtype, rows, inputs), bias)

    def after_norm(self, x: Tensor, norm: LoadedNorm, gated: bool) -> Tensor:
        return ops.fused_linear(
            x, self.weight, self.bias, norm.stored_weight, None, norm.eps, gated, norm.offset
        )

    def into(self, out: Tensor, x: Tensor, residual: Tensor | None) -> None:
        bias = None if residual is None else self.bias
        ops.fused_linear(x, self.weight, bias, residual=residual, out=out)

    def look_up(self, out: Tensor, tokens: Tensor) -> None:
        ops.embedding(tokens, self.weight, out)


@dataclass(frozen=True)
class Quantized:
    packed: Sequence[Tensor]
    bias: Tensor | None
    int8_input: bool

    @staticmethod
    def of(weights: WeightLoader, packed: Sequence[Tensor], bias: Tensor | None) -> "Quantized":
        return Quantized([weights.memory.keep(each) for each in packed], bias, weights.int8_input)

    def after_norm(self, x: Tensor, norm: LoadedNorm, gated: bool) -> Tensor:
        order, codes, scales, zeros, row_scales = self.packed
        if norm.offset:  # The product's own norm has none.
            x = ops.rms_norm(x, norm.weight, norm.eps)
        return ops.quantized_linear(
            x,
            order,
            codes,
            scales,
            zeros,
            row_scales,
            self.bias,
            None if norm.offset else norm.weight,
            None,
            norm.eps,
            gated,
            self.int8_input,
        )

    def into(self, out: Tensor, x: Tensor, residual: Tensor | None) -> None:
        order, codes, scales, zeros, row_scales = self.packed
        bias = None if residual is None else self.bias
        ops.quantized_linear(
            x,
            order,
            codes,
            scales,
            zeros,
            row_scales,
            bias,
            residual=residual,
            int8_input=self.int8_input,
            out=out,
        )

    def look_up(self, out: Tensor, tokens: Tensor) -> None:
        order, codes, scales, zeros, row_scales = self.packed
        ops.quantized_embedding(tokens, order, codes, scales, zeros, row_scales, out)


@dataclass(frozen=True)
class SideBySide:
    """Modules with one input that a checkpoint has quantized in different ways."""

    parts: Sequence[Linear]

    def after_norm(self, x: Tensor, norm: LoadedNorm, gated: bool) -> Tensor:
        product = ops.cat([each.after_norm(x, norm, False) for each in self.parts], -1)
        return ops.silu_and_mul(product) if gated else product

    def into(self, out: Tensor, x: Tensor, residual: Tensor | None) -> None:
        raise NotImplementedError("a product that adds a residual has one module")
