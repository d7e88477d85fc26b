"""A layer of experts after routing, beside torch's grouped product."""

import itertools
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import torch
from torch.nn import functional

from infini import ops
from infiniops.bench.case import (
    OURS,
    Call,
    Case,
    Contenders,
    fewest_compute_bound_rows,
    on_gpu,
    random,
)

Format: TypeAlias = Literal["bf16", "int4", "fp8", "mxfp4"]


class Layer(NamedTuple):
    name: str
    experts: int
    chosen: int
    hidden: int
    width: int


QWEN3_30B = Layer("Qwen3-30B-A3B", 128, 8, 2048, 768)
MIXTRAL = Layer("Mixtral", 8, 2, 4096, 14336)
GRANITE_1B = Layer("Granite-1B", 32, 8, 1024, 512)


class _Routes:
    """Skewed, an expert's popularity falls with the square of its rank."""

    def __init__(self, layer: Layer, tokens: int, is_skewed: bool = False) -> None:
        ranks = torch.arange(1.0, layer.experts + 1, device="cpu")
        odds = (ranks**-2 if is_skewed else torch.ones_like(ranks)).expand(tokens, -1)
        self._ids = torch.multinomial(
            odds, layer.chosen, generator=torch.Generator().manual_seed(0)
        )
        self._layer = layer
        self.used_experts = len(set(self._ids.flatten().tolist()))

    def feed(self, run: Callable[[torch.Tensor], object]) -> Call:
        """Each call renumbers the experts, so that it does not find them in a cache."""
        shifts = range(0, self._layer.experts, self._layer.chosen)
        ids = self._ids.to(torch.get_default_device())
        turns = itertools.cycle([(ids + shift) % self._layer.experts for shift in shifts])
        return lambda: run(next(turns))


