"""Key counts, packed float8, narrow values, sinks and tree masks, against float64."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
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
    offsets,
    paginate,
)
from support.targets import FLOATS, each_target

head_counts = st.sampled_from([(4, 2), (1, 1), (7, 1), (18, 1)])
sizes = st.sampled_from([(64, 64), (192, 128), (60, 17), (256, 256)])
# A provider says that it lacks these options.
OURS = (0, 8)


def draw_sinks(arena, heads):
    if arena.flag():
        return None
    sinks = 3 * arena.values([heads], arena.choice(*FLOATS))
    sinks[0] = arena.choice(1, 200, -200, -math.inf)
    return arena.place(sinks)


def halves(*shape, device):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator).to(device, torch.float16)


@each_target("flash_attn_varlen_func", slots=OURS)
@given(st.data(), head_counts, sizes, st.sampled_from([16, None, 1, 24]))
def test_an_engine_s_step(op, data, head_count, size, page_size):
    with Arena(data, op.device) as arena:
        (heads, kv_heads), (size, value_size) = head_count, size
        dtype, scoring = arena.choice(*dtypes_on(op.device)), Scoring.draw(arena)
        storage, batch = Storage(arena, dtype), arena.integer(1, 4)
        query_counts = [arena.choice(1, 40, 0, 3) for _ in range(batch)]
        held = [arena.choice(70, 600, 0, 3) for _ in range(batch)]
        is_counted = not arena.flag()
        used = [arena.choice(count, count // 2) if is_counted else count for count in held]
        pairs = [storage.codes(count, 2, kv_heads, size) for count in held]
        for pair, count in zip(pairs, used, strict=True):
            pair[count:] = math.nan
        stored, table = torch.cat(pairs), None
        if page_size:
            stored, table = paginate(pairs, page_size, arena.permutation)
        needs_offsets = not (page_size and is_counted) or arena.flag()
        q = arena.random([sum(query_counts), heads, size], dtype, dense_rows=True)
        sinks, mask = draw_sinks(arena, heads), draw_tree_mask(arena, len(q))
        out = arena.output([len(q), heads, value_size], dtype, dense_rows=True)
        lse = arena.output([heads, len(q)], torch.float32)

        op(
            q,
            storage.place(stored[..., 0, :, :]),
            storage.place(stored[..., 1, :, :value_size]),
            offsets(query_counts, op.device),
            offsets(held if needs_offsets else [-7] * batch, op.device),
            block_table=table.to(op.device) if page_size else None,
            max_seqlen_q=max(query_counts),
            max_seqlen_k=max(used),
            seqused_k=int32(used, op.device) if is_counted else None,
            sinks=sinks,
            tree_mask=mask,
            batch_invariant=op.slot == 0 and arena.flag(),
            **scoring.varlen(return_attn_probs=True),
            **storage.options(k_scale=1, v_scale=0.5),
            out=out,
            softmax_lse=lse,
            s_dmask=q.new_empty(0),
        )
        value_factor = 1 if storage.name == "auto" else 0.5
        for b, rows in enumerate(torch.arange(len(q)).split(query_counts)):
            k, v = (exact(pairs[b][: used[b]]) * storage.scale).unbind(1)
            own_mask = None if mask is None else mask[rows]
            expected = attend(q[rows], k, v * value_factor, scoring, None, sinks, own_mask)
            assert_attention(out[rows], expected[0][..., :value_size])
            assert_log_sum_exp(lse[:, rows], expected[1])


@each_target("flash_attn_with_kvcache", slots=OURS)
@given(st.data(), head_counts, sizes)
def test_a_batch_over_a_cache(op, data, head_count, size):
    with Arena(data, op.device) as arena:
        (heads, kv_heads), (size, value_size) = head_count, size
        dtype, scoring = arena.choice(*dtypes_on(op.device)), Scoring.draw(arena)
        storage = Storage(arena, dtype)
        lengths = [arena.choice(70, 1100, 0, 3) for _ in range(arena.integer(1, 3))]
        pairs = [storage.codes(length, 2, kv_heads, size) for length in lengths]
        stored, table = paginate(pairs, arena.choice(16, 5), arena.permutation)
        batch, queries = len(lengths), arena.choice(1, 4, 20)
        q = arena.random([batch, queries, heads, size], dtype, dense_rows=True)
        sinks, mask = draw_sinks(arena, heads), draw_tree_mask(arena, batch, queries)

        out, lse = op(
            q,
            storage.place(stored[:, :, 0]),
            storage.place(stored[:, :, 1, :, :value_size]),
            cache_seqlens=int32(lengths, op.device),
            block_table=table.to(op.device),
            sinks=sinks,
            tree_mask=mask,
            batch_invariant=op.slot == 0 and arena.flag(),
            **scoring.kvcache(num_splits=arena.choice(0, 1, 3), return_softmax_lse=True),
            **storage.options(k_scale=1, v_scale=1),
        )
        for b, pair in enumerate(pairs):
            k, v = (exact(pair) * storage.scale).unbind(1)
            own_mask = None if mask is None else mask[b]
            expected = attend(q[b], k, v[..., :value_size], scoring, None, sinks, own_mask)
            assert_attention(out[b], expected[0])
            assert_log_sum_exp(lse[b], expected[1])


@each_target("flash_attn_with_kvcache")
@pytest.mark.parametrize("queries", [1, 70])
def test_narrow_values_are_appended(op, queries):
    q, k, v = (
        halves(2, queries, *each, device=op.device) for each in ((4, 192), (2, 192), (2, 128))
    )
    k_cache, v_cache = (halves(2, 300, 2, size, device=op.device) for size in (192, 128))
    end, expected = 200 + queries, v_cache.clone()
    expected[:, 200:end] = v
    out = op(q, k_cache, v_cache, k, v, cache_seqlens=200, causal=True)
    assert_identical(v_cache, expected)
    for b in range(2):
        reference = attend(q[b], k_cache[b, :end], expected[b, :end], Scoring(causal=True))
        assert_attention(out[b], reference[0])


@each_target("flash_attn_with_kvcache", slots=OURS)
@pytest.mark.parametrize("heads", [1, 8])
def test_each_node_of_a_draft_tree_sees_only_its_ancestors(op, heads):
    paths = [[0], [0, 1], [0, 2], [0, 1, 3], [0, 2, 4]]
    mask = torch.tensor([[[node in path for node in range(5)] for path in paths]], device=op.device)
    q, (k, v) = halves(1, 5, heads, 64, device=op.device), halves(2, 1, 25, 1, 64, device=op.device)
    k[0, 22] = v[0, 22] = math.nan
    out = op(q, k, v, causal=True, tree_mask=mask)
    assert out[0, [2, 4]].isnan().all()
    for node in (0, 1, 3):
        seen = [*range(20), *(20 + each for each in paths[node])]
        expected = attend(q[0, [node]], k[0, seen], v[0, seen], Scoring())
        assert_attention(out[0, [node]], expected[0])


@each_target("flash_attn_with_kvcache", slots=OURS)
@pytest.mark.parametrize("splits", [1, 3])
def test_sinks_beyond_any_score(op, splits):
    q, (k, v) = halves(1, 1, 4, 64, device=op.device), halves(2, 1, 600, 1, 64, device=op.device)
    sinks = torch.tensor([math.inf, 1e30, -1e30, math.nan], device=op.device)
    out, lse = op(q, k, v, num_splits=splits, return_softmax_lse=True, sinks=sinks)
    assert not out[0, 0, :2].any()
    assert_identical(lse[0, :2, 0], sinks[:2])
    assert_attention(out[0, :, 2], attend(q[0], k[0], v[0], Scoring())[0][:, 2])
    assert out[0, 0, 3].isnan().all()


def packed_call(device):
    q, (k, v) = halves(3, 2, 64, device=device), halves(2, 5, 2, 64, device=device)
    ends = dict(cu_seqlens_q=offsets([3], device), cu_seqlens_k=offsets([5], device))
    return dict(q=q, k=k, v=v, **ends, max_seqlen_q=3, max_seqlen_k=5, out=torch.ones_like(q))


@each_target("flash_attn_varlen_func", slots=OURS)
def test_bad_options_are_refused(op):
    call = packed_call(op.device)

    def zeros(*shape, dtype=torch.float32):
        return torch.zeros(shape, dtype=dtype, device=op.device)

    cases = [
        (ValueError, "seqused_k", dict(seqused_k=int32([1, 1], op.device))),
        (TypeError, "seqused_k", dict(seqused_k=zeros(1))),
        (ValueError, "sinks", dict(sinks=zeros(3))),
        (TypeError, "sinks", dict(sinks=zeros(2, dtype=torch.int32))),
        (ValueError, "tree_mask", dict(tree_mask=zeros(2, 3, dtype=torch.bool))),
        (TypeError, "tree_mask", dict(tree_mask=zeros(3, 3))),
        (TypeError, "`k` must have dtype", dict(kv_cache_dtype="fp8")),
        (ValueError, "k_scale", dict(k_scale=zeros(3))),
    ]
    if op.device == "cpu":
        message = "`seqused_k` must be from 0 to 5"
        cases += [(ValueError, message, dict(seqused_k=int32([n]))) for n in (-1, 6)]
    for error, message, change in cases:
        with pytest.raises(error, match=message):
            op(**call | change)
    assert (call["out"] == 1).all()


@each_target("flash_attn_varlen_func", slots=range(1, 32))
def test_other_slots_refuse_what_they_lack(op):
    options = dict(batch_invariant=True)
    if op.slot not in OURS:
        options |= dict(
            seqused_k=int32([4], op.device),
            sinks=torch.zeros(2, device=op.device),
            tree_mask=torch.ones(3, 3, dtype=torch.bool, device=op.device),
        )
    for name, value in options.items():
        with pytest.raises(NotImplementedError, match=name):
            ops.flash_attn_varlen_func(
                **packed_call(op.device), **{name: value}, implementation_index=op.slot
            )


@each_target("flash_attn_with_kvcache", slots=OURS)
def test_turning_queries_needs_values_as_wide_as_them(op):
    k, v = halves(1, 1, 1, 64, device=op.device), halves(1, 1, 1, 32, device=op.device)
    cos = halves(1, 8, device=op.device)
    with pytest.raises(NotImplementedError, match="`rotary_cos` needs values as wide"):
        op(k, k.clone(), v.clone(), k, v, cos, cos, 0)
