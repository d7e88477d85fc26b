"""The format for W8A8: e4m3 or int8 weights, times inputs that are quantized to the same."""

from dataclasses import dataclass

import numpy as np

from infini import ops
from infiniops.decoder.layers.norm import LoadedNorm
from infiniops.decoder.memory import Tensor
from infiniops.decoder.quantization import SCALE_BLOCK, Activations
from infiniops.decoder.stored_layers import Array, StoredLayer
from infiniops.decoder.weights import WeightLoader

# `quantize`'s static scale, dtype, group size, `per_tensor` and `ue8m0`.
_Scheme = tuple[Tensor | None, Tensor, int, bool, bool]


@dataclass(frozen=True)
class Scaled:
    # As `cutlass_scaled_mm` takes them, with the outputs last.
    codes: Tensor
    scales: Tensor
    bias: Tensor | None
    scheme: _Scheme

    @staticmethod
    def of(
        weights: WeightLoader,
        codes: Tensor,
        scales: Tensor,
        bias: Tensor | None,
        activations: Activations,
    ) -> "Scaled":
        weights.with_quantized_inputs.add(weights.prefix)
        static = None
        if activations.scale is not None:
            static = weights.memory.upload(np.array([activations.scale], np.float32))
        options = activations.group_size, activations.per_tensor, activations.ue8m0
        return Scaled(weights.memory.keep(codes).T, scales.T, bias, (static, codes.dtype, *options))

    @staticmethod
    def load(
        weights: WeightLoader, layer: StoredLayer, bias: Tensor | None, activations: Activations
    ) -> "Scaled":
        codes, scales = layer.tensors["weight"], layer.tensors["weight_scale"].astype(np.float32)
        if activations.group_size:
            scales = _by_block(scales, codes.shape[1])
        codes, scales = (weights.memory.upload(np.ascontiguousarray(x)) for x in (codes, scales))
        return Scaled.of(weights, codes, scales, bias, activations)

    def after_norm(self, x: Tensor, norm: LoadedNorm, gated: bool) -> Tensor:
        codes, scales = ops.rms_norm_quantize(x, norm.weight, None, norm.eps, *self.scheme)
        product = ops.cutlass_scaled_mm(codes, self.codes, scales, self.scales, self.bias, x.dtype)
        return ops.silu_and_mul(product) if gated else product

    def into(self, out: Tensor, x: Tensor, residual: Tensor | None) -> None:
        codes, scales = ops.quantize(x, *self.scheme)
        self._multiply(out, codes, scales, residual)

    def after_gate_into(self, out: Tensor, gate_up: Tensor, residual: Tensor | None) -> None:
        codes, scales = ops.silu_and_mul_quantize(gate_up, *self.scheme)
        self._multiply(out, codes, scales, residual)

    def _multiply(
        self, out: Tensor, codes: Tensor, scales: Tensor, residual: Tensor | None
    ) -> None:
        factors = codes, self.codes, scales, self.scales
        if residual is None:
            ops.cutlass_scaled_mm(*factors, None, out.dtype, out)
        elif self.bias is None:
            ops.cutlass_scaled_mm(*factors, residual, out.dtype, out)
        else:
            ops.add(ops.cutlass_scaled_mm(*factors, self.bias, out.dtype), residual, out)


def _by_block(scales: Array, channels: int) -> Array:
    """From those of each row's even groups. Joined or cut modules may not fill blocks of rows."""
    by_row = scales[:, np.arange(0, channels, SCALE_BLOCK) * scales.shape[1] // channels]
    blocks = by_row[::SCALE_BLOCK]
    return blocks if (blocks.repeat(SCALE_BLOCK, 0)[: len(by_row)] == by_row).all() else by_row
