"""The forward passes of Qwen3-Next's and Qwen3.5's linear attention."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from infini import ops
from infiniops.transformers.limits import REFUSALS, can_serve

# From a module and its input to [q, k, v] side by side, z, b and a.
Project = Callable[[Any, Tensor], tuple[Tensor, Tensor, Tensor, Tensor]]

# The cache under the name that it had before `cache`, and sequences that are packed in one row.
_OPTIONS_WE_LACK = ("cache_params", "cu_seq_lens_q", "seq_idx")


def gated_norm(module: Any, hidden_states: Tensor, gate: Tensor) -> Any:
    weight = module.weight
    if getattr(module, "activation", "silu") == "silu" and can_serve(hidden_states, gate, weight):
        try:
            return ops.gated_rms_norm(hidden_states, gate, weight, module.variance_epsilon)
        except REFUSALS:
            pass
    return type(module).forward(module, hidden_states, gate)


def qwen3_next(module: Any, hidden_states: Tensor, *arguments: Any, **options: Any) -> Any:
    return _forward(_by_key_head, module, hidden_states, arguments, options)


def qwen3_5(module: Any, hidden_states: Tensor, *arguments: Any, **options: Any) -> Any:
    return _forward(_apart, module, hidden_states, arguments, options)


def _by_key_head(module: Any, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    projected = module.in_proj_qkvz(x), module.in_proj_ba(x)
    *qkv, z, b, a = module.fix_query_key_value_ordering(*projected)
    return torch.cat([each.flatten(2) for each in qkv], -1), z, b, a


def _apart(module: Any, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    return module.in_proj_qkv(x), module.in_proj_z(x), module.in_proj_b(x), module.in_proj_a(x)


def _is_plain(module: Any, x: Tensor, options: dict[str, Any]) -> bool:
    cache, conv = options.get("cache"), module.conv1d
    return (
        all(options.get(name) is None for name in _OPTIONS_WE_LACK)
        and module.activation in ("silu", "swish")
        and not hasattr(conv, "_hf_hook")  # Its weight may be offloaded.
        # A cache that can roll back wants the states in between.
        and (cache is None or not cache.is_recording_past(module.layer_idx))
        and can_serve(x, conv.weight, conv.bias)
        and can_serve(module.A_log)
        and can_serve(module.dt_bias)
    )


def _forward(
    project: Project, module: Any, x: Tensor, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    if not arguments and _is_plain(module, x, options):
        mask = options.get("attention_mask")
        qkv, z, b, a = project(module, x if mask is None else (x * mask[..., None]).to(x.dtype))
        if (heads := _mixed(module, qkv, b, a, options.get("cache"))) is not None:
            size = module.head_v_dim
            normed = module.norm(heads.view(-1, size), z.reshape(-1, size))
            return module.out_proj(normed.view(*x.shape[:2], -1))
    return type(module).forward(module, x, *arguments, **options)


def _mixed(module: Any, qkv: Tensor, b: Tensor, a: Tensor, cache: Any) -> Any:
    """Each head's outputs, or None with the cache as it was."""
    index, conv, batch = module.layer_idx, module.conv1d, len(qkv)
    taps = conv.kernel_size[0]
    inputs = None if cache is None else cache.get_conv_state(index)
    state = None if cache is None else cache.get_recurrent_state(index)
    if not can_serve(qkv, b, a, inputs) or not (state is None or can_serve(state)):
        return None
    if inputs is None:
        inputs = qkv.new_zeros(batch, qkv.shape[2], taps)
    shape = batch, module.num_v_heads, module.head_k_dim, module.head_v_dim
    state = qkv.new_zeros(shape, dtype=torch.float32) if state is None else state
    heads, last_state = qkv.new_empty(*b.shape, module.head_v_dim), state.new_empty(shape)
    try:
        # transformers keeps one input more than is needed, and its states have the keys first.
        convolved: Any = ops.causal_conv1d(qkv, conv.weight, inputs[..., 1:], conv.bias, silu=True)
        q, k, v = convolved[0].split([module.key_dim, module.key_dim, module.value_dim], -1)
        g, beta = ops.fused_gated_delta_net_gating(module.A_log, a, b, module.dt_bias)
        ops.chunk_gated_delta_rule(
            q.unflatten(2, (-1, module.head_k_dim)),
            k.unflatten(2, (-1, module.head_k_dim)),
            v.unflatten(2, (-1, module.head_v_dim)),
            g,
            beta,
            state.mT,
            use_qk_l2norm=True,
            out=heads,
            final_state=last_state.mT,
        )
    except REFUSALS:
        return None
    if cache is not None:
        cache.update_conv_state(qkv.mT, index, conv_kernel_size=taps)
        cache.update_recurrent_state(last_state, index)
    return heads
