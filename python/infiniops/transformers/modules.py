"""Giving modules our forward passes. Classes, weights and state dicts stay as they are."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.modules import module as every_module
from transformers.activations import SiLUActivation
from transformers.integrations import moe

from infini import ops
from infiniops.transformers import attention
from infiniops.transformers.limits import REFUSALS, can_serve
from infiniops.transformers.methods import Method, bind, if_original

Model = TypeVar("Model", bound=torch.nn.Module)

_SILU = if_original(functional.silu, "torch.nn.functional.silu")
_SILU_FORWARDS = {
    each: if_original(each.forward, f"{each.__module__}.{each.__name__}.forward")
    for each in (SiLUActivation, torch.nn.SiLU)
}
_APPLY_GATE = moe._default_apply_gate
# Any other is a kernel that the user has asked for.
_TORCH_S_EXPERTS = ("auto", "batched_mm", "eager", "grouped_mm")


def _norm(module: Any, hidden_states: Tensor) -> Any:
    weight = module.weight
    if can_serve(hidden_states, weight):
        try:
            return ops.rms_norm(hidden_states, weight, module.variance_epsilon)
        except REFUSALS:
            pass
    return type(module).forward(module, hidden_states)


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


def _experts(module: Any, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Any:
    gate_up, down = module.gate_up_proj, module.down_proj
    if (
        can_serve(hidden_states, gate_up, down)
        and can_serve(top_k_weights)
        and hidden_states.is_cpu  # A GPU's `fused_moe` has no tensor cores, and torch's does.
        and module.config._experts_implementation in _TORCH_S_EXPERTS
        and getattr(module._apply_gate, "__func__", None) is _APPLY_GATE
        and _is_unwatched_silu(module.act_fn)
    ):
        try:
            return ops.fused_moe(hidden_states, gate_up, down, top_k_weights, top_k_index)
        except REFUSALS:
            pass
    return type(module).forward(module, hidden_states, top_k_index, top_k_weights)


# By `model_type`: how transformers begins the names of its classes, and its MLP. Their norms and
# experts are alike, and so is their attention's interface.
FAMILIES: dict[str, tuple[str, Callable[..., Any]]] = {
    "granitemoe": ("GraniteMoe", _shared_mlp),
    "granitemoeshared": ("GraniteMoeShared", _shared_mlp),
    "llama": ("Llama", _mlp),
    "ministral": ("Ministral", _mlp),
    "mistral": ("Mistral", _mlp),
    "mixtral": ("Mixtral", _mlp),
    "phi3": ("Phi3", _fused_mlp),
    "qwen2": ("Qwen2", _mlp),
    "qwen3": ("Qwen3", _mlp),
    "qwen3_moe": ("Qwen3Moe", _mlp),
}


def _is_unwatched_silu(activation: Any) -> bool:
    kind = type(activation)
    return (
        kind in _SILU_FORWARDS
        and kind.forward is _SILU_FORWARDS[kind]
        and functional.silu is _SILU
        and "forward" not in activation.__dict__
        and not activation._forward_hooks
        and not activation._forward_pre_hooks
        and not every_module._global_forward_hooks
        and not every_module._global_forward_pre_hooks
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
    """Makes a model of one of `FAMILIES` use our attention, norms, activations and experts.

    It works in place. With `linear`, on its `nn.Linear` layers too. What our kernels cannot serve,
    such as a gradient or a quantized weight, still runs the module's own code.
    """
    config: Any = getattr(model, "config", None)
    family = getattr(config, "model_type", type(model).__name__)
    if family not in FAMILIES:
        raise ValueError(f"cannot patch a {family!r} model; these work: {', '.join(FAMILIES)}")

    stem, mlp = FAMILIES[family]
    prefix = f"transformers.models.{family}.modeling_{family}.{stem}"
    forwards: dict[str, Callable[..., Any]] = {f"{prefix}RMSNorm": _norm, f"{prefix}MLP": mlp}
    if linear:
        forwards["torch.nn.modules.linear.Linear"] = _linear
    for module in model.modules():
        if (kind := f"{type(module).__module__}.{type(module).__name__}") in forwards:
            _replace_forward(module, forwards[kind], kind)
        elif kind == f"{prefix}Experts":  # Its forward pass is a wrapper, which has another home.
            _replace_forward(module, _experts, f"{moe.__name__}.{stem}Experts")
        if hasattr(type(module), name := "init_continuous_batching"):
            bind(module, name, Method(module, name, attention.init_continuous_batching))
    if config._attn_implementation == attention.REPLACED:
        attention.switch(model)
    return model
