"""Products with unquantized weights, the head's included. vLLM has no registry for them."""

from typing import Any

from torch import Tensor
from vllm.model_executor.layers.linear import UnquantizedLinearMethod
from vllm.model_executor.layers.vocab_parallel_embedding import UnquantizedEmbeddingMethod

from infiniops.vllm.products import product


def _apply(self: Any, layer: Any, x: Tensor, bias: Tensor | None = None) -> Tensor:
    return product(x, [layer.weight], bias)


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
