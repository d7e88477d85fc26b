"""W8A8 products in float8. vLLM quantizes the activations, which it may fuse with a norm."""

from typing import Any

import torch
from torch import Tensor
from vllm.model_executor.kernels import linear
from vllm.platforms import current_platform

from infini import ops
from infiniops.vllm.graphs import graph_operator
from infiniops.vllm.plugin import RELEASE

if RELEASE == "0.24":
    from vllm.model_executor.kernels.linear import Fp8BlockScaledMMLinearKernel as BlockKernel
    from vllm.model_executor.kernels.linear import FP8ScaledMMLinearKernel as Kernel
else:
    from vllm.model_executor.kernels.linear.fp8.base import Fp8LinearKernel as Kernel
    from vllm.model_executor.kernels.linear.fp8.block_base import (
        Fp8BlockLinearKernel as BlockKernel,
    )


@graph_operator()
def _scaled_mm(
    a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor, bias: Tensor | None, dtype: torch.dtype
) -> Tensor:
    return ops.cutlass_scaled_mm(a, b, scale_a, scale_b, bias, dtype)


def _is_supported(compute_capability: int | None = None) -> tuple[bool, str | None]:
    if current_platform.is_cpu() or current_platform.has_device_capability(89):
        return True, None
    return False, "needs a GPU with float8"


class InfiniOpsFp8Kernel(Kernel):
    is_supported = staticmethod(_is_supported)

    @classmethod
    def can_implement(cls, c: Any) -> tuple[bool, str | None]:
        if c.weight_quant_key.scale.group_shape.is_per_group():
            return False, "takes scales by tensor or channel"
        return True, None

    def apply_scaled_mm(
        self,
        *,
        A: Tensor,
        B: Tensor,
        out_dtype: torch.dtype,
        As: Tensor,
        Bs: Tensor,
        bias: Tensor | None,
        output_shape: list[int],
    ) -> Tensor:
        return _scaled_mm(A, B, As, Bs, bias, out_dtype).view(output_shape)


class InfiniOpsFp8BlockKernel(BlockKernel):
    is_supported = staticmethod(_is_supported)

    @classmethod
    def can_implement(cls, config: Any) -> tuple[bool, str | None]:
        tokens, weights = config.activation_quant_key.scale, config.weight_quant_key.scale
        if tokens.static or (tokens.group_shape, weights.group_shape) != ((1, 128), (128, 128)):
            return False, "takes dynamic blocks of 1x128, and weights' of 128x128"
        return True, None

    def apply_block_scaled_mm(self, A: Tensor, B: Tensor, As: Tensor, Bs: Tensor) -> Tensor:
        # A checkpoint's scales may be e8m0.
        return _scaled_mm(A, B.T, As, Bs.T.float(), None, self.config.out_dtype)


def install() -> None:
    # `register_linear_kernel` appends, and vLLM takes the first kernel that fits.
    platform = current_platform._enum
    linear._POSSIBLE_FP8_KERNELS[platform].insert(0, InfiniOpsFp8Kernel)
    linear._POSSIBLE_FP8_BLOCK_KERNELS[platform].insert(0, InfiniOpsFp8BlockKernel)
