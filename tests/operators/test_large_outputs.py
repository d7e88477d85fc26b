"""Outputs too large for a CPU's cache, which take stores of their own."""

import pytest
import torch

from infini import ops
from support.targets import FLOATS

ROWS, WIDTH = 1100, 4103
CALLS = {
    "add": lambda x, out: ops.add(x[:, :WIDTH], x[:, WIDTH:], out),
    "cast": lambda x, out: ops.cast(x.float()[:, :WIDTH], out),
    "rms_norm": lambda x, out: ops.rms_norm(x[:, :WIDTH], torch.ones(WIDTH), out),
    "silu_and_mul": ops.silu_and_mul,
    "softmax": lambda x, out: ops.softmax(x[:, :WIDTH], -1, None, out),
}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", CALLS)
def test_a_large_call_gives_the_bits_of_small_ones(name, dtype):
    x = torch.randn(ROWS, 2 * WIDTH, generator=torch.Generator().manual_seed(0)).to(dtype)
    whole, parts = torch.zeros(2, ROWS, WIDTH + 2, dtype=dtype)
    CALLS[name](x, whole[:, 1:-1])
    for rows, out in zip(x.split(100), parts.split(100), strict=True):
        CALLS[name](rows, out[:, 1:-1])
    assert torch.equal(whole, parts)
