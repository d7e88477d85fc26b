"""Quantizing activations, in torch's own float32 arithmetic and casts."""

import torch

E4M3 = torch.float8_e4m3fn
LARGEST = {E4M3: 448, torch.int8: 127}


def by_channel(scales, group_size, width):
    return scales.repeat_interleave(group_size, -1)[..., :width] if group_size > 0 else scales


def quantized(x, scale=None, dtype=E4M3, group_size=0, per_tensor=False, ue8m0=False):
    """The codes and the scales."""
    x = x.float().cpu()
    groups = x.abs().split(group_size if group_size > 0 else x.shape[-1], -1)
    largest = torch.stack([each.amax(-1) for each in groups], -1)
    scales = (largest.amax().view(1) if per_tensor else largest).clamp(1e-10) / LARGEST[dtype]
    if ue8m0:
        scales = scales.double().log2().ceil().exp2().float()
    if scale is not None:
        scales = scale.cpu().expand_as(scales)
    codes = (x / by_channel(scales, group_size, x.shape[-1])).clamp(-LARGEST[dtype], LARGEST[dtype])
    return (codes if dtype == E4M3 else codes.nan_to_num().round()).to(dtype), scales


def dequantized(codes, scales, group_size=0):
    return codes.double() * by_channel(scales.double(), group_size, codes.shape[-1])
