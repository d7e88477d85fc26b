"""The SiLU gate."""

from torch import Tensor
from vllm.model_executor.custom_op import CustomOp
from vllm.model_executor.layers.activation import SiluAndMul

from infini import ops
from infiniops.vllm.graphs import saveable


@saveable()
def _silu_and_mul(x: Tensor) -> Tensor:
    return ops.silu_and_mul(x)


class InfiniOpsSiluAndMul(SiluAndMul):
    # Not `forward_cuda`, which vLLM passes over when Inductor compiles the model.
    def forward(self, x: Tensor) -> Tensor:
        return _silu_and_mul(x)


def install() -> None:
    CustomOp.register_oot(InfiniOpsSiluAndMul, name="SiluAndMul")
