"""Timing an operator's slots against each other, to choose what a build should keep."""

import functools
import math
import sys
from collections.abc import Sequence

import torch

from infini import ops
from infini.ops import _core
from infiniops.bench.case import Case, Contenders, on_gpu
from infiniops.bench.timing import measure
from infiniops.bench.typical_calls import CALLS


def _time(name: str, slots: Sequence[int], tokens: int) -> dict[int, float]:
    """A slot that refuses the call is left out."""

    def prepare() -> Contenders:
        call = functools.partial(getattr(ops, name), **CALLS[name](tokens))
        return {str(slot): functools.partial(call, implementation_index=slot) for slot in slots}

    timings = measure(Case(name, prepare, clock="wall"))
    return {int(slot): seconds for slot, seconds in timings.seconds.items()}


def _fastest(name: str, slots: Sequence[int]) -> int:
    """By the product of the times for a decode step and a prompt, so that both count alike."""
    times = [_time(name, slots, tokens) for tokens in (1, 2048 if on_gpu() else 128)]
    costs = {slot: math.prod(each.get(slot, math.inf) for each in times) for slot in slots}
    shown = (
        f"slot {slot}: " + " and ".join(f"{each.get(slot, math.inf) * 1e6:,.1f}" for each in times)
        for slot in slots
    )
    print(f"  {'; '.join(shown)} us", file=sys.stderr)
    return min(slots, key=costs.__getitem__)


def choose_slots(device: str, filters: Sequence[str]) -> dict[str, dict[str, object]]:
    """An `ops.json` of every operator in this build. Those that are not timed keep all slots."""
    kind = device.partition(":")[0]
    slots = {
        each.__name__: _core.active_slots(each.__name__, kind) for _, each, *_ in _core.operators()
    }
    contested = [
        name
        for name in slots
        if len(slots[name]) > 1 and name in CALLS and any(text in name for text in filters)
    ]
    selection: dict[str, dict[str, object]] = {name: {"implementations": "all"} for name in slots}
    with torch.no_grad():
        for number, name in enumerate(contested, 1):
            print(f"[{number}/{len(contested)}] {name}", file=sys.stderr, flush=True)
            selection[name] = {"implementations": [_fastest(name, slots[name])]}
    return selection
