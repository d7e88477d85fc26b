"""MLA's cache writer and absorbed decode, against float64."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.accuracy import assert_identical, exact
from support.arena import Arena
from support.attention import (
    Scoring,
    Storage,
    assert_attention,
    assert_log_sum_exp,
    attend,
    draw_tree_mask,
    dtypes_on,
    int32,
    paginate,
)
from support.targets import FLOATS, each_target

sizes = st.sampled_from([(576, 512), (24, 16), (320, 256), (301, 77), (256, 256)])


@each_target("concat_and_cache_mla")
@given(st.data(), sizes, st.sampled_from([16, 1, 5]), st.sampled_from(FLOATS))
def test_the_writer(op, data, size, page_size, dtype):
    with Arena(data, op.device) as arena:
        (size, rank), storage = size, Storage(arena, dtype)
        tokens = arena.values([6, size], dtype) * arena.choice(1, 5000)
        tokens[0, :2] = torch.tensor([math.nan, -math.inf])
        slots = arena.permutation(7 * page_size + 2)[: arena.choice(6, 3, 0)] - 2
        before = torch.ones(7, page_size, size)
        cache = arena.place(
            before.to(storage.dtype).view(storage.given), written=True, dense_rows=True
        )
        scale = torch.tensor(storage.scale)

        op(
            *(arena.place(each, dense_rows=True) for each in (tokens[:, :rank], tokens[:, rank:])),
            cache,
            arena.place(slots, contiguous=True),
            storage.name,
            scale.to(op.device) if arena.flag() else storage.scale,
        )
        codes, largest = tokens[: len(slots)].float(), torch.finfo(storage.dtype).max
        if storage.name != "auto":
            codes = (codes / scale).clamp(-largest, largest)
        before.flatten(0, 1)[slots[slots >= 0]] = codes[slots >= 0]
        assert_identical(cache.view(storage.dtype), before.to(storage.dtype))


@each_target("flash_mla_with_kvcache")
@given(st.data(), sizes, st.sampled_from([16, 1, 5, 40]), st.sampled_from([64, 1, 16, 23]))
def test_decode(op, data, size, heads, page_size):
    with Arena(data, op.device) as arena:
        (size, rank), dtype = size, arena.choice(*dtypes_on(op.device))
        storage, scoring = Storage(arena, dtype), Scoring(arena.choice(0.05, None), arena.flag())
        lengths = [arena.choice(70, 1, 0, 513, 1100) for _ in range(arena.integer(1, 3))]
        latents = [storage.codes(length, size) for length in lengths]
        pages, table = paginate(latents, page_size, arena.permutation)
        batch, queries = len(lengths), arena.integer(1, 4)
        q = arena.random([batch, queries, heads, size], dtype, dense_rows=True)
        mask = draw_tree_mask(arena, batch, queries)
        out = arena.output([batch, queries, heads, rank], dtype, dense_rows=True)
        lse = arena.output([batch, heads, queries], torch.float32)

        op(
            *(q, storage.place(pages), arena.place(table, dense_rows=True)),
            *(int32(lengths, op.device), rank, scoring.softmax_scale, scoring.causal),
            num_splits=arena.choice(0, 1, 3),
            return_softmax_lse=True,
            tree_mask=mask,
            **storage.options(k_scale=1),
            out=out,
            softmax_lse=lse,
        )
        for b, codes in enumerate(latents):
            keys = exact(codes)[:, None] * storage.scale
            own_mask = None if mask is None else mask[b]
            for head in range(heads):  # Spares the reference a copy of the keys for each.
                own = slice(head, head + 1)
                expected = attend(q[b, :, own], keys, keys[..., :rank], scoring, tree_mask=own_mask)
                assert_attention(out[b, :, own], expected[0])
                assert_log_sum_exp(lse[b, own], expected[1])


@each_target("flash_mla_with_kvcache")
def test_rotary_channels_are_scored_and_not_summed(op):
    cache, q = torch.zeros(1, 2, 576), torch.zeros(1, 1, 16, 576)
    cache[0, 1, :513], q[..., 512] = 1, 16
    indices = int32([[0]], op.device), int32([2], op.device)
    out = op(*(each.to(op.device, torch.float16) for each in (q, cache)), *indices, 512, 192**-0.5)
    assert_attention(out, torch.full([1, 1, 16, 512], 0.7604, dtype=torch.float64))


@each_target("flash_mla_with_kvcache")
@pytest.mark.parametrize("cache_dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2])
@pytest.mark.parametrize("length", [3, 96, 97, 611])
def test_odd_counts_of_keys_and_channels_in_bfloat16(op, cache_dtype, length):
    """Some CPUs multiply both in pairs."""
    generator = torch.Generator().manual_seed(0)
    q = torch.randn(1, 3, 16, 301, generator=generator).to(op.device, torch.bfloat16)
    cache = torch.randn(1, length, 301, generator=generator).to(op.device, cache_dtype)
    name = {torch.float8_e4m3fn: "fp8", torch.float8_e5m2: "fp8_e5m2"}.get(cache_dtype, "auto")
    indices = int32([[0]], op.device), int32([length], op.device)
    out = op(q, cache, *indices, 77, causal=True, kv_cache_dtype=name)
    keys = exact(cache)[0, :, None]
    assert_attention(out[0], attend(q[0], keys, keys[..., :77], Scoring(causal=True))[0])


@each_target("flash_mla_with_kvcache")
def test_many_long_sequences_of_many_heads(op):
    """On the CPU their partial results are too many to hold at once."""
    generator = torch.Generator().manual_seed(0)
    q, cache = (
        torch.randn(shape, generator=generator).to(op.device, torch.bfloat16)
        for shape in ([1, 1, 128, 576], [1, 1025, 576])
    )
    indices = int32([[0]] * 24, op.device), int32([1025] * 24, op.device)
    out = op(q.expand(24, -1, -1, -1), cache, *indices, 512)
    keys = cache[0, :, None]
    expected = attend(q[0].transpose(0, 1), keys, keys[..., :512], Scoring())[0].transpose(0, 1)
    assert_attention(out, expected.expand(24, -1, -1, -1))


@each_target("flash_mla_with_kvcache")
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_hidden_latent_may_be_nan(op, dtype):
    cache = torch.ones(1, 3, 576, dtype=dtype, device=op.device)
    cache[0, 2] = math.nan
    q = torch.zeros(1, 2, 4, 576, dtype=dtype, device=op.device)
    out = op(q, cache, int32([[0]], op.device), int32([3], op.device), 512, causal=True)
    assert (out[0, 0] == 1).all()
    assert out[0, 1].isnan().all()


@each_target("flash_mla_with_kvcache")
def test_bad_decodes_are_refused(op):
    def ones(*shape):
        return torch.ones(shape, dtype=torch.float16, device=op.device)

    indices = dict(block_table=int32([[0]], op.device), cache_seqlens=int32([2], op.device))
    call = dict(q=ones(1, 1, 2, 576), k_cache=ones(1, 4, 576), **indices, head_dim_v=512)
    cases = [
        (ValueError, "head size from 1 to 576", dict(q=ones(1, 1, 2, 584))),
        (ValueError, "`k_cache` must have the head size", dict(k_cache=ones(1, 4, 512))),
        (ValueError, "`k_cache` must have rank 3", dict(k_cache=ones(1, 4, 1, 576))),
        (ValueError, "`head_dim_v` must be from 1 to 512", dict(head_dim_v=513)),
        (ValueError, "`head_dim_v` must be from 1 to 512", dict(head_dim_v=-1)),
        (ValueError, "block_table", dict(block_table=int32([[0], [0]], op.device))),
        (ValueError, "`k_scale` must have one", dict(k_scale=ones(2).float())),
        (NotImplementedError, "fp8_ds_mla", dict(kv_cache_dtype="fp8_ds_mla")),
    ]
    if op.device == "cpu":
        cases += [
            (ValueError, "`cache_seqlens` must be from 0 to 4", dict(cache_seqlens=int32([5]))),
            (ValueError, "must name pages from 0 to 0", dict(block_table=int32([[1]]))),
        ]
    for error, message, change in cases:
        with pytest.raises(error, match=message):
            op(**call | change)


@each_target("concat_and_cache_mla")
def test_bad_writes_are_refused(op):
    def ones(*shape):
        return torch.ones(shape, device=op.device)

    cache, slots = 0 * ones(2, 4, 6), torch.tensor([0, 7], device=op.device)
    call = dict(kv_c=ones(2, 4), k_pe=ones(2, 2), kv_cache=cache, slot_mapping=slots)
    cases = [
        (ValueError, "kv_cache", dict(k_pe=ones(2, 3))),
        (ValueError, "k_pe", dict(k_pe=ones(3, 2))),
        (ValueError, "at most 2 slots", dict(slot_mapping=slots.repeat(2))),
        (ValueError, "`scale` must have one", dict(scale=ones(2))),
        (TypeError, "kv_cache", dict(kv_cache_dtype="fp8")),
    ]
    if op.device == "cpu":
        cases += [(ValueError, "slot_mapping", dict(slot_mapping=slots + 1))]
    for error, message, change in cases:
        with pytest.raises(error, match=message):
            op(**call | change)
    assert not cache.any()
