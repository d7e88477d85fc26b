"""Quantized layers as checkpoints store them, written from the formats' descriptions."""

from dataclasses import dataclass

import gguf
import numpy as np
import torch

PACKED = "order", "codes", "group_scales", "zero_points", "row_scales"
E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
_AWQ_ORDER = [0, 2, 4, 6, 1, 3, 5, 7]
# The bytes of each type's block that are float16 scales.
GGUF_SCALES = {
    **dict.fromkeys(["Q4_0", "Q5_0", "Q8_0"], slice(2)),
    **dict.fromkeys(["Q4_1", "Q5_1", "Q4_K", "Q5_K"], slice(4)),
    "Q6_K": slice(208, 210),
}


def words_of(fields, bits, order=None):
    """Packs the last dimension into int32, padding it with zeros."""
    per_word = 32 // bits
    fields = torch.nn.functional.pad(fields.long(), [0, -fields.shape[-1] % per_word])
    fields = fields.unflatten(-1, (-1, per_word))[..., order or slice(None)]
    return (fields << torch.arange(0, 32, bits)).sum(-1).int()


def nibbles_of(codes):
    return (codes[:, 0::2] + 16 * codes[:, 1::2]).to(torch.uint8)


@dataclass
class Integers:
    """Unsigned codes [N, K], with zero points and scales [N, G]."""

    bits: int
    codes: torch.Tensor
    zeros: torch.Tensor
    scales: torch.Tensor
    group_of: torch.Tensor

    @staticmethod
    def random(generator, n, k, groups, bits, dtype, symmetric=False, shuffled=False, spread=1.0):
        def integers(*shape):
            return torch.randint(2**bits, shape, generator=generator)

        zeros = torch.full([n, groups], 2 ** (bits - 1)) if symmetric else integers(n, groups)
        scales = (0.5 + torch.rand(n, groups, generator=generator)) * spread / 2 ** (bits - 1)
        channels = torch.randperm(k, generator=generator) if shuffled else torch.arange(k)
        return Integers(bits, integers(n, k), zeros, scales.to(dtype), channels // (k // groups))

    def weight(self):
        return (self.codes - self.zeros[:, self.group_of]) * self.scales.double()[:, self.group_of]

    def channels(self, part):
        return Integers(
            self.bits, self.codes[:, part], self.zeros, self.scales, self.group_of[part]
        )

    def gptq(self, version):
        ones = words_of(torch.ones(32 // self.bits), self.bits)
        return dict(
            qweight=words_of(self.codes, self.bits).T.contiguous(),
            qzeros=words_of(self.zeros.T, self.bits) - ones * (version == 1),
            scales=self.scales.T.contiguous(),
            g_idx=self.group_of.int(),
        )

    def awq(self):
        return dict(
            qweight=words_of(self.codes.T, 4, _AWQ_ORDER),
            qzeros=words_of(self.zeros.T, 4, _AWQ_ORDER),
            scales=self.scales.T.contiguous(),
        )

    def compressed(self):
        return dict(
            weight=words_of(self.codes, self.bits),
            weight_scale=self.scales,
            weight_zero_point=words_of(self.zeros.T, self.bits).T.contiguous(),
            weight_g_idx=self.group_of.int(),
        )


def gguf_blocks(seed, name, n, k, spread=1.0):
    """Random bytes [N, bytes] with sane scales, and the weight that the `gguf` package reads."""
    random, kind = np.random.default_rng(seed), gguf.GGMLQuantizationType[name]
    weights, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = random.integers(256, size=(n, k // weights, size), dtype=np.uint8)
    scales = blocks[..., GGUF_SCALES[name]].view(np.float16)
    scales[...] = random.normal(0, spread / 8 / weights, scales.shape)
    blocks = blocks.reshape(n, -1)
    return torch.from_numpy(blocks), torch.from_numpy(gguf.dequantize(blocks, kind))
