"""Slot 8 pads sequences, but its cost follows their real lengths."""

import pytest
import torch

from support.attention import Scoring, assert_attention, attend, int32, offsets
from support.targets import each_target


def largest_allocation(call):
    """Of those that the call makes through torch, in bytes."""
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        call()
    return max(
        max(each.self_cpu_memory_usage, each.self_device_memory_usage) for each in profile.events()
    )


@each_target("flash_attn_varlen_func", slots=[8])
@pytest.mark.parametrize("others_keys", [1, 20])
def test_one_long_sequence_among_short_ones(op, others_keys):
    queries, keys = ([short] * 300 + [500] + [short] * 200 for short in (1, others_keys))
    q, k, v = (torch.randn(sum(each), 1, 8, device=op.device) for each in (queries, keys, keys))
    ends = offsets(queries, op.device), offsets(keys, op.device)
    out = torch.empty_like(q)
    padded_scores = 4 * 501 * 500 * 500
    assert largest_allocation(lambda: op(q, k, v, *ends, 500, 500, out)) < padded_scores / 20
    parts = zip(q.split(queries), k.split(keys), v.split(keys), strict=True)
    assert_attention(out, torch.cat([attend(*each, Scoring())[0] for each in parts]))


@each_target("flash_attn_with_kvcache", devices=["cpu"], slots=[8])
def test_short_sequences_in_a_long_cache(op):
    q, cache = torch.randn(4, 1, 1, 8), torch.randn(4, 10000, 1, 8)
    options = Scoring().kvcache(cache_seqlens=int32([3, 9, 0, 100]))
    assert largest_allocation(lambda: op(q, cache, cache, **options)) < cache.nbytes / 100
