"""RMS norms, as a provider of vLLM's IR operators, and the norms that are layers of their own."""

from typing import Any

from torch import Tensor
from vllm import ir
from vllm.model_executor.layers import layernorm
from vllm.platforms import current_platform

from infini import ops
from infiniops.vllm.graphs import graph_operator
from infiniops.vllm.layers import replace_forward
from infiniops.vllm.plugin import RELEASE

PROVIDER = "infiniops"


def _can_add(x: Tensor, residual: Tensor, weight: Tensor | None) -> bool:
    is_alike = x.dtype == residual.dtype and x.shape == residual.shape
    return is_alike and weight is not None and weight.dtype == x.dtype


# vLLM requires its own names for the parameters of these four.
def _serves(
    x: Tensor, weight: Tensor | None, epsilon: float, variance_size: int | None = None
) -> bool:
    return variance_size is None and weight is not None and weight.shape == x.shape[-1:]


def _rms_norm(
    x: Tensor, weight: Tensor | None, epsilon: float, variance_size: int | None = None
) -> Tensor:
    assert weight is not None
    return ops.rms_norm(x, weight, epsilon)


def _serves_with_residual(
    x: Tensor,
    x_residual: Tensor,
    weight: Tensor | None,
    epsilon: float,
    variance_size: int | None = None,
) -> bool:
    return _can_add(x, x_residual, weight) and _serves(x, weight, epsilon, variance_size)


def _fused_add_rms_norm(
    x: Tensor,
    x_residual: Tensor,
    weight: Tensor | None,
    epsilon: float,
    variance_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    ops.fused_add_rms_norm(x, x_residual, weight, epsilon)
    return x, x_residual


@graph_operator()
def _gemma_norm(x: Tensor, weight: Tensor, eps: float) -> Tensor:
    return ops.rms_norm(x, weight, eps, weight_offset=1)


@graph_operator()
def _add_and_gemma_norm(
    x: Tensor, residual: Tensor, weight: Tensor, eps: float
) -> tuple[Tensor, Tensor]:
    x, residual = x.clone(), residual.clone()  # Inductor drops the copies that it can.
    ops.fused_add_rms_norm(x, residual, weight, eps, weight_offset=1)
    return x, residual


def _forward_of_gemma(self: Any, x: Tensor, residual: Tensor | None = None) -> Any:
    if residual is None:
        return _gemma_norm(x, self.weight, self.variance_epsilon)
    if not _can_add(x, residual, self.weight):
        return self._forward_method(x, residual)
    return _add_and_gemma_norm(x, residual, self.weight, self.variance_epsilon)


@graph_operator()
def _gated_rms_norm(x: Tensor, gate: Tensor, weight: Tensor, eps: float) -> Tensor:
    return ops.gated_rms_norm(x, gate, weight, eps)


def _forward_gated(self: Any, x: Tensor, z: Tensor | None = None) -> Tensor:
    is_served = self.norm_before_gate and self.group_size is None and self.activation != "sigmoid"
    if z is None or z.dtype != x.dtype or not is_served:
        return self._forward_method(x, z)
    return _gated_rms_norm(x, z, self.weight, self.eps)


@graph_operator()
def _layer_norm(x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    return ops.layer_norm(x, weight, bias, eps)


def install() -> None:
    replace_forward(layernorm.GemmaRMSNorm, _forward_of_gemma)
    replace_forward(layernorm.RMSNormGated, _forward_gated)
    if RELEASE != "0.24":  # There it cannot be replaced.
        replace_forward(
            layernorm.LayerNorm, lambda self, x: _layer_norm(x, self.weight, self.bias, self.eps)
        )
    ir.ops.rms_norm.register_impl(PROVIDER, supports_args=_serves)(_rms_norm)
    ir.ops.fused_add_rms_norm.register_impl(
        PROVIDER, supports_args=_serves_with_residual, inplace=True
    )(_fused_add_rms_norm)

    # The user's `--ir-op-priority` comes before these defaults.
    platform = type(current_platform)
    their_priorities = platform.get_default_ir_op_priority

    def priorities(vllm_config: Any) -> Any:
        theirs = their_priorities(vllm_config)
        theirs.rms_norm = [PROVIDER, *theirs.rms_norm]
        theirs.fused_add_rms_norm = [PROVIDER, *theirs.fused_add_rms_norm]
        return theirs

    platform.get_default_ir_op_priority = staticmethod(priorities)
