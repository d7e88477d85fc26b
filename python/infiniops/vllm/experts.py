"""Layers of experts with unquantized weights."""

from typing import Any

from torch import Tensor
from vllm import _custom_ops
from vllm.model_executor.layers.fused_moe import UnquantizedFusedMoEMethod
from vllm.model_executor.layers.fused_moe.routed_experts import RoutedExperts

from infini import ops
from infiniops.vllm.plugin import RELEASE


class InfiniOpsExperts(UnquantizedFusedMoEMethod):
    is_monolithic = False  # vLLM routes the tokens, and runs any shared expert.

    def process_weights_after_loading(self, layer: Any) -> None:
        """They are loaded as `fused_moe` reads them."""

    def maybe_make_prepare_finalize(self, routing_tables: Any = None) -> None:
        """Every rank has every token, so there is no all-to-all."""

    def apply(
        self, layer: Any, x: Tensor, topk_weights: Tensor, topk_ids: Tensor, *_: Any, **__: Any
    ) -> Tensor:
        activation = layer.activation.value
        return ops.fused_moe(
            x,
            layer.w13_weight,
            layer.w2_weight,
            topk_weights,
            topk_ids,
            gate_up_bias=layer.w13_bias if self.moe.has_bias else None,
            down_bias=layer.w2_bias if self.moe.has_bias else None,
            expert_map=layer.expert_map,
            activation=activation,
            interleaved=activation == "swigluoai",
            weight_on_input=layer.apply_router_weight_on_input,
        )


def _serves(moe: Any) -> bool:
    parallel = moe.moe_parallel_config
    return (
        moe.activation.value in ("silu", "gelu", "gelu_tanh", "swigluoai")
        and (moe.swiglu_limit, moe.swiglu_alpha, moe.swiglu_beta) == (None, None, None)
        and moe.moe_backend == "auto"
        and parallel.dp_size == 1
        and not (parallel.use_all2all_kernels or parallel.enable_eplb or moe.is_lora_enabled)
    )


def _topk_softmax(
    weights: Tensor,
    ids: Tensor,
    sources: Tensor,
    logits: Tensor,
    renormalize: bool,
    bias: Any = None,
) -> None:
    ops.topk_softmax(logits, bias, None, renormalize, weights, ids, sources)


def _topk_sigmoid(
    weights: Tensor,
    ids: Tensor,
    sources: Tensor,
    logits: Tensor,
    renormalize: bool,
    bias: Any = None,
) -> None:
    ops.topk_sigmoid(logits, bias, None, renormalize, 1.0, weights, ids, sources)


def install() -> None:
    # Registering over the method's class would leave none for the layers that ours refuses.
    choose_theirs = RoutedExperts._get_quant_method

    def choose(layer: Any, prefix: str, quant_config: Any, moe_config: Any) -> Any:
        theirs = choose_theirs(layer, prefix, quant_config, moe_config)
        is_served = type(theirs) is UnquantizedFusedMoEMethod and _serves(moe_config)
        return InfiniOpsExperts(moe_config) if is_served else theirs

    RoutedExperts._get_quant_method = choose
    if RELEASE == "0.24":
        _custom_ops.topk_softmax, _custom_ops.topk_sigmoid = _topk_softmax, _topk_sigmoid
