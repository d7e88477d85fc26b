"""W4A16 and W8A16 products: GPTQ, AWQ and compressed-tensors."""

from typing import Any

import torch
from torch import Tensor
from vllm.model_executor.kernels import linear
from vllm.model_executor.parameter import permute_param_layout_
from vllm.platforms import current_platform
from vllm.scalar_type import scalar_types

from infini import ops
from infiniops.vllm.products import product

_SYMMETRIC = (scalar_types.uint4b8, scalar_types.uint8b128)
_WITH_ZERO_POINTS = (scalar_types.uint4, scalar_types.uint8)


def _by_output(parameter: Tensor) -> Tensor:
    """With a row for each output, as compressed-tensors stores it."""
    permute_param_layout_(parameter, input_dim=1, output_dim=0)
    return parameter.data


class InfiniOpsPackedKernel(linear.MPLinearKernel):
    @classmethod
    def get_min_capability(cls) -> int:
        return 80

    @classmethod
    def can_implement(cls, c: Any) -> tuple[bool, str | None]:
        if c.weight_type not in (_WITH_ZERO_POINTS if c.zero_points else _SYMMETRIC):
            return False, f"weights of {c.weight_type}"
        if c.act_type not in (torch.float16, torch.bfloat16, torch.float32):
            return False, f"activations of {c.act_type}"
        if c.group_size > 0 and c.partition_weight_shape[0] % c.group_size:
            return False, "a shard that ends inside a group"
        return True, None

    def process_weights_after_loading(self, layer: torch.nn.Module) -> None:
        c = self.config
        channels = c.partition_weight_shape[0]
        is_reordered = getattr(c, "has_g_idx", False)  # vLLM 0.36 has no activation order.
        packed = ops.pack_compressed(
            _by_output(getattr(layer, self.w_q_name)),
            _by_output(getattr(layer, self.w_s_name)),
            _by_output(getattr(layer, self.w_zp_name)) if c.zero_points else None,
            getattr(layer, self.w_gidx_name) if is_reordered else None,
            bits=c.weight_type.size_bits,
            in_features=channels,
            whole_groups=not is_reordered or channels == c.full_weight_shape[0],
        )
        # The stored tensors are freed as these take their names.
        zero_points = self.w_zp_name or "zero_points"
        self._names = ("order", self.w_q_name, self.w_s_name, zero_points, "row_scales")
        for name, tensor in zip(self._names, packed, strict=True):
            setattr(layer, name, torch.nn.Parameter(tensor, requires_grad=False))

    def apply_weights(
        self, layer: torch.nn.Module, x: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        return product(x, [getattr(layer, name) for name in self._names], bias)


def install() -> None:
    # `register_linear_kernel` appends, and vLLM takes the first kernel that fits.
    linear._POSSIBLE_KERNELS[current_platform._enum].insert(0, InfiniOpsPackedKernel)
