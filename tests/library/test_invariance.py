"""Repeated calls give the same bits, and so do rows in other batches where that is promised."""

import pytest
import torch

from infini import ops
from support.attention import Scoring, int32
from support.targets import GPU, needs_gpu


def noise(device, *shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator).to(device, torch.bfloat16)


@pytest.mark.parametrize("batch", [7, 256])
def test_rms_norm_is_batch_invariant(device, batch):
    x, weight = noise(device, batch, 4096), noise(device, 4096)
    together = ops.rms_norm(x, weight)
    assert torch.equal(together, ops.rms_norm(x, weight))
    for row in (0, -1):
        assert torch.equal(together[row], ops.rms_norm(x[row], weight))


@pytest.mark.parametrize("batch", [1, 7, 256])
def test_products_repeat(device, batch):
    x, weight = noise(device, batch, 4096), noise(device, 4096, 4096)
    assert torch.equal(ops.linear(x, weight), ops.linear(x, weight))


@needs_gpu
@pytest.mark.parametrize("batch", [7, 16])
def test_thin_products_are_batch_invariant(batch):
    x, weight = noise(GPU, batch, 4096), noise(GPU, 4096, 4096)
    assert torch.equal(ops.linear(x, weight)[-1], ops.linear(x[-1], weight))


@pytest.mark.parametrize("batch", [7, 256])
def test_unsplit_decode_is_batch_invariant(device, batch):
    q, (k, v) = noise(device, batch, 1, 4, 128), noise(device, 2, 1, 3000, 1, 128)
    lengths = int32([3000, *range(5, 5 + 11 * (batch - 2), 11), 3000], device)

    def decode(rows, splits):
        caches = (each.expand(len(q[rows]), -1, -1, -1) for each in (k, v))
        options = Scoring().kvcache(cache_seqlens=lengths[rows], num_splits=splits)
        return ops.flash_attn_with_kvcache(q[rows], *caches, **options)

    together = decode(slice(None), 1)
    assert torch.equal(decode(slice(None), 0), decode(slice(None), 0))
    for rows in (slice(1), slice(-1, None)):
        assert torch.equal(together[rows], decode(rows, 1))


def test_cpu_decode_is_the_same_on_any_number_of_threads():
    q, (k, v) = noise("cpu", 1, 2, 12, 72), noise("cpu", 2, 1, 1700, 6, 72)
    results = []
    try:
        for threads in (1, 2, 5):
            ops.set_num_threads(threads)
            results.append(ops.flash_attn_with_kvcache(q, k, v, causal=True))
    finally:
        ops.set_num_threads(0)
    assert all(torch.equal(each, results[0]) for each in results)
