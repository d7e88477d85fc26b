import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_rounded, exact
from support.arena import Arena, widths
from support.attention import Scoring, assert_attention, assert_log_sum_exp, attend
from support.targets import FLOATS, each_target

pytestmark = each_target("merge_attn_states")
shapes = st.sampled_from([[5, 3], [1, 1], [2, 37, 4], [17, 35], [18, 1, 2]])


@given(st.data(), shapes, widths, st.sampled_from(FLOATS))
def test_against_float64(op, data, rows, size, dtype):
    with Arena(data, op.device) as arena:
        values = arena.values([2, *rows, size], dtype)
        lses = arena.values([2, *rows], torch.float32) * arena.choice(1, 100)
        is_empty = arena.indices(lses.shape, 4) == 0
        weights = exact(lses).masked_fill(is_empty, -math.inf)
        expected = (weights.softmax(0).nan_to_num()[..., None] * exact(values)).sum(0)
        expected_lse = weights.logsumexp(0).masked_fill(is_empty.all(0), math.inf).mT
        values[is_empty], lses[is_empty] = math.nan, arena.choice(math.inf, -math.inf)

        reused = arena.choice(None, 0, 1)
        sides = [
            (
                arena.place(values[side], dense_rows=True, written=side == reused),
                arena.place(lses[side].mT, written=side == reused),
            )
            for side in range(2)
        ]
        if reused is None:
            out = arena.output(expected.shape, dtype, dense_rows=True)
            lse = None if arena.flag() else arena.output(expected_lse.shape, torch.float32)
        else:
            out, lse = sides[reused]
        op(*sides[0], *sides[1], out, lse)
        assert_rounded(out, expected)
        if lse is not None:
            assert_log_sum_exp(lse, expected_lse)


def test_either_infinity_is_empty(op):
    first, second = (torch.tensor(x, device=op.device) for x in ([1.0, 0, 0], [5.0, 0, 5]))
    lses = torch.tensor([[0, -math.inf, math.inf], [math.log(3), -math.inf, 2]], device=op.device)
    out, lse = op(first.view(3, 1, 1), lses[:1], second.view(3, 1, 1), lses[1:])
    assert out.flatten().tolist() == pytest.approx([4, 0, 5])
    assert lse.flatten().tolist() == pytest.approx([math.log(4), math.inf, 2])


@pytest.mark.parametrize("cut", [0, 30])
def test_attention_in_two_parts_counts_a_sink_once(op, cut):
    generator = torch.Generator().manual_seed(0)
    q, k, v = (
        torch.randn(1, n, 2, 64, generator=generator).to(op.device, torch.float16)
        for n in (3, 50, 50)
    )
    sinks, options = torch.tensor([4.0, -1], device=op.device), dict(return_softmax_lse=True)
    context = ops.flash_attn_with_kvcache(q, k, v, cache_seqlens=cut, **options)
    rest = ops.flash_attn_with_kvcache(
        q, k[:, cut:], v[:, cut:], causal=True, sinks=sinks, **options
    )
    out, lse = op(*context, *rest)
    expected = attend(q[0], k[0], v[0], Scoring(causal=True), sinks=sinks)
    assert_attention(out[0], expected[0])
    assert_log_sum_exp(lse[0], expected[1])


def test_bad_states_are_refused(op):
    x, lse = torch.ones(3, 2, 8, device=op.device), torch.ones(2, 3, device=op.device)
    for error, message, call in (
        (ValueError, "prefix_lse", (x, lse.T, x, lse)),
        (TypeError, "suffix_lse", (x, lse, x, lse.half())),
        (ValueError, "suffix_output", (x, lse, x[:2], lse)),
        (ValueError, "prefix_output", (x[0], lse, x[0], lse)),
    ):
        with pytest.raises(error, match=message):
            op(*call)
