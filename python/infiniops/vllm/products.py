"""Products in vLLM's graph, with the steps that `fusions` may give them.

A weight is a list: of a matrix, or of the five tensors of a packed one.
"""

from typing import Any

from torch import Tensor

from infini import ops
from infiniops.vllm.graphs import graph_operator


def _multiply(x: Tensor, weight: list[Tensor], bias: Tensor | None, **steps: Any) -> Any:
    if len(weight) > 1:
        order, codes, scales, zero_points, row_scales = weight
        return ops.quantized_linear(x, order, codes, scales, zero_points, row_scales, bias, **steps)
    if steps:
        return ops.fused_linear(x, weight[0], bias, **steps)
    return ops.linear(x, weight[0], bias)


@graph_operator()
def product(
    x: Tensor,
    weight: list[Tensor],
    bias: Tensor | None,
    gated: bool = False,
    norm_weight: Tensor | None = None,
    eps: float = 1e-6,
) -> Tensor:
    if norm_weight is None and not gated:
        return _multiply(x, weight, bias)
    return _multiply(x, weight, bias, gated=gated, norm_weight=norm_weight, eps=eps)


@graph_operator("residual")
def add_product(x: Tensor, weight: list[Tensor], bias: Tensor | None, residual: Tensor) -> None:
    _multiply(x, weight, bias, residual=residual, out=residual)
