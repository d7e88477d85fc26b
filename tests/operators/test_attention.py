"""Random problems against the float64 reference."""

import math

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded
from support.arena import Arena
from support.attention import (
    Scoring,
    assert_attention,
    assert_log_sum_exp,
    attend,
    dtypes_on,
    int32,
    offsets,
    paginate,
)
from support.rotary import rotate
from support.targets import each_target

head_counts = st.sampled_from([(1, 1), (4, 2), (7, 1), (8, 2), (18, 1)])
head_sizes = st.sampled_from([128, 64, 256, 8, 60, 96, 131])
thorough = settings(max_examples=2 * settings().max_examples)


def draw_slopes(arena, batch, heads):
    shape = arena.choice(None, None, [heads], [batch, heads])
    if shape is None:
        return None, [None] * batch
    slopes = arena.place(arena.values(shape, torch.float32).abs() / 8)
    return slopes, slopes.expand(batch, heads)


@each_target("flash_attn_varlen_func")
@thorough
@given(st.data(), head_counts, head_sizes, st.sampled_from([None, None, 1, 16, 24, 256]))
def test_varlen(op, data, head_count, size, page_size):
    with Arena(data, op.device) as arena:
        heads, kv_heads = head_count
        dtype, scoring = arena.choice(*dtypes_on(op.device)), Scoring.draw(arena)
        batch = arena.integer(1, 3)
        query_counts = [arena.choice(70, 1, 0, 3, 17, 150) for _ in range(batch)]
        key_counts = [arena.choice(70, 1, 0, 33, 128, 290) for _ in range(batch)]
        q = arena.random([sum(query_counts), heads, size], dtype, dense_rows=True)
        pairs = [arena.values([count, 2, kv_heads, size], dtype) for count in key_counts]
        stored, table = torch.cat(pairs), None
        if page_size:
            stored, table = paginate(pairs, page_size, arena.permutation)
            table = arena.place(table, dense_rows=True)
        value_size = arena.choice(size, size, size // 2, size - 8 or 1, 1)
        k = arena.place(stored[..., 0, :, :], dense_rows=True)
        v = arena.place(stored[..., 1, :, :value_size], dense_rows=True)
        slopes, row_slopes = draw_slopes(arena, batch, heads)
        out = arena.output([len(q), heads, value_size], dtype, dense_rows=True)
        lse = arena.output([heads, len(q)], torch.float32)

        op(
            *(q, k, v, offsets(query_counts, op.device), offsets(key_counts, op.device)),
            *(slopes, table, max(query_counts) + arena.choice(0, 100), max(key_counts)),
            **scoring.varlen(return_attn_probs=True),
            out=out,
            softmax_lse=lse,
            s_dmask=q.new_empty(0),
        )
        expected = [
            attend(queries, *pair.unbind(1), scoring, slope)
            for queries, pair, slope in zip(q.split(query_counts), pairs, row_slopes, strict=True)
        ]
        assert_attention(out, torch.cat([each[0] for each in expected])[..., :value_size])
        assert_log_sum_exp(lse, torch.cat([each[1] for each in expected], 1))


@each_target("flash_attn_with_kvcache")
@thorough
@given(st.data(), head_counts, head_sizes, st.sampled_from([None, None, 1, 16, 24, 256]))
def test_kvcache(op, data, head_count, size, page_size):
    with Arena(data, op.device) as arena:
        heads, kv_heads = head_count
        dtype, scoring = arena.choice(*dtypes_on(op.device)), Scoring.draw(arena)
        batch, queries = arena.integer(1, 3), arena.choice(1, 1, 2, 5, 40)
        lengths = [arena.choice(70, 1, 0, 33, 128, 600) for _ in range(batch)]
        pads = [arena.integer(0, length) for length in lengths] if arena.flag() else None
        rows = arena.permutation(batch).tolist() if arena.flag() else None
        pairs = [arena.values([length, 2, kv_heads, size], dtype) for length in lengths]
        by_row = [pairs[rows.index(row)] for row in range(batch)] if rows else pairs
        if page_size:
            stored, table = paginate(by_row, page_size, arena.permutation)
        else:
            stored, table = torch.nn.utils.rnn.pad_sequence(by_row, True, math.nan), None
        q = arena.random([batch, queries, heads, size], dtype, dense_rows=True)
        slopes, row_slopes = draw_slopes(arena, batch, heads)
        out = arena.output(q.shape, dtype, dense_rows=True)
        lse = arena.output([batch, heads, queries], torch.float32)

        op(
            q,
            *(arena.place(each, dense_rows=True) for each in stored.unbind(-3)),
            cache_seqlens=int32(lengths, op.device),
            cache_batch_idx=rows and int32(rows, op.device),
            cache_leftpad=pads and int32(pads, op.device),
            block_table=None if table is None else arena.place(table, dense_rows=True),
            alibi_slopes=slopes,
            **scoring.kvcache(num_splits=arena.choice(0, 1, 3, 500), return_softmax_lse=True),
            out=out,
            softmax_lse=lse,
        )
        for b, pair in enumerate(pairs):
            expected = attend(
                q[b], *pair[pads[b] if pads else 0 :].unbind(1), scoring, row_slopes[b]
            )
            assert_attention(out[b], expected[0])
            assert_log_sum_exp(lse[b], expected[1])


@each_target("flash_attn_with_kvcache")
@given(st.data(), st.sampled_from([(2, 2), (6, 2), (20, 10)]), st.sampled_from([64, 24, 130]))
def test_decode_over_keys_that_are_split(op, data, head_count, size):
    with Arena(data, op.device) as arena:
        (heads, kv_heads), queries = head_count, arena.choice(1, 2)
        dtype, scoring = arena.choice(*dtypes_on(op.device)), Scoring.draw(arena)
        lengths = [arena.choice(1025, 512, 513, 3), arena.integer(900, 1700)]
        pairs = [arena.values([length, 2, kv_heads, size], dtype) for length in lengths]
        stored = torch.nn.utils.rnn.pad_sequence(pairs, True, math.nan).to(op.device)
        # Peaked scores give whole splits no weight.
        q = arena.values([2, queries, heads, size], dtype).to(op.device) * arena.choice(1, 8)
        out = op(q, *stored.unbind(2), cache_seqlens=int32(lengths, op.device), **scoring.kvcache())
        for b, pair in enumerate(pairs):
            assert_attention(out[b], attend(q[b], *pair.unbind(1), scoring, None)[0])


@each_target("flash_attn_with_kvcache")
@given(st.data(), st.sampled_from([(64, 0), (64, 16), (128, 64), (60, 8)]), st.booleans())
def test_kvcache_appends_and_rotates(op, data, sizes, paged):
    with Arena(data, op.device) as arena:
        size, pairs = sizes
        dtype, scoring = arena.choice(*dtypes_on(op.device)), Scoring.draw(arena)
        queries, appended, interleaved = arena.choice(1, 4, 40), arena.choice(1, 4), arena.flag()
        lengths = arena.choice([0, 30], [15, 15], [60, 1])
        q = arena.random([2, queries, 4, size], dtype, dense_rows=True)
        new = [arena.random([2, appended, 2, size], dtype, dense_rows=True) for _ in range(2)]
        table = arena.permutation(8).view(2, 4) if paged else torch.arange(2).view(2, 1)
        shape = [8, 16, 2, size] if paged else [2, 64, 2, size]
        caches = [arena.random(shape, dtype, dense_rows=True, written=True) for _ in range(2)]
        before = [cache.cpu()[table].flatten(1, 2) for cache in caches]
        angles = arena.values([100, pairs], torch.float64)
        cos, sin = angles.cos().to(dtype), angles.sin().to(dtype)

        out = op(
            *(q, *caches, *new),
            *(arena.place(each, dense_rows=True) if pairs else None for each in (cos, sin)),
            lengths[0] if lengths[0] == lengths[1] else int32(lengths, op.device),
            block_table=table.to(op.device, torch.int32) if paged else None,
            **scoring.kvcache(rotary_interleaved=interleaved),
        )

        def turned(x, positions):
            return rotate(x, cos[positions, None], sin[positions, None], interleaved=interleaved)

        keys, values = (cache.cpu()[table].flatten(1, 2) for cache in caches)
        advances = scoring.causal or scoring.window_size != (-1, -1)
        for b, length in enumerate(lengths):
            fresh = torch.arange(length, length + appended)
            assert_rounded(keys[b, fresh], turned(new[0][b], fresh))
            before[0][b, fresh], before[1][b, fresh] = keys[b, fresh], new[1][b].cpu()
            query = turned(q[b], length + advances * torch.arange(queries)).to(dtype)
            end = length + appended
            assert_attention(out[b], attend(query, keys[b, :end], values[b, :end], scoring)[0])
        assert_identical(keys, before[0])
        assert_identical(values, before[1])


@each_target("flash_attn_varlen_func")
@given(
    st.data(), st.sampled_from([(4, 1), (7, 1), (4, 2), (2, 2)]), st.sampled_from([None, 256, 16])
)
def test_chunked_prefill_as_models_have_it(op, data, head_count, page_size):
    arena, (heads, kv_heads) = Arena(data, op.device), head_count
    query_counts = [arena.choice(300, 1, 64, 129, 520) for _ in range(arena.integer(1, 4))]
    key_counts = [count + arena.choice(0, 0, 7, 400) for count in query_counts]
    q = arena.values([sum(query_counts), heads, 128], torch.bfloat16)
    pairs = [arena.values([count, 2, kv_heads, 128], torch.bfloat16) for count in key_counts]
    stored, table = (
        paginate(pairs, page_size, arena.permutation) if page_size else (torch.cat(pairs), None)
    )
    scoring = Scoring(causal=not arena.flag())
    out = op(
        *(q.to(op.device), *stored.to(op.device).unbind(-3)),
        *(offsets(counts, op.device) for counts in (query_counts, key_counts)),
        *(None, table.to(op.device) if page_size else None, max(query_counts), max(key_counts)),
        **scoring.varlen(),
    )
    for rows, queries, pair in zip(
        out.split(query_counts), q.split(query_counts), pairs, strict=True
    ):
        assert_attention(rows, attend(queries, *pair.unbind(1), scoring)[0])


@each_target("flash_attn_with_kvcache")
@given(st.data(), st.sampled_from([(8, 2), (7, 1), (4, 2), (16, 8)]), st.sampled_from([256, 16]))
def test_paged_decode_as_models_have_it(op, data, head_count, page_size):
    arena, (heads, kv_heads) = Arena(data, op.device), head_count
    lengths = [arena.choice(300, 8, 64, 129, 2100) for _ in range(arena.integer(1, 5))]
    q = arena.values([len(lengths), arena.choice(1, 1, 3, 8), heads, 128], torch.bfloat16)
    pairs = [arena.values([length, 2, kv_heads, 128], torch.bfloat16) for length in lengths]
    stored, table = paginate(pairs, page_size, arena.permutation)
    scoring = Scoring(causal=True)
    out = op(
        *(q.to(op.device), *stored.to(op.device).unbind(-3)),
        cache_seqlens=int32(lengths, op.device),
        block_table=table.to(op.device),
        **scoring.kvcache(),
    )
    for rows, queries, pair in zip(out, q, pairs, strict=True):
        assert_attention(rows, attend(queries, *pair.unbind(1), scoring)[0])


@each_target("flash_attn_with_kvcache")
def test_kvcache_shorthand_reads_the_whole_cache(op):
    q, k, v = (torch.randn(2, n, 2, 64).to(op.device, torch.float16) for n in (3, 50, 50))
    out = op(q, k, v)
    for b in range(2):
        assert_attention(out[b], attend(q[b], k[b], v[b], Scoring())[0])


@each_target("flash_attn_varlen_func")
def test_varlen_shorthand_on_a_long_sequence(op):
    q, k, v = (torch.randn(1100, n, 128).to(op.device, torch.bfloat16) for n in (4, 1, 1))
    ends = offsets([1100], op.device)
    assert_attention(op(q, k, v, ends, ends, 1100, 1100), attend(q, k, v, Scoring())[0])
