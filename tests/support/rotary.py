"""Rotary embedding in float64."""

import torch

from support.accuracy import exact


def rotate(x, cos, sin, *, interleaved):
    """Turns the first channels of `x`, as complex numbers."""
    x, pairs = exact(x), cos.shape[-1]
    first = slice(0, 2 * pairs, 2) if interleaved else slice(0, pairs)
    second = slice(1, 2 * pairs, 2) if interleaved else slice(pairs, 2 * pairs)
    turned = torch.complex(x[..., first], x[..., second]) * torch.complex(exact(cos), exact(sin))
    x[..., first], x[..., second] = turned.real, turned.imag
    return x
