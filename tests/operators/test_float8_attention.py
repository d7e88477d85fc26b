"""Attention over float8 caches, against float64 attention over the numbers that they stand for."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.accuracy import assert_identical, exact
from support.arena import Arena
from support.attention import (
    FLOAT8,
    Scoring,
    assert_attention,
    assert_log_sum_exp,
    attend,
    dtypes_on,
    int32,
    paginate,
)
from support.rotary import rotate
from support.targets import each_target

pytestmark = each_target("flash_attn_with_kvcache")
names = st.sampled_from(list(FLOAT8))


def draw_scale(arena, heads):
    """As it is passed, and as a column."""
    values = arena.choice(None, [0.02], [0.3 / (1 + head) for head in range(heads)])
    if values is None:
        return None, torch.ones(1, 1)
    return arena.place(torch.tensor(values)), torch.tensor(values).view(-1, 1)


@given(
    st.data(),
    names,
    st.sampled_from([(8, 2), (1, 1), (7, 1), (18, 1)]),
    st.sampled_from([128, 64, 256, 8, 60, 96]),
)
def test_decode(op, data, name, head_count, size):
    with Arena(data, op.device) as arena:
        (heads, kv_heads), stored = head_count, FLOAT8[name]
        dtype, scoring = arena.choice(*dtypes_on(op.device)), Scoring.draw(arena)
        lengths = [arena.choice(300, 1, 0, 33, 128, 1100) for _ in range(arena.integer(1, 3))]
        (k_scale, k_column), (v_scale, v_column) = (draw_scale(arena, kv_heads) for _ in range(2))
        scales = torch.stack(torch.broadcast_tensors(k_column, v_column))
        pairs = [
            (arena.values([length, 2, kv_heads, size], torch.float32) / scales).to(stored).float()
            for length in lengths
        ]
        pages, table = paginate(pairs, arena.choice(16, 1, 24, 256), arena.permutation)
        pages = pages.to(stored).view(arena.choice(stored, torch.uint8))
        shape = [len(lengths), arena.choice(1, 1, 2, 40), heads, size]
        layout = dict(dense_rows=True, contiguous=True, aligned=True)
        layout = arena.choice(layout, dict(dense_rows=True))
        q, out = arena.random(shape, dtype, **layout), arena.output(shape, dtype, **layout)
        lse = arena.output([shape[0], heads, shape[1]], torch.float32)

        op(
            q,
            *(arena.place(each, **layout) for each in pages.unbind(-3)),
            cache_seqlens=int32(lengths, op.device),
            block_table=table.to(op.device),
            **scoring.kvcache(num_splits=arena.choice(0, 1, 3), return_softmax_lse=True),
            k_scale=k_scale,
            v_scale=v_scale,
            kv_cache_dtype=name,
            out=out,
            softmax_lse=lse,
        )
        for b, pair in enumerate(pairs):
            expected = attend(q[b], *(exact(pair) * scales).unbind(1), scoring)
            assert_attention(out[b], expected[0])
            assert_log_sum_exp(lse[b], expected[1])


@given(st.data(), names, st.booleans())
def test_new_keys_are_stored_as_the_cache_writers_would(op, data, name, turns):
    with Arena(data, op.device) as arena:
        dtype, stored = arena.choice(*dtypes_on(op.device)), FLOAT8[name]
        q, k, v = (arena.random([1, 3, n, 64], dtype, dense_rows=True) for n in (4, 2, 2))
        k_scale, v_scale = torch.tensor([0.25, 1e-6]), torch.tensor([0.5])
        before = torch.ones(1, 9, 2, 64).to(stored)
        caches = [arena.place(before, dense_rows=True, written=True) for _ in range(2)]
        # Quarter turns are exact, and so leave no doubt about the rounding.
        cos, sin = torch.zeros(9, 16, dtype=dtype), torch.ones(9, 16, dtype=dtype)

        out = op(
            *(q, *caches, k, v),
            *(each.to(op.device) if turns else None for each in (cos, sin)),
            cache_seqlens=5,
            **Scoring().kvcache(),
            k_scale=k_scale.to(op.device),
            v_scale=v_scale.to(op.device),
            kv_cache_dtype=name,
        )
        if turns:
            q, k = (rotate(each, cos[0], sin[0], interleaved=False) for each in (q, k))
        largest, meant = torch.finfo(stored).max, []
        for cache, new, scale in zip(caches, (k, v), (k_scale, v_scale), strict=True):
            expected = before.float()
            expected[:, 5:8] = (new.cpu().float() / scale.view(-1, 1)).clamp(-largest, largest)
            assert_identical(cache, expected.to(stored))
            meant.append(exact(cache)[0, :8] * scale.view(-1, 1))
        assert_attention(out[0], attend(q[0], *meant, Scoring())[0])


@pytest.mark.parametrize("name", ["fp8_e4m3", "fp8_e5m2"])
def test_a_lone_value_comes_back_whatever_its_bits(op, name):
    values = torch.arange(256).to(torch.uint8).view(FLOAT8[name]).view(1, 1, 2, 128)
    q = torch.zeros(values.shape, dtype=torch.float16, device=op.device)
    keys = torch.zeros(values.shape).to(op.device, values.dtype)
    out = op(q, keys, values.to(op.device), **Scoring().kvcache(), kv_cache_dtype=name)
    assert_identical(out, values.half())


def test_bad_caches_and_scales_are_refused(op):
    q = torch.zeros(1, 1, 2, 64, dtype=torch.float16, device=op.device)
    cache = torch.zeros(1, 4, 2, 64).to(op.device, torch.float8_e5m2)
    three = torch.full([3], math.pi, device=op.device)
    for error, message, keywords in (
        (TypeError, "k_cache", {}),
        (TypeError, "k_cache", dict(kv_cache_dtype="fp8_e4m3")),
        (NotImplementedError, "kv_cache_dtype", dict(kv_cache_dtype="int4")),
        (ValueError, "v_scale", dict(kv_cache_dtype="fp8_e5m2", v_scale=three)),
    ):
        with pytest.raises(error, match=message):
            op(q, cache, cache, **Scoring().kvcache(), **keywords)
