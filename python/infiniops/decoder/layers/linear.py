"""Linear layers: where a checkpoint stores them, and which format holds their weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infini import ops
from infiniops.decoder.layers.formats import Dense, Linear, Quantized, SideBySide, Table, load_bias
from infiniops.decoder.layers.scaled import Scaled
from infiniops.decoder.memory import Tensor
from infiniops.decoder.stored_layers import StoredLayer, read_layer
from infiniops.decoder.weights import Cut, WeightLoader, end_to_end
from infiniops.errors import UsageError

# Modules, and the wanted outputs of each.
_Rows = Sequence[tuple[str, Cut]]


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
            rows = [(module, cut) for cut in end_to_end(outputs)]
        stored = [self._stored(weights, *row, inputs) for row in rows]
        layers = [each for each in stored if each]
        if not layers:
            return self._plain(weights, rows, inputs)
        if len(layers) == len(rows) and all(map(StoredLayer.can_join, layers, layers[1:])):
            return self._quantized(weights, rows, StoredLayer.joined(layers))
        return SideBySide(
            [
                self._quantized(weights, [row], layer)
                if layer
                else self._plain(weights, [row], inputs)
                for row, layer in zip(rows, stored, strict=True)
            ]
        )

    def load_table(self, weights: WeightLoader, inputs: Cut, outputs: Cut) -> Table:
        """Of one module, as it is stored."""
        rows = [(self.modules[0], outputs)]
        layer = self._stored(weights.weight_only(), *rows[0], inputs)
        if layer is None:
            return Dense.load(weights, rows, inputs, self.has_bias)
        return self._packed(weights, rows, layer)

    def _stored(
        self, weights: WeightLoader, module: str, outputs: Cut, inputs: Cut
    ) -> StoredLayer | None:
        files, quantization = weights.files, weights.quantization
        if files is None or quantization is None:
            return None
        name = weights.prefix + module
        if not self.has_bias:
            files.ignore_zeros(f"{name}.bias")  # AutoGPTQ stored one for every module.
        return read_layer(files, quantization, weights.activations, name, outputs, inputs)

    def _plain(self, weights: WeightLoader, rows: _Rows, inputs: Cut) -> Linear:
        return as_target(weights, Dense.load(weights, rows, inputs, self.has_bias))

    def _quantized(self, weights: WeightLoader, rows: _Rows, layer: StoredLayer) -> Linear:
        if layer.activations is None:
            return self._packed(weights, rows, layer)
        bias = load_bias(weights, rows) if self.has_bias else None
        return Scaled.load(weights, layer, bias, layer.activations)

    def _packed(self, weights: WeightLoader, rows: _Rows, layer: StoredLayer) -> Quantized:
        packed = pack(weights, layer, [module for module, _ in rows])
        bias = load_bias(weights, rows) if self.has_bias else None
        return Quantized.of(weights, packed, bias)


def pack(weights: WeightLoader, layer: StoredLayer, modules: Sequence[str]) -> Sequence[Tensor]:
    tensors: dict[str, Tensor] = {
        name: weights.memory.upload(np.ascontiguousarray(each))
        for name, each in layer.tensors.items()
    }
    try:
        return list(getattr(ops, layer.operator)(**tensors, **layer.options))
    except (TypeError, ValueError) as error:
        names = " and ".join(dict.fromkeys(weights.prefix + module for module in modules))
        raise UsageError(f"the checkpoint's {names} cannot be packed: {error}") from None


def as_target(weights: WeightLoader, dense: Dense) -> Linear:
    """Rounded, if the model is quantized as it loads."""
    if weights.target is None or 0 in dense.weight.shape:  # A rank's share may be empty.
        return dense
    if weights.target == "fp8":
        codes, scales = ops.quantize(dense.weight)
        if weights.activations:
            return Scaled.of(weights, codes, scales, dense.bias, weights.activations)
        return Quantized.of(weights, ops.pack_compressed(codes, scales), dense.bias)
    # Where not even groups of 16 fit, a row is one group.
    group = math.gcd(128, dense.weight.shape[1])
    bits = 4 if weights.target == "int4" else 8
    packed = ops.quantize_weight(dense.weight, bits, group if group >= 16 else 0, bits == 8)
    return Quantized.of(weights, packed, dense.bias)
