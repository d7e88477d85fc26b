import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena, widths
from support.targets import FLOATS, each_target

floats = st.sampled_from(FLOATS)


def best(scores, count):
    return scores.sort(dim=-1, descending=True, stable=True).indices[..., :count]


def coarse(arena, shape, dtype):
    """With many ties, and no near ones that rounding could decide."""
    return arena.place((arena.indices(shape, 33) / 4 - 4).to(dtype))


@each_target("topk_softmax", "topk_sigmoid")
@given(
    st.data(), st.sampled_from([3, 1, 37]), st.sampled_from([128, 1, 6, 300]), floats, st.booleans()
)
def test_routers(op, data, tokens, experts, dtype, renormalize):
    with Arena(data, op.device) as arena:
        k, id_dtype = (
            min(arena.choice(8, 1, 40), experts),
            arena.choice(torch.int32, torch.int64, torch.uint32),
        )
        logits = coarse(arena, [tokens, experts], dtype)
        bias = (
            arena.place(arena.indices([experts], 2, torch.float32) * 1.5) if arena.flag() else None
        )
        padding = arena.random([tokens], torch.bool) if arena.flag() else None
        factor = [2.5] * (op.name == "topk_sigmoid")
        weights, ids, sources = (
            arena.output([tokens, k], each) for each in (torch.float32, id_dtype, torch.int32)
        )
        op(logits, bias, padding, renormalize, *factor, weights, ids, sources)

        scores = exact(logits).sigmoid() if factor else exact(logits).softmax(1)
        # The bias is added in float32, which decides the ties among small scores.
        chosen = best(scores.float() + (0 if bias is None else bias.cpu()), k)
        expected = scores.gather(1, chosen)
        if renormalize:
            expected /= expected.sum(1, keepdim=True)
        assert_rounded(weights, expected * math.prod(factor))
        if padding is not None:
            chosen[padding.cpu()] = -1
        assert_identical(ids, chosen.to(id_dtype))
        assert_identical(sources, torch.arange(tokens * k, dtype=torch.int32).view(k, tokens).T)


@each_target("topk_softmax")
@pytest.mark.parametrize("bias", [None, math.nan, -math.inf])
def test_rows_that_are_not_finite_get_distinct_experts(op, bias):
    logits = torch.tensor([[math.nan] * 128, [-math.inf] * 128, list(range(128))], device=op.device)
    weights, ids = (
        torch.empty(3, 8, device=op.device),
        torch.empty(3, 8, dtype=torch.int32, device=op.device),
    )
    op(logits, bias and torch.full([128], bias, device=op.device), None, True, weights, ids, None)
    assert ids[:2].tolist() == [list(range(8))] * 2
    assert ids[2].tolist() == list(range(8) if bias else range(127, 119, -1))
    assert not weights[:2].any()


@each_target("topk_softmax")
def test_thousands_of_experts_are_chosen_in_order(op):
    logits = torch.randint(50, [3, 4000], generator=torch.Generator().manual_seed(0)) / 8
    weights = torch.empty(3, 2000, device=op.device)
    ids = torch.empty(3, 2000, dtype=torch.int64, device=op.device)
    op(logits.to(op.device), None, None, False, weights, ids, None)
    assert_identical(ids, best(logits, 2000))
    assert_rounded(weights, exact(logits).softmax(1).gather(1, ids.cpu()), absolute=1e-7)


@each_target("topksoftmax_infinilm")
def test_the_legacy_router(op):
    logits = torch.tensor([[0.1, 0.6, 0.3]], device=op.device).log()
    values, ids = (
        torch.empty(1, 2, device=op.device),
        torch.empty(1, 2, dtype=torch.int32, device=op.device),
    )
    op(logits, 2, True, values, ids)
    assert ids.tolist() == [[1, 2]]
    assert_rounded(values, exact(torch.tensor([[2 / 3, 1 / 3]])))


@each_target("grouped_topk")
@given(
    st.data(),
    st.sampled_from([(8, 16), (1, 6), (40, 2), (4, 70)]),
    floats,
    st.booleans(),
    st.booleans(),
)
def test_grouped_topk(op, data, layout, dtype, renormalize, uses_sigmoid):
    with Arena(data, op.device) as arena:
        (groups, size), tokens = layout, arena.choice(3, 1, 20)
        kept = arena.integer(1, groups)
        k = min(arena.choice(8, 1, 40), kept * size)
        x = arena.place((arena.indices([tokens, groups * size], 16) / 4 + 0.25).to(dtype))
        bias = arena.place(arena.indices([groups * size], 3).to(arena.choice(*FLOATS)))
        values, ids = (arena.output([tokens, k], each) for each in (torch.float32, torch.int32))
        op(x, bias, groups, kept, k, renormalize, 2.5, uses_sigmoid, values, ids)

        scores = exact(x).sigmoid().to(dtype) if uses_sigmoid else x.cpu()
        biased = (scores + bias.cpu().to(dtype)).view(tokens, groups, size)
        chosen = best(biased.topk(2).values.sum(-1), kept)
        outside = torch.ones(tokens, groups, dtype=torch.bool).scatter(1, chosen, False)
        experts = best(biased.masked_fill(outside[..., None], -math.inf).flatten(1), k)
        expected = exact(scores).gather(1, experts)
        assert_identical(ids, experts.int())
        assert_rounded(
            values, 2.5 * expected / (expected.sum(1, keepdim=True) if renormalize else 1)
        )


