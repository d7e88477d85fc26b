"""Gates and activations."""

from torch import Tensor
from vllm.model_executor.layers.activation import GeluAndMul, QuickGELU, SiluAndMul, SwigluOAIAndMul

from infini import ops
from infiniops.vllm.graphs import graph_operator
from infiniops.vllm.layers import replace_forward


@graph_operator()
def silu_and_mul(x: Tensor) -> Tensor:
    return ops.silu_and_mul(x)


@graph_operator()
def _gelu_and_mul(x: Tensor, approximate: str) -> Tensor:
    return ops.gelu_and_mul(x, approximate)


@graph_operator()
def _swigluoai_and_mul(x: Tensor, alpha: float, limit: float) -> Tensor:
    return ops.swigluoai_and_mul(x, alpha, limit, interleaved=True)


@graph_operator()
def _quick_gelu(x: Tensor) -> Tensor:
    return ops.quick_gelu(x)


def install() -> None:
    replace_forward(SiluAndMul, lambda self, x: silu_and_mul(x))
    replace_forward(GeluAndMul, lambda self, x: _gelu_and_mul(x, self.approximate))
    replace_forward(SwigluOAIAndMul, lambda self, x: _swigluoai_and_mul(x, self.alpha, self.limit))
    replace_forward(QuickGELU, lambda self, x: _quick_gelu(x))