def _in_torch(
    x: torch.Tensor, gate_up: torch.Tensor, down: torch.Tensor, weights: torch.Tensor
) -> Callable[[torch.Tensor], object]:
    experts = torch.arange(len(down))

    def run(ids: torch.Tensor) -> object:
        sorted_ids, order = ids.flatten().sort()
        ends = torch.searchsorted(sorted_ids, experts, right=True, out_int32=True)
        gate, up = torch._grouped_mm(x[order // ids.shape[1]], gate_up.mT, ends).chunk(2, -1)
        results = torch._grouped_mm(functional.silu(gate) * up, down.mT, ends)
        unsorted = torch.empty_like(results).index_copy_(0, order, results)
        return (unsorted.view(*ids.shape, -1) * weights[..., None].to(x.dtype)).sum(1)

    return run


def _int4(weight: torch.Tensor) -> list[torch.Tensor]:
    """Groups of 128 have a bfloat16 scale."""
    return [*ops.quantize_weight(weight, 4, symmetric=True)]


def _fp8(weight: torch.Tensor) -> list[torch.Tensor]:
    """Blocks of 128 x 128 have a float32 scale."""
    blocks = weight.float().view(len(weight) // 128, 128, -1, 128)
    scales = blocks.abs().amax((1, 3), keepdim=True) / torch.finfo(torch.float8_e4m3fn).max
    codes = (blocks / scales).to(torch.float8_e4m3fn).view(weight.shape)
    return [*ops.pack_compressed(codes, scales[:, 0, :, 0].repeat_interleave(128, 0))]


def _mxfp4(weight: torch.Tensor) -> list[torch.Tensor]:
    """Random codes, with scales that give about the weight's range."""
    largest = weight.float().view(len(weight), -1, 32).abs().amax(2)
    codes = torch.randint(256, [len(weight), weight.shape[1] // 2], dtype=torch.uint8)
    return [*ops.pack_compressed(codes, ((largest / 6).log2().round() + 127).to(torch.uint8))]


_PACKERS = {"int4": _int4, "fp8": _fp8, "mxfp4": _mxfp4}
_BITS = {"bf16": 16, "int4": 4, "fp8": 8, "mxfp4": 4}


def _packed(stack: torch.Tensor, stored: Format) -> list[torch.Tensor]:
    return [torch.stack(parts) for parts in zip(*map(_PACKERS[stored], stack), strict=True)]


def fused_moe(
    layer: Layer, tokens: int, stored: Format = "bf16", *, is_skewed: bool = False
) -> Case:
    """Quantized, it has `int8_input`, and runs beside our own bf16."""
    bits = _BITS[stored]
    _, experts, chosen, hidden, width = layer
    routes = _Routes(layer, tokens, is_skewed)

    def prepare() -> Contenders:
        x, out, weights = random(tokens, hidden), random(tokens, hidden), torch.rand(tokens, chosen)
        gate_up = random(experts, 2 * width, hidden) * hidden**-0.5
        down = random(experts, hidden, width) * width**-0.5
        plain = routes.feed(lambda ids: ops.fused_moe(x, gate_up, down, weights, ids, out=out))
        if bits < 16:
            first, second = _packed(gate_up, stored), _packed(down, stored)
            quantized = routes.feed(
                lambda ids: ops.fused_moe(x, first, second, weights, ids, int8_input=True, out=out)
            )
            return {OURS: quantized, "ours in bf16": plain}
        contenders = {OURS: plain, "torch": routes.feed(_in_torch(x, gate_up, down, weights))}
        if not on_gpu():  # Most CPUs have no quick bfloat16 products in torch.
            wide = _in_torch(x.float(), gate_up.float(), down.float(), weights)
            contenders["torch f32"] = routes.feed(wide)
        return contenders

    name = f"fused_moe {layer.name}, {tokens} tokens{f', {stored}' * (bits < 16)}"
    name += ", skewed" * is_skewed
    size = 3 * hidden * width
    expert_bytes = size * bits // 8
    if tokens * chosen / routes.used_experts < fewest_compute_bound_rows():
        read = routes.used_experts * expert_bytes
        return Case(name, prepare, "read", read, footprint=experts * expert_bytes)
    if bits < 16:  # The ceiling is that of floats.
        return Case(name, prepare)
    return Case(name, prepare, "compute", 2 * tokens * chosen * size)


def grouped_linear(layer: Layer, tokens: int) -> Case:
    """The layer's first product."""
    routes, expert_bytes = _Routes(layer, tokens), 4 * layer.width * layer.hidden

    def prepare() -> Contenders:
        x, out = random(tokens, layer.hidden), random(tokens, layer.chosen, 2 * layer.width)
        weight = random(layer.experts, 2 * layer.width, layer.hidden)
        return {OURS: routes.feed(lambda ids: ops.grouped_linear(x, weight, ids, out=out))}

    name, read = f"grouped_linear {layer.name}, {tokens} tokens", routes.used_experts * expert_bytes
    return Case(name, prepare, "read", read, footprint=layer.experts * expert_bytes)


def moe_wna16_gemm(layer: Layer, tokens: int) -> Case:
    """The same in int4, with its routes sorted at each call, beside `grouped_linear`."""
    routes, shape = _Routes(layer, tokens), (layer.experts, 2 * layer.width)

    def prepare() -> Contenders:
        x, packed = random(tokens, layer.hidden), _packed(random(*shape, layer.hidden), "int4")
        codes = torch.randint(256, [*shape, layer.hidden // 2], dtype=torch.uint8)
        scales = random(*shape, layer.hidden // 128)

        def run(ids: torch.Tensor) -> object:
            order, experts, length = ops.moe_align_block_size(ids.int(), None, layer.experts, 16)
            return ops.moe_wna16_gemm(
                x, codes, scales, None, None, order, experts, length, layer.chosen, 16
            )

        grouped = routes.feed(lambda ids: ops.grouped_linear(x, packed, ids))
        return {OURS: routes.feed(run), "grouped_linear": grouped}

    return Case(f"moe_wna16_gemm {layer.name}, {tokens} tokens", prepare)
