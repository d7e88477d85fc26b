"""Routing among 128 experts, 8 to a token, beside the same maths in torch."""

import math
from collections.abc import Callable

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, random

_EXPERTS = 128
_CHOSEN = 8
_GROUPS = 8
_CHOSEN_GROUPS = 4
_BLOCK = 64
_HIDDEN = 2048


def _choices(tokens: int) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.empty(tokens, _CHOSEN), torch.empty(tokens, _CHOSEN, dtype=torch.int32)


def _choose(scores: torch.Tensor, ranking: torch.Tensor | None = None) -> object:
    if ranking is None:
        weights, ids = scores.topk(_CHOSEN)
    else:
        ids = ranking.topk(_CHOSEN).indices
        weights = scores.gather(1, ids)
    return weights / weights.sum(1, keepdim=True), ids.int()


def _topk_softmax(tokens: int) -> Contenders:
    logits, outputs = random(tokens, _EXPERTS), _choices(tokens)
    return {
        OURS: lambda: ops.topk_softmax(logits, None, None, True, *outputs),
        "torch": lambda: _choose(logits.softmax(1, torch.float32)),
    }


def _topk_sigmoid(tokens: int) -> Contenders:
    logits, outputs = random(tokens, _EXPERTS), _choices(tokens)
    return {
        OURS: lambda: ops.topk_sigmoid(logits, None, None, True, 1.0, *outputs),
        "torch": lambda: _choose(logits.float().sigmoid()),
    }


def _grouped_topk(tokens: int) -> Contenders:
    logits, bias, outputs = random(tokens, _EXPERTS), random(_EXPERTS), _choices(tokens)

    def in_torch() -> object:
        scores = logits.sigmoid()
        biased = (scores + bias).view(tokens, _GROUPS, -1)
        groups = biased.topk(2).values.sum(2).topk(_CHOSEN_GROUPS).indices
        penalties = biased.new_full([tokens, _GROUPS], -math.inf).scatter_(1, groups, 0)
        return _choose(scores.float(), (biased + penalties[..., None]).flatten(1))

    return {
        OURS: lambda: ops.grouped_topk(
            logits, bias, _GROUPS, _CHOSEN_GROUPS, _CHOSEN, True, 1.0, 1, *outputs
        ),
        "torch": in_torch,
    }


def _moe_align_block_size(tokens: int) -> Contenders:
    ids = random(tokens, _EXPERTS).topk(_CHOSEN).indices.int()
    order, owners, length = ops.moe_align_block_size(ids, None, _EXPERTS, _BLOCK)
    places, starts = torch.arange(ids.numel()), torch.arange(len(owners)) * _BLOCK
    experts = torch.arange(_EXPERTS + 1, dtype=torch.int32)

    def in_torch() -> object:
        ordered, positions = ids.flatten().sort(stable=True)
        edges = torch.searchsorted(ordered, experts)
        padded = (edges.diff() + _BLOCK - 1) // _BLOCK * _BLOCK
        ends = padded.cumsum(0)
        order.fill_(ids.numel())[places + (ends - padded - edges[:-1])[ordered]] = positions.int()
        return torch.searchsorted(ends, starts, right=True).where(starts < ends[-1], -1)

    return {
        OURS: lambda: ops.moe_align_block_size(ids, None, _EXPERTS, _BLOCK, order, owners, length),
        "torch": in_torch,
    }


def _moe_sum(tokens: int) -> Contenders:
    """With ids, of which torch must mask those that are negative."""
    x, out = random(tokens, _CHOSEN, _HIDDEN), random(tokens, _HIDDEN)
    ids = torch.zeros(tokens, _CHOSEN, dtype=torch.int32)
    return {
        OURS: lambda: ops.moe_sum(x, ids, None, out),
        "torch": lambda: torch.sum(x.where(ids[..., None] >= 0, 0), 1, out=out),
    }


def wide_routing(tokens: int, experts: int, chosen: int) -> Case:
    def prepare() -> Contenders:
        logits = random(tokens, experts, dtype=torch.float32)
        outputs = torch.empty(tokens, chosen), torch.empty(tokens, chosen, dtype=torch.int32)
        return {
            OURS: lambda: ops.topk_softmax(logits, None, None, False, *outputs),
            "torch": lambda: logits.softmax(1).topk(chosen),
        }

    return Case(f"topk_softmax {tokens}x{experts} f32, k {chosen}", prepare)


def cases(tokens: int) -> list[Case]:
    def case(prepare: Callable[[int], Contenders]) -> Case:
        return Case(f"{prepare.__name__[1:]} {tokens} tokens", lambda: prepare(tokens))

    return [
        case(each)
        for each in (_topk_softmax, _topk_sigmoid, _grouped_topk, _moe_align_block_size, _moe_sum)
    ]
