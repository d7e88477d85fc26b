"""Experts in each quantized format, packed and stacked."""

import functools
import math

import torch

from infini import ops
from support.quantized import E2M1, GGUF_SCALES, Integers, gguf_blocks, nibbles_of


def _integers(generator, n, k, method, bits=4, group=32, shuffled=False):
    spread = 1 / math.sqrt(k)
    layer = Integers.random(generator, n, k, k // group, bits, torch.half, False, shuffled, spread)
    if method == "awq":
        return ops.pack_awq(**layer.awq()), layer.weight()
    stored = {key: x for key, x in layer.gptq(2).items() if shuffled or key != "g_idx"}
    return ops.pack_gptq(**stored, bits=bits, version=2), layer.weight()


def _float8(generator, n, k):
    codes = torch.randn(n, k, generator=generator).to(torch.float8_e4m3fn)
    scales = (0.5 + torch.rand(n, 1, generator=generator)) / math.sqrt(k)
    return ops.pack_compressed(codes, scales), codes.double() * scales


def _float8_by_block(generator, n, k):
    codes = torch.randn(n, k, generator=generator).to(torch.float8_e4m3fn)
    scales = (0.5 + torch.rand(n, k // 128, generator=generator)) / math.sqrt(k)
    return ops.pack_compressed(codes, scales), codes.double() * scales.repeat_interleave(128, 1)


def _symmetric_int4(generator, n, k):
    codes = torch.randint(16, [n, k], generator=generator)
    scales = ((0.5 + torch.rand(n, k // 128, generator=generator)) / (4 * math.sqrt(k))).bfloat16()
    packed = ops.pack_compressed(nibbles_of(codes).view(torch.int32), scales)
    return packed, (codes - 8).double() * scales.repeat_interleave(128, 1)


def _mxfp4(generator, n, k):
    codes = torch.randint(16, [n, k], generator=generator)
    exponents = torch.randint(-8, -5, [n, k // 32], generator=generator)
    packed = ops.pack_compressed(nibbles_of(codes), (exponents + 127).to(torch.uint8))
    return packed, E2M1[codes] * (2.0**exponents).repeat_interleave(32, 1)


def _nvfp4(generator, n, k):
    codes = torch.randint(16, [n, k], generator=generator)
    scales = torch.randint(1, 9, [n, k // 16], generator=generator)
    divisor = 200 + 100 * torch.rand([], generator=generator)
    stored = nibbles_of(codes), scales.to(torch.float8_e4m3fn)
    packed = ops.pack_compressed(*stored, weight_global_scale=divisor)
    return packed, E2M1[codes].double() * scales.repeat_interleave(16, 1) / divisor


def _gguf(generator, n, k, name):
    seed = torch.randint(1000, [], generator=generator).item()
    blocks, weight = gguf_blocks(seed, name, n, k, spread=0.1 if name.endswith("K") else 0.5)
    return ops.pack_gguf(blocks, name), weight


FORMATS = {
    "awq": functools.partial(_integers, method="awq"),
    "gptq in activation order": functools.partial(_integers, method="gptq", shuffled=True),
    "gptq in padded groups": functools.partial(_integers, method="gptq", bits=8, group=8),
    "float8": _float8,
    "mxfp4": _mxfp4,
    "nvfp4": _nvfp4,
    **{name: functools.partial(_gguf, name=name) for name in GGUF_SCALES},
}

# In groups of 128.
WIDE_FORMATS = {"float8 by block": _float8_by_block, "symmetric int4": _symmetric_int4}


@functools.cache
def stacked(name, experts, n, k, device):
    """The five tensors, and the values [E, N, K] that they hold."""
    generator = torch.Generator().manual_seed(n + k)
    make = (FORMATS | WIDE_FORMATS)[name]
    packed, values = zip(*(make(generator, n, k) for _ in range(experts)), strict=True)
    parts = [torch.stack(each).to(device) for each in zip(*packed, strict=True)]
    return parts, torch.stack(values).double()
