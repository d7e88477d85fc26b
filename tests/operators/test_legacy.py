"""The deprecated attention, rotary and sampling operators."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_rounded, exact
from support.arena import Arena
from support.attention import Scoring, assert_attention, attend, dtypes_on, offsets, paginate
from support.rotary import rotate
from support.targets import FLOATS, each_target

index_dtypes = st.sampled_from([torch.int32, torch.int64])


@pytest.mark.parametrize("prefills", [False, True])
@given(st.data(), index_dtypes)
def test_paged_attention(device, prefills, data, index_dtype):
    with Arena(data, device) as arena:
        dtype = arena.choice(*dtypes_on(device))
        keys = [arena.choice(40, 5, 130) for _ in range(3)]
        queries = [arena.choice(5, 1, 3) if prefills else 1 for _ in keys]
        k, v = ([arena.values([each, 2, 64], dtype) for each in keys] for _ in range(2))
        (k_pages, table), (v_pages, _) = (paginate(each, 16, torch.arange) for each in (k, v))
        caches = [arena.place(each.transpose(1, 2), dense_rows=True) for each in (k_pages, v_pages)]
        indices = [table, torch.tensor(keys), *[offsets(queries)] * prefills]
        q = arena.random([sum(queries), 4, 64], dtype, dense_rows=True)
        slopes = arena.place(arena.values([4], torch.float32).abs() / 8) if arena.flag() else None
        out = arena.output(q.shape, dtype, dense_rows=True)
        op = ops.paged_attention_prefill_infinilm if prefills else ops.paged_attention_infinilm
        op(q, *caches, *(arena.place(each.to(index_dtype)) for each in indices), slopes, 0.25, out)
        for *tensors, actual in zip(q.split(queries), k, v, out.split(queries), strict=True):
            assert_attention(actual, attend(*tensors, Scoring(0.25, causal=True), slopes)[0])


@each_target("rotary_embedding_infinilm")
@given(
    st.data(), st.sampled_from([(2, 3), (3,)]), st.sampled_from(FLOATS), index_dtypes, st.booleans()
)
def test_rotary_embedding(op, data, tokens, dtype, index_dtype, adjacent):
    with Arena(data, op.device) as arena:
        pairs = arena.choice(32, 5)
        x = arena.random([*tokens, 2, 2 * pairs], dtype)
        positions = arena.place(arena.indices(arena.choice(tokens, tokens[-1:]), 9, index_dtype))
        sin, cos = (arena.random([9, pairs], dtype) for _ in range(2))
        op(x, positions, sin, cos, adjacent, out := arena.output(x.shape, dtype, dense_rows=True))
        assert_rounded(
            out, rotate(x, cos[positions, None], sin[positions, None], interleaved=adjacent)
        )


@each_target("random_sample_infinilm")
@given(st.data(), st.sampled_from([1, 7, 3000]), st.sampled_from(FLOATS), index_dtypes)
def test_random_sample(op, data, vocabulary, dtype, index_dtype):
    with Arena(data, op.device) as arena:
        logits = arena.random([vocabulary], dtype)
        share, p = arena.choice(0.375, 0.0, 0.875), arena.choice(0.75, 1.0, 0.0)
        k, temperature = arena.choice(50, 1, 3, 0), arena.choice(0.5, 2.0, 0.0)
        op(logits, share, p, k, temperature, out := arena.output([], index_dtype))
        ordered, tokens = exact(logits).sort(descending=True, stable=True)
        sums = (ordered / (temperature or 1)).softmax(0).cumsum(0)
        point = share * min(p, sums[min(k or vocabulary, vocabulary) - 1]) * (temperature > 0)
        assert (
            out.item()
            == tokens[torch.searchsorted(sums, torch.tensor(float(point), dtype=sums.dtype))]
        )


@pytest.mark.parametrize(("k", "p", "kept"), [(None, None, 4), ([2], None, 2), (None, [0.8], 3)])
def test_the_samplers_filters_are_optional(device, k, p, kept):
    logits = torch.tensor([0.4, 0.3, 0.2, 0.1], device=device).log().expand(500, 4)
    filters = [each and torch.tensor(each) for each in (k, p)]
    assert set(ops.top_k_top_p_sampler(logits, *filters).tolist()) == set(range(kept))
    seeded = [
        ops.top_k_top_p_sample_infinilm(logits, *filters, 2**64 - 1, 2**63 + i) for i in (0, 1)
    ]
    assert set(seeded[0].tolist()) == set(range(kept))
    assert torch.equal(seeded[0][1:], seeded[1][:-1])


@pytest.mark.parametrize("seed", [-1, 2**64])
def test_a_seed_must_fit(seed):
    with pytest.raises(ValueError, match=f"`seed`: {seed} does not fit uint64"):
        ops.top_k_top_p_sample_infinilm(torch.ones(1, 4), None, None, seed, 0)
