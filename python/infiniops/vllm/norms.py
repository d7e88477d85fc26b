"""RMS norms, as a provider of vLLM's IR operators."""

from typing import Any

from torch import Tensor
from vllm import ir
from vllm.platforms import current_platform

from infini import ops

_PROVIDER = "infiniops"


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
    is_alike = x.dtype == x_residual.dtype and x.shape == x_residual.shape
    return is_alike and _serves(x, weight, epsilon, variance_size)


def _fused_add_rms_norm(
    x: Tensor,
    x_residual: Tensor,
    weight: Tensor | None,
    epsilon: float,
    variance_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    ops.fused_add_rms_norm(x, x_residual, weight, epsilon)
    return x, x_residual


def install() -> None:
    ir.ops.rms_norm.register_impl(_PROVIDER, supports_args=_serves)(_rms_norm)
    ir.ops.fused_add_rms_norm.register_impl(
        _PROVIDER, supports_args=_serves_with_residual, inplace=True
    )(_fused_add_rms_norm)

    # The user's `--ir-op-priority` comes before these defaults.
    platform = type(current_platform)
    their_priorities = platform.get_default_ir_op_priority

    def priorities(vllm_config: Any) -> Any:
        theirs = their_priorities(vllm_config)
        theirs.rms_norm = [_PROVIDER, *theirs.rms_norm]
        theirs.fused_add_rms_norm = [_PROVIDER, *theirs.fused_add_rms_norm]
        return theirs

    platform.get_default_ir_op_priority = staticmethod(priorities)
