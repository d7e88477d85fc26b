"""Giving a model's modules our forward passes. Weights, names and state dicts stay as they are."""

import functools
from typing import Any, TypeVar

import torch
from torch import Tensor

from infini import ops
from infiniops.transformers import attention
from infiniops.transformers.attention import needs_gradient

Model = TypeVar("Model", bound=torch.nn.Module)

_FAMILIES = ("llama", "qwen2", "qwen3")


def _norm(module: Any, x: Tensor) -> Any:
    if needs_gradient(x, module.weight) or x.dtype != module.weight.dtype:
        return type(module).forward(module, x)
    return ops.rms_norm(x, module.weight, module.variance_epsilon)


def _mlp(module: Any, x: Tensor) -> Any:
    gate, up = module.gate_proj(x), module.up_proj(x)
    gated = module.act_fn(gate) * up if needs_gradient(gate, up) else ops.swiglu(up, gate)
    return module.down_proj(gated)


def _linear(module: Any, x: Tensor) -> Any:
    if needs_gradient(x, module.weight, module.bias) or x.dtype != module.weight.dtype:
        return type(module).forward(module, x)
    return ops.linear(x, module.weight, module.bias)


def patch(model: Model, *, linear: bool = False) -> Model:
    """Makes a Llama, Qwen2 or Qwen3 model use our attention, norms and activations, in place.

    With `linear`, its `nn.Linear` layers too. What needs a gradient still runs transformers' code.
    """
    config: Any = getattr(model, "config", None)
    family = getattr(config, "model_type", type(model).__name__)
    if family not in _FAMILIES:
        raise ValueError(f"cannot patch a {family!r} model; these work: {', '.join(_FAMILIES)}")
    dtypes = {each.dtype for each in model.parameters()}
    if torch.float64 in dtypes:
        raise ValueError("cannot patch a float64 model")

    forwards = {f"{family.title()}RMSNorm": _norm}
    if config.hidden_act in ("silu", "swish"):
        forwards[f"{family.title()}MLP"] = _mlp
    for module in model.modules():
        is_plain_linear = linear and type(module) is torch.nn.Linear
        forward = _linear if is_plain_linear else forwards.get(type(module).__name__)
        if forward:
            # accelerate's hooks wrap the forward pass, which they keep under this name.
            slot = "_old_forward" if hasattr(module, "_hf_hook") else "forward"
            setattr(module, slot, functools.partial(forward, module))
    attention.register()
    model.set_attn_implementation(attention.NAME)  # type: ignore[operator]
    return model
