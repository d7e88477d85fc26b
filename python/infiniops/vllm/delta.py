"""The gated delta rule's prefill."""

from typing import Any

from torch import Tensor
from vllm.model_executor.custom_op import CustomOp
from vllm.platforms import current_platform

from infini import ops
from infiniops.vllm.layers import replace_forward


def _has_fast_kernel(k: Tensor, v: Tensor) -> bool:
    if not current_platform.is_cuda():
        return True
    fits = k.itemsize == 2 and k.shape[-1] in (64, 128) and v.shape[-1] % 64 == 0
    return fits and current_platform.is_device_capability(90)


def _prefill(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    initial_state: Tensor,
    output_final_state: bool,
    cu_seqlens: Tensor | None = None,
    use_qk_l2norm_in_kernel: bool = True,
    core_attn_out: Tensor | None = None,
    **_plans_of_other_kernels: Any,
) -> tuple[Tensor, Tensor | None]:
    out, state = ops.chunk_gated_delta_rule(
        q, k, v, g, beta, initial_state, cu_seqlens, use_qk_l2norm=use_qk_l2norm_in_kernel
    )
    if core_attn_out is not None:
        core_attn_out.view(-1)[: out.numel()] = out.view(-1)
    return out, state if output_final_state else None


def _forward(self: Any, *, k: Tensor, v: Tensor, **others: Any) -> Any:
    forward = _prefill if _has_fast_kernel(k, v) else self._forward_method
    return forward(k=k, v=v, **others)


def _replace_if_delta_rule(kind: Any) -> None:
    if kind.__name__ == "ChunkGatedDeltaRule":
        replace_forward(kind, _forward)


def install() -> None:
    # Not by an import, which would start CUDA in a process that vLLM has yet to fork.
    CustomOp.__init_subclass__ = classmethod(_replace_if_delta_rule)
    for kind in CustomOp.__subclasses__():
        _replace_if_delta_rule(kind)
