"""Offsets past 2^31 elements. On the CPU, strides over untouched pages stand in for size."""

import torch

from infini import ops
from support.attention import Scoring, int32


def rows_ending_past_2_to_31(device, rows, width):
    tensor = torch.empty(rows, width, dtype=torch.bfloat16, device=device)
    tensor = tensor[:: rows - 1] if device == "cpu" else tensor.zero_()
    tensor[0], tensor[-1] = 0, torch.randn(width)
    return tensor


def test_silu_and_mul(device):
    x = rows_ending_past_2_to_31(device, 61682, 34816)
    assert torch.equal(ops.silu_and_mul(x)[-1], ops.silu_and_mul(x[-1].clone()))


def test_rms_norm(device):
    x = rows_ending_past_2_to_31(device, 524289, 4096)
    weight = torch.ones_like(x[0])
    expected = ops.rms_norm(x[-1].clone(), weight)
    ops.rms_norm(x, weight, x)
    assert torch.equal(x[-1], expected)


def test_the_last_page_of_a_large_cache(device):
    caches = [torch.empty(131073, 16, 8, 128, dtype=torch.float16, device=device) for _ in range(2)]
    for cache in caches:
        cache[0] = 7
    q, k, v = torch.randn(3, 1, 8, 128).to(device, torch.float16)
    scale, slot = torch.ones(1, device=device), torch.tensor([2097152], device=device)
    ops.reshape_and_cache_flash(k, v, slot, scale, scale, "auto", *caches)
    options = Scoring().kvcache(cache_seqlens=1, block_table=int32([[131072]], device))
    assert torch.equal(ops.flash_attn_with_kvcache(q[None], *caches, **options)[0], v)
    assert all((cache[0] == 7).all() for cache in caches)