@each_target("grouped_topk")
@given(st.data(), st.sampled_from([(8, 20), (1, 6), (40, 2), (4, 70)]), floats, st.booleans())
def test_grouped_topk_with_no_bias(op, data, layout, dtype, uses_sigmoid):
    with Arena(data, op.device) as arena:
        (groups, size), tokens, renormalize = layout, arena.choice(3, 1, 20), arena.flag()
        kept = arena.integer(1, groups)
        k = min(arena.choice(6, 1, 40), kept * size)
        x = arena.place((arena.indices([tokens, groups * size], 64) / 16 + 0.25).to(dtype))
        values, ids = (arena.output([tokens, k], each) for each in (torch.float32, torch.int32))
        op(x, groups, kept, k, renormalize, 2.5, uses_sigmoid, values, ids)

        scores = exact(exact(x).sigmoid().to(dtype) if uses_sigmoid else x)
        experts = []
        for row in scores.tolist():
            runs = [range(first, first + size) for first in range(0, len(row), size)]
            runs.sort(key=lambda run: -max(row[each] for each in run))
            candidates = [(-row[each], each) for run in runs[:kept] for each in run]
            experts.append([each for _, each in sorted(candidates)[:k]])
        expected = scores.gather(1, torch.tensor(experts))
        assert ids.tolist() == experts
        assert_rounded(
            values, 2.5 * expected / (expected.sum(1, keepdim=True) if renormalize else 1)
        )


@each_target("grouped_topk")
def test_with_no_bias_one_finite_score_makes_a_group(op):
    nan = math.nan
    x = torch.tensor([[1, 2, nan, 3], [nan] * 4], device=op.device)
    values, ids = op(x, num_expert_group=2, topk_group=1, topk=1)
    assert (ids.tolist(), values.tolist()) == ([[3], [0]], [[3], [1]])


@each_target("grouped_topk")
def test_grouped_topk_of_scores_that_are_not_finite(op):
    nan, inf = math.nan, math.inf
    x = torch.tensor([[nan, nan, 1, nan, 2, nan], [1, 1, 1, inf, 3, nan]], device=op.device)
    values, ids = op(x, torch.zeros(6, device=op.device), 2, 2, 2, False, 1.0, 0)
    assert (ids.tolist(), values.tolist()) == ([[0, 1], [4, 0]], [[0.5, 0.5], [3, 1]])


@each_target("moe_align_block_size")
@given(
    st.data(),
    st.sampled_from([5, 1, 0, 300, 9000]),
    st.sampled_from([8, 1, 128, 1500]),
    st.sampled_from([16, 1, 5]),
)
def test_moe_align_block_size(op, data, tokens, experts, block_size):
    with Arena(data, op.device) as arena:
        ids = arena.indices([tokens, 4], experts + 2, torch.int32) - 1
        mapping = arena.indices([experts], experts + 2, torch.int32) - 1 if arena.flag() else None
        count = ids.numel()
        capacity = count + min(count, experts) * (block_size - 1) + arena.choice(0, 37)
        outputs = [
            arena.output([each], torch.int32, contiguous=True)
            for each in (capacity, -(-capacity // block_size), 1)
        ]
        inputs = [
            None if each is None else arena.place(each, contiguous=True) for each in (ids, mapping)
        ]
        op(*inputs, experts, block_size, *outputs)

        table = dict(enumerate(range(experts) if mapping is None else mapping.tolist()))
        lists = {expert: [] for expert in range(experts)}
        for position, expert in enumerate(ids.flatten().tolist()):
            lists.get(table.get(expert), []).append(position)
        order, owners = [], []
        for expert, positions in lists.items():
            order += positions + [count] * (-len(positions) % block_size)
            owners += [expert] * (len(order) // block_size - len(owners))
        assert outputs[0].tolist() == order + [count] * (capacity - len(order))
        assert outputs[1].tolist() == owners + [-1] * (len(outputs[1]) - len(owners))
        assert outputs[2].tolist() == [len(order)]


@each_target("moe_sum")
@given(
    st.data(),
    st.sampled_from([3, 1, 20]),
    st.sampled_from([8, 1, 0, 5]),
    widths,
    floats,
    st.integers(0, 2),
)
def test_moe_sum(op, data, tokens, k, width, dtype, optionals):
    with Arena(data, op.device) as arena:
        ids = arena.indices([tokens, k], 8, arena.choice(torch.int32, torch.int64)) - 1
        mapping = torch.tensor([0, -1, 1, 2, -1, 3], dtype=torch.int32)
        taken = [ids > -2, ids >= 0, torch.isin(ids, torch.tensor([0, 2, 3, 5]))][optionals]
        x = arena.values([tokens, k, width], dtype)
        given_ = [arena.place(ids), arena.place(mapping) if optionals == 2 else None] * (
            optionals > 0
        )
        op(
            arena.place(x.masked_fill(~taken[..., None], math.nan)),
            *given_,
            out := arena.output([tokens, width], dtype),
        )
        assert_rounded(out, (exact(x) * taken[..., None]).sum(1))
