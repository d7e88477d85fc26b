"""Inputs on which attention kernels are known to go wrong."""

import math

import pytest
import torch

from infini import ops
from support.attention import Scoring, assert_attention, attend, int32, offsets
from support.targets import GPU, each_target

prefill = each_target("flash_attn_varlen_func")
decode = each_target("flash_attn_with_kvcache")


def full(op, shape, value):
    return torch.full(shape, value, dtype=torch.bfloat16, device=op.device)


def noise(op, *shape):
    return torch.randn(shape).to(op.device, torch.bfloat16)


def poisoned_caches(op, poison):
    """Sequences of 1 and 17 tokens, whose values are all 1."""
    caches = [full(op, [4, 16, 2, 64], poison) for _ in range(2)]
    slots = torch.tensor([48, *range(16, 32), 0], device=op.device)
    scale = torch.ones(1, device=op.device)
    tokens = noise(op, 18, 2, 64), full(op, [18, 2, 64], 1)
    ops.reshape_and_cache_flash(*tokens, slots, scale, scale, "auto", *caches)
    return caches, int32([[3, 2], [1, 0]], op.device)


@prefill
@pytest.mark.parametrize("poison", [math.nan, math.inf])
def test_prefill_never_counts_unused_slots(op, poison):
    caches, table = poisoned_caches(op, poison)
    ends = offsets([1, 17], op.device)
    options = Scoring(causal=True).varlen()
    out = op(noise(op, 18, 8, 64), *caches, ends, ends, None, table, 17, 17, **options)
    assert_attention(out, torch.ones(out.shape, dtype=torch.float64))


@decode
@pytest.mark.parametrize("poison", [math.nan, math.inf])
def test_decode_never_counts_unused_slots(op, poison):
    caches, table = poisoned_caches(op, poison)
    lengths = int32([1, 17], op.device)
    q = noise(op, 2, 1, 2, 64)
    out = op(q, *caches, cache_seqlens=lengths, block_table=table, **Scoring().kvcache())
    assert_attention(out, torch.ones(out.shape, dtype=torch.float64))


@prefill
def test_prefill_with_empty_sequences(op):
    q, k, v = noise(op, 3, 2, 64), noise(op, 5, 2, 64), noise(op, 5, 2, 64)
    out = full(op, q.shape, math.nan)
    op(q, k, v, int32([0, 2, 2, 3], op.device), int32([0, 2, 5, 5], op.device), 2, 3, out)
    assert_attention(out[:2], attend(q[:2], k[:2], v[:2], Scoring())[0])
    assert (out[2] == 0).all()


@decode
@pytest.mark.parametrize("lengths", [[3, 0, 5], [0, 0, 0]])
@pytest.mark.parametrize("splits", [0, 4])
def test_decode_with_empty_sequences(op, lengths, splits):
    q, k, v = noise(op, 3, 1, 2, 64), noise(op, 3, 8, 2, 64), noise(op, 3, 8, 2, 64)
    out = full(op, q.shape, math.nan)
    options = Scoring().kvcache(num_splits=splits)
    op(q, k, v, cache_seqlens=int32(lengths, op.device), **options, out=out)
    for b, n in enumerate(lengths):
        assert_attention(out[b], attend(q[b], k[b, :n], v[b, :n], Scoring())[0])


@prefill
def test_causal_mask_aligns_at_the_bottom_right(op):
    v = torch.stack([full(op, [1, 64], 1), full(op, [1, 64], 3)])
    ends = offsets([4], op.device), offsets([2], op.device)
    options = Scoring(causal=True).varlen(return_attn_probs=True)
    q, k = full(op, [4, 1, 64], 0), noise(op, 2, 1, 64)
    out, lse, mask = op(q, k, v, *ends, None, None, 4, 2, **options)
    assert out[:, 0].tolist() == [[value] * 64 for value in (0, 0, 1, 2)]
    assert lse[0].tolist() == pytest.approx([math.inf, math.inf, 0, math.log(2)], abs=1e-6)
    assert mask.shape == (0,)


def attend_each(op, q, k, v):
    """Either operator, on a batch of equal sequences."""
    if op.name == "flash_attn_with_kvcache":
        return op(q, k, v)
    ends = [offsets([each.shape[1]] * len(q), op.device) for each in (q, k)]
    return op(*(each.flatten(0, 1) for each in (q, k, v)), *ends, q.shape[1], k.shape[1]).view_as(q)


def check_head_groups(op, queries, heads, kv_heads):
    v = torch.arange(kv_heads).view(1, 1, -1, 1).to(op.device, torch.bfloat16).repeat(1, 33, 1, 128)
    out = attend_each(op, noise(op, 1, queries, heads, 128), noise(op, 1, 33, kv_heads, 128), v)
    expected = (torch.arange(heads) // (heads // kv_heads)).double()[:, None]
    assert_attention(out, expected.expand(out.shape))


@each_target("flash_attn_varlen_func", devices=["cpu"], slots=[0])
def test_prefill_of_no_sequences_writes_nothing(op):
    x, out = torch.ones(3, 2, 8), torch.full([3, 2, 8], 7.0)
    ends = torch.zeros(1, dtype=torch.int32)
    op(x, x, x, ends, ends, 1, 1, out)
    assert (out == 7).all()


head_ratios = pytest.mark.parametrize(("heads", "kv_heads"), [(28, 4), (24, 4), (40, 8), (64, 4)])


@prefill
@head_ratios
def test_prefill_head_groups(op, heads, kv_heads):
    check_head_groups(op, 33, heads, kv_heads)


@decode
@head_ratios
def test_decode_head_groups(op, heads, kv_heads):
    check_head_groups(op, 1, heads, kv_heads)


def check_many_sequences(op):
    q, k, v = (noise(op, 65536, 1, 2, 64) for _ in range(3))
    assert torch.equal(attend_each(op, q, k, v), v)


@each_target("flash_attn_varlen_func", slots=[0])
def test_prefill_of_65536_sequences(op):
    check_many_sequences(op)


@each_target("flash_attn_with_kvcache", slots=[0])
def test_decode_of_65536_sequences(op):
    check_many_sequences(op)


@each_target("flash_attn_with_kvcache", devices=[GPU], slots=[0])
@pytest.mark.parametrize("stray", [-5, 4, 2**31 - 1])
def test_gpu_decode_stays_inside_its_tensors(op, stray):
    memory = full(op, [5, 4, 16, 1, 64], math.nan)
    caches = memory[1].fill_(1), memory[3].fill_(1)
    new = [full(op, [3, 1, 1, 64], 1)] * 2
    out = op(
        *(noise(op, 3, 1, 1, 64), *caches, *new),
        cache_seqlens=int32([20, stray, 20], GPU),
        cache_batch_idx=int32([0, 1, stray], GPU),
        block_table=int32([[0, stray], [1, 2], [3, 3]], GPU),
        **Scoring().kvcache(),
    )
    assert out.isfinite().all()
    assert memory[::2].isnan().all()


@each_target("flash_attn_varlen_func", devices=[GPU], slots=[0])
@pytest.mark.parametrize("ends", [[0, 500], [-9, 100], [0, 2**31 - 1]])
def test_gpu_prefill_stays_inside_its_tensors(op, ends):
    memory = full(op, [5, 100, 1, 64], math.nan)
    x, out = memory[1].fill_(1), memory[3]
    op(x, x, x, int32(ends, GPU), int32(ends, GPU), 500, 500, out)
    assert (out == 1).all()
    assert memory[::2].isnan().all()
