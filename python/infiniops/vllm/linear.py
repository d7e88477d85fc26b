"""Products with unquantized weights, the head's included. vLLM has no registry for them."""

from typing import Any

from torch import Tensor
from vllm.model_executor.layers.linear import UnquantizedLinearMethod
from vllm.model_executor.layers.vocab_parallel_embedding import UnquantizedEmbeddingMethod

from infini import ops
from infiniops.vllm.graphs import graph_operator


@graph_operator
def linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    norm_weight: Tensor | None = None,
    residual: Tensor | None = None,
    eps: float = 1e-6,
    gated: bool = False,
) -> Tensor:
    if norm_weight is None and residual is None and not gated:
        return ops.linear(x, weight, bias)
    return ops.fused_linear(x, weight, bias, norm_weight, residual, eps, gated)


def _apply(self: Any, layer: Any, x: Tensor, bias: Tensor | None = None) -> Tensor:
    return linear(x, layer.weight, bias)


def _replace_product(method: Any) -> None:
    repack = method.process_weights_after_loading

    def keep_matrices(self: Any, layer: Any) -> None:
        """On the CPU, vLLM would hand them to oneDNN. It keeps convolutions in such layers too."""
        if layer.weight.ndim != 2:
            repack(self, layer)

    method.process_weights_after_loading = keep_matrices
    method.apply = _apply


def install() -> None:
    _replace_product(UnquantizedLinearMethod)
    _replace_product(UnquantizedEmbeddingMethod)
