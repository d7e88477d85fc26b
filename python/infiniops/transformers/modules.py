"""Giving modules our forward passes. Classes, weights and state dicts stay as they are."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.modules import module as every_module
from transformers.activations import GELUTanh, SiLUActivation
from transformers.integrations import moe
from transformers.models.gpt_oss.modeling_gpt_oss import GptOssExperts

from infini import ops
from infiniops.transformers import attention, delta_net
from infiniops.transformers.limits import REFUSALS, can_serve
from infiniops.transformers.methods import Method, bind, home_of_wrapped, if_original

Model = TypeVar("Model", bound=torch.nn.Module)

_SILU = if_original(functional.silu, "torch.nn.functional.silu")
_SILU_FORWARDS = {
    each: if_original(each.forward, f"{each.__module__}.{each.__name__}.forward")
    for each in (SiLUActivation, torch.nn.SiLU)
}
_GELU = if_original(GELUTanh.forward, f"{GELUTanh.__module__}.GELUTanh.forward")
_APPLY_GATE = moe._default_apply_gate
_CLAMPED_GATE = if_original(
    GptOssExperts._apply_gate, f"{GptOssExperts.__module__}.GptOssExperts._apply_gate"
)
# Any other is a kernel that the user has asked for.
_EXPERTS_IN_TORCH = ("auto", "batched_mm", "eager", "grouped_mm")


def _norm(module: Any, hidden_states: Tensor) -> Any:
    weight = module.weight
    if can_serve(hidden_states, weight):
        try:
            return ops.rms_norm(hidden_states, weight, module.variance_epsilon)
        except REFUSALS:
            pass
    return type(module).forward(module, hidden_states)


def _offset_norm(module: Any, x: Tensor) -> Any:
    weight = module.weight
    if can_serve(x, weight):
        try:
            return ops.rms_norm(x, weight, module.eps, 1.0)
        except REFUSALS:
            pass
    return type(module).forward(module, x)


def _gelu_mlp(module: Any, x: Tensor) -> Any:
    activation = module.act_fn
    if type(activation).forward is not _GELU or _is_watched(activation):
        return type(module).forward(module, x)
    return module.down_proj(_gelu_gated(activation, module.gate_proj(x), module.up_proj(x)))


def _gelu_gated(activation: Any, gate: Tensor, up: Tensor) -> Any:
    if can_serve(gate, up):
        try:
            return ops.geglu(up, gate, "tanh")
        except REFUSALS:
            pass
    return activation(gate) * up


def _mlp(module: Any, x: Tensor) -> Any:
    if not _is_unwatched_silu(module.act_fn):
        return type(module).forward(module, x)
    return module.down_proj(_gated(module.act_fn, module.gate_proj(x), module.up_proj(x)))


def _gated(activation: Any, gate: Tensor, up: Tensor) -> Any:
    if can_serve(gate, up):
        try:
            return ops.swiglu(up, gate)
        except REFUSALS:
            pass
    return activation(gate) * up


def _fused_mlp(module: Any, hidden_states: Tensor) -> Any:
    if not _is_unwatched_silu(module.activation_fn):
        return type(module).forward(module, hidden_states)
    return module.down_proj(_fused_gated(module.activation_fn, module.gate_up_proj(hidden_states)))


def _fused_gated(activation: Any, gate_up: Tensor) -> Any:
    if can_serve(gate_up):
        try:
            return ops.silu_and_mul(gate_up)
        except REFUSALS:
            pass
    gate, up = gate_up.chunk(2, dim=-1)
    return up * activation(gate)


def _shared_mlp(module: Any, hidden_states: Tensor) -> Any:
    if not _is_unwatched_silu(module.activation):
        return type(module).forward(module, hidden_states)
    return module.output_linear(_fused_gated(module.activation, module.input_linear(hidden_states)))


def _can_serve_experts(module: Any, gate: Any, x: Tensor, shares: Tensor, *biases: Tensor) -> bool:
    return (
        can_serve(x, module.gate_up_proj, module.down_proj, *biases)
        and can_serve(shares)
        and module.config._experts_implementation in _EXPERTS_IN_TORCH
        and gate is not None
        and getattr(module._apply_gate, "__func__", None) is gate
    )


def _experts(module: Any, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Any:
    gate_up, down = module.gate_up_proj, module.down_proj
    is_plain = _can_serve_experts(module, _APPLY_GATE, hidden_states, top_k_weights)
    if is_plain and _is_unwatched_silu(module.act_fn):
        try:
            return ops.fused_moe(hidden_states, gate_up, down, top_k_weights, top_k_index)
        except REFUSALS:
            pass
    return type(module).forward(module, hidden_states, top_k_index, top_k_weights)


def _clamped_experts(
    module: Any, hidden_states: Tensor, router_indices: Tensor, routing_weights: Tensor
) -> Any:
    biases = module.gate_up_proj_bias, module.down_proj_bias
    if _can_serve_experts(module, _CLAMPED_GATE, hidden_states, routing_weights, *biases):
        try:
            return ops.fused_moe(
                hidden_states,
                module.gate_up_proj.mT,
                module.down_proj.mT,
                routing_weights,
                router_indices,
                *biases,
                activation="swigluoai",
                interleaved=True,
                alpha=module.alpha,
                limit=module.limit,
            )
        except REFUSALS:
            pass
    return type(module).forward(module, hidden_states, router_indices, routing_weights)


class Family(NamedTuple):
    """What differs among them."""

    stem: str  # How transformers begins the names of its classes.
    mlp: Callable[..., Any] | None
    experts: Callable[..., Any] = _experts
    attention_name: str = attention.NAME
    norm: Callable[..., Any] = _norm
    delta_net: Callable[..., Any] | None = None


# By `model_type`.
FAMILIES = {
    "deepseek_v3": Family("DeepseekV3", _mlp),
    "gemma2": Family(
        "Gemma2", _gelu_mlp, attention_name=attention.NAME_WITH_SOFTCAP, norm=_offset_norm
    ),
    "gemma3_text": Family("Gemma3", _gelu_mlp, norm=_offset_norm),
    "gpt_oss": Family("GptOss", None, _clamped_experts, attention.NAME_WITH_SINKS),
    "granitemoe": Family("GraniteMoe", _shared_mlp),
    "granitemoeshared": Family("GraniteMoeShared", _shared_mlp),
    "llama": Family("Llama", _mlp),
    "ministral": Family("Ministral", _mlp),
    "mistral": Family("Mistral", _mlp),
    "mixtral": Family("Mixtral", _mlp),
    "phi3": Family("Phi3", _fused_mlp),
    "qwen2": Family("Qwen2", _mlp),
    "qwen3": Family("Qwen3", _mlp),
    "qwen3_5_moe_text": Family("Qwen3_5Moe", _mlp, norm=_offset_norm, delta_net=delta_net.qwen3_5),
    "qwen3_5_text": Family("Qwen3_5", _mlp, norm=_offset_norm, delta_net=delta_net.qwen3_5),
    "qwen3_moe": Family("Qwen3Moe", _mlp),
    "qwen3_next": Family("Qwen3Next", _mlp, norm=_offset_norm, delta_net=delta_net.qwen3_next),
}


def _is_unwatched_silu(activation: Any) -> bool:
    kind = type(activation)
    return (
        kind in _SILU_FORWARDS
        and kind.forward is _SILU_FORWARDS[kind]
        and functional.silu is _SILU
        and not _is_watched(activation)
    )


def _is_watched(activation: Any) -> bool:
    return bool(
        "forward" in activation.__dict__
        or activation._forward_hooks
        or activation._forward_pre_hooks
        or every_module._global_forward_hooks
        or every_module._global_forward_pre_hooks
    )


def _linear(module: Any, input: Tensor) -> Any:
    weight, bias = module.weight, module.bias
    if functional.linear is torch._C._nn.linear and can_serve(input, weight, bias):
        try:
            return ops.linear(input, weight, bias)
        except REFUSALS:
            pass
    return type(module).forward(module, input)


def _replace_forward(module: torch.nn.Module, forward: Callable[..., Any], kind: str) -> None:
    # accelerate's hooks wrap the forward pass, which they keep under this name.
    slot = "_old_forward" if hasattr(module, "_hf_hook") else "forward"
    method = getattr(module, slot)
    # One that is not the class's, such as a quantizer's, computes something else.
    if getattr(method, "__func__", None) is type(module).forward and method.__self__ is module:
        bind(module, slot, Method(module, "forward", forward, replaces=f"{kind}.forward"))


def patch(model: Model, *, linear: bool = False) -> Model:
    """Makes a model of one of `FAMILIES` use our operators, in place.

    They serve its attention, linear attention, norms, activations and experts, and with `linear`
    its `nn.Linear` layers too. What our kernels cannot serve, such as a gradient or a quantized
    weight, still runs the module's own code.
    """
    config: Any = getattr(model, "config", None)
    family = getattr(config, "model_type", type(model).__name__)
    if family not in FAMILIES:
        raise ValueError(f"cannot patch a {family!r} model; these work: {', '.join(FAMILIES)}")

    stem, mlp, experts, attention_name, norm, linear_attention = FAMILIES[family]
    home = family.removesuffix("_text")
    prefix = f"transformers.models.{home}.modeling_{home}.{stem}"
    forwards: dict[str, Callable[..., Any]] = {f"{prefix}RMSNorm": norm}
    if linear_attention:
        forwards[f"{prefix}RMSNormGated"] = delta_net.gated_norm
    if mlp:
        forwards[f"{prefix}MLP"] = mlp
    if linear:
        forwards["torch.nn.modules.linear.Linear"] = _linear
    for module in model.modules():
        if (kind := f"{type(module).__module__}.{type(module).__name__}") in forwards:
            _replace_forward(module, forwards[kind], kind)
        elif kind == f"{prefix}Experts":  # Its forward pass is a wrapper, which has another home.
            _replace_forward(module, experts, f"{moe.__name__}.{stem}Experts")
        elif kind == f"{prefix}GatedDeltaNet" and linear_attention:
            # Its wrappers depend on which packages are installed.
            wrapper = home_of_wrapped(type(module).forward, "transformers", "kernels")
            if wrapper:
                _replace_forward(module, linear_attention, f"{wrapper}.{stem}GatedDeltaNet")
        if hasattr(type(module), name := "init_continuous_batching"):
            bind(module, name, Method(module, name, attention.init_continuous_batching))
    attention.switch(model, attention_name)
    return model
