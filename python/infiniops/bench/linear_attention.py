"""The steps of a Qwen3-Next layer's linear attention, with float32 states."""

import importlib
import inspect
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, installed, on_gpu, random
from infiniops.bench.rowwise import peers_of

_KEY_HEADS, _HEADS, _SIZE, _TAPS = 16, 32, 128, 4
_CHANNELS = (2 * _KEY_HEADS + _HEADS) * _SIZE


def _delta_rule_peers(is_prompt: bool) -> dict[str, Callable[..., Any]]:
    peers, form = {}, "chunk" if is_prompt else "recurrent"
    if installed("transformers"):
        module = importlib.import_module("transformers.models.qwen3_next.modeling_qwen3_next")
        peers["transformers"] = inspect.unwrap(getattr(module, f"torch_{form}_gated_delta_rule"))
    if on_gpu() and installed("fla"):
        module = importlib.import_module("fla.ops.gated_delta_rule")
        name = "chunk_gated_delta_rule" if is_prompt else "fused_recurrent_gated_delta_rule"
        peers["flash-linear-attention"] = getattr(module, name)
    return peers


def delta_rule(batch: int, tokens: int) -> Case:
    name = "chunk_gated_delta_rule" if tokens > 1 else "recurrent_gated_delta_rule"

    def prepare() -> Contenders:
        q, k = (random(batch, tokens, _KEY_HEADS, _SIZE) for _ in range(2))
        v, out = (random(batch, tokens, _HEADS, _SIZE) for _ in range(2))
        g, beta = (random(batch, tokens, _HEADS, dtype=torch.float32) for _ in range(2))
        g, beta = F.logsigmoid(g + 3), beta.sigmoid()
        pool, rows = random(batch, _HEADS, _SIZE, _SIZE, dtype=torch.float32), torch.arange(batch)
        function, inputs = getattr(ops, name), (q, k, v, g, beta, pool)
        repeated = [each.repeat_interleave(_HEADS // _KEY_HEADS, 2) for each in (q, k)]
        options = dict(initial_state=pool, output_final_state=True, use_qk_l2norm_in_kernel=True)

        def call(peer: Callable[..., Any]) -> Callable[[], object]:
            return lambda: peer(*repeated, v, g=g, beta=beta, **options)

        return {
            OURS: lambda: function(*inputs, final_state_indices=rows, use_qk_l2norm=True, out=out),
            **{each: call(peer) for each, peer in _delta_rule_peers(tokens > 1).items()},
        }

    state = batch * _HEADS * _SIZE * _SIZE
    if tokens == 1:
        return Case(f"{name} {batch}x1", prepare, "copy", 8 * state, 4 * state)
    return Case(f"{name} {batch}x{tokens}", prepare, "compute", 6 * tokens * state)


def _convolved(x: Tensor, weight: Tensor, state: Tensor) -> Tensor:
    inputs = torch.cat([state, x.mT], -1)
    state.copy_(inputs[..., 1 - _TAPS :])
    return F.silu(F.conv1d(inputs, weight, groups=_CHANNELS))


def convolution(batch: int, tokens: int) -> Case:
    def prepare() -> Contenders:
        x, out = (random(batch, tokens, _CHANNELS) for _ in range(2))
        inputs = x, random(_CHANNELS, 1, _TAPS), random(batch, _TAPS - 1, _CHANNELS).mT
        rows = torch.arange(batch)
        return {
            OURS: lambda: ops.causal_conv1d(*inputs, final_state_indices=rows, silu=True, out=out),
            **peers_of(_convolved, *inputs),
        }

    moved = 2 * _CHANNELS * (2 * batch * (tokens + _TAPS - 1) + _TAPS)
    return Case(f"causal_conv1d {batch}x{tokens}", prepare, "copy", moved, moved)


def _gates(a_log: Tensor, a: Tensor, b: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    return -a_log.float().exp() * F.softplus(a.float() + bias), b.float().sigmoid()


def gating(batch: int, tokens: int) -> Case:
    def prepare() -> Contenders:
        a, b = (random(batch, tokens, _HEADS) for _ in range(2))
        inputs, g, beta = (random(_HEADS), a, b, random(_HEADS)), a.float(), b.float()
        return {
            OURS: lambda: ops.fused_gated_delta_net_gating(*inputs, 1, 20, g, beta),
            **peers_of(_gates, *inputs),
        }

    return Case(f"fused_gated_delta_net_gating {batch}x{tokens}", prepare)


def cases(batch: int, tokens: int) -> list[Case]:
    return [each(batch, tokens) for each in (delta_rule, convolution, gating)]
