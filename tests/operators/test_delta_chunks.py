"""Prompts of 16 bits, which Hopper takes in chunks, against the recurrence in float64."""

import itertools
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import exact
from support.arena import Arena
from support.recurrent import Requests, delta_rule, prompt
from support.targets import FLOATS, GPU, each_target, needs_gpu

CHUNK = "chunk_gated_delta_rule"
HALVES = [torch.bfloat16, torch.float16]
each_half = pytest.mark.parametrize("dtype", HALVES, ids=str)


def assert_near(actual, expected, dtype, units=1):
    """Each product rounds its factors to `dtype`. So the whole is within a unit in its last place,
    and each vector within four, of its own length or of a usual one."""
    unit = units * max(torch.finfo(each).eps for each in (dtype, actual.dtype))
    assert torch.equal(actual.isnan().cpu(), expected.isnan())
    errors, lengths = (x.nan_to_num().norm(dim=-1) for x in (exact(actual) - expected, expected))
    assert errors.norm() <= unit * lengths.norm()
    assert (errors <= 4 * unit * lengths.clamp(min=lengths.square().mean().sqrt())).all()


def assert_follows_recurrence(op, inputs, state, units=1):
    expected = delta_rule(*(x[0] for x in inputs), state[0])
    for actual, reference in zip(op(*inputs, state, use_qk_l2norm=True), expected, strict=True):
        assert_near(actual[0], reference, inputs[0].dtype, units)


@each_target(CHUNK)
@given(
    st.data(),
    st.sampled_from([(128, 128), (64, 64), (128, 64), (64, 192)]),
    st.sampled_from(HALVES),
    st.sampled_from(FLOATS),
)
def test_requests_of_any_length(op, data, sizes, dtype, state_dtype):
    with Arena(data, op.device) as arena:
        requests = Requests(arena, [70, 0, 1, 17, 63, 64, 65, 128, 400])
        (key_size, value_size), key_heads = sizes, arena.choice(1, 2)
        heads, normalizes = key_heads * arena.choice(2, 1), arena.flag()
        scale, rows = arena.choice(None, 0.25), requests.shape
        widths = [key_heads * key_size] * 2 + [heads * value_size]
        qkv = (arena.values([*rows, sum(widths)], dtype) / (3 * key_size**0.5)).to(op.device)
        q, k, v = (
            x.unflatten(-1, (count, x.shape[-1] // count))
            for x, count in zip(qkv.split(widths, -1), (key_heads, key_heads, heads), strict=True)
        )
        g = arena.place(-arena.values([*rows, heads], arena.choice(*FLOATS)).abs() / 32)
        beta = arena.place(arena.values([*rows, heads], arena.choice(*FLOATS)).sigmoid())
        pool, final = requests.states([heads, value_size, key_size], state_dtype)
        out, inputs = torch.full(v.shape, math.nan, dtype=dtype).to(op.device), (q, k, v, g, beta)

        def step(tokens, state):
            return delta_rule(*(x[tokens] for x in inputs), state, normalizes, scale)

        expected = requests.expect(step, pool, out, final)
        options = dict(use_qk_l2norm=normalizes, scale=scale, **requests.options)
        op(*inputs, pool, **options, out=out, final_state=final)
        assert_near(out, expected[0], dtype)
        assert_near(pool if final is None else final, expected[1], dtype)


@each_half
@pytest.mark.parametrize("cuts", [[], [1], [64, 128], [63, 64, 65, 66, 599], [17, 300]], ids=str)
def test_a_prompt_may_be_split_anywhere(cuts, dtype, device):
    inputs, state = prompt(device, 600, dtype)
    expected, outputs = delta_rule(*(x[0] for x in inputs), state[0]), []
    for part in zip(*(x.tensor_split(cuts, 1) for x in inputs), strict=True):
        out, state = ops.chunk_gated_delta_rule(*part, state, use_qk_l2norm=True)
        outputs.append(out)
    assert_near(torch.cat(outputs, 1)[0], expected[0], dtype)
    assert_near(state[0], expected[1], dtype)


@each_target(CHUNK)
@each_half
@pytest.mark.parametrize("decay", [0.0, -1.5, -30.0, -1e4, -3e38, -math.inf])
@pytest.mark.parametrize("tokens", [slice(120), slice(5, None, 37)], ids=["long", "now and then"])
def test_any_decay_stays_finite(op, dtype, decay, tokens):
    inputs, state = prompt(op.device, 150, dtype)
    inputs[3][:, tokens] = decay
    assert_follows_recurrence(op, inputs, state)


@each_target(CHUNK)
@each_half
@pytest.mark.parametrize("noise", [0, 0.1, 1])
def test_keys_that_are_alike(op, dtype, noise):
    """The triangle is then nearly all ones, and its inverse's terms cancel."""
    (q, k, v, g, beta), state = prompt(op.device, 200, dtype)
    inputs = q, k[:, :1] + noise * k, v, g * 0, beta * 0 + 1
    assert_follows_recurrence(op, inputs, state, units=4)


@each_target(CHUNK)
@each_half
def test_keys_and_queries_of_any_length(op, dtype):
    (q, k, *others), state = prompt(op.device, 150, dtype)
    factors = torch.tensor([1, 0, 1e-3, 300, 0.03] * 30, dtype=dtype, device=op.device)[
        :, None, None
    ]
    assert_follows_recurrence(op, (q * factors.roll(1), k * factors, *others), state)


@each_target(CHUNK)
@pytest.mark.parametrize("poison", [math.nan, math.inf])
def test_a_request_ignores_its_neighbours(op, poison):
    inputs, state = prompt(op.device, 200, torch.bfloat16)
    expected = delta_rule(*(x[0, 30:105] for x in inputs), state[0])
    for x, tokens in itertools.product(inputs, (slice(30), slice(105, None))):
        x[:, tokens] = poison
    offsets, pool = torch.tensor([0, 30, 105, 120], device=op.device), state.repeat(3, 1, 1, 1)
    out, final = op(*inputs, pool, cu_seqlens=offsets, use_qk_l2norm=True)
    assert_near(out[0, 30:105], expected[0], torch.bfloat16)
    assert_near(final[1], expected[1], torch.bfloat16)


@each_target(CHUNK)
def test_a_state_may_be_transposed(op):
    inputs, state = prompt(op.device, 70, torch.bfloat16)
    assert_follows_recurrence(op, inputs, state.mT)


@needs_gpu
def test_a_captured_call_reads_its_requests_anew():
    inputs, state = prompt(GPU, 300, torch.bfloat16)
    pool, out = state.repeat(4, 1, 1, 1), torch.zeros_like(inputs[2])
    offsets, rows = torch.zeros(3, dtype=torch.int32, device=GPU), torch.full([2], -1, device=GPU)
    indices = dict(cu_seqlens=offsets, initial_state_indices=rows, final_state_indices=rows)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        ops.chunk_gated_delta_rule(*inputs, pool, use_qk_l2norm=True, **indices, out=out)
    for cut, slots in (100, [3, 0]), (299, [1, 2]):
        offsets.copy_(torch.tensor([0, cut, 300]))
        rows.copy_(torch.tensor(slots))
        graph.replay()
        for tokens, slot in zip((slice(cut), slice(cut, None)), slots, strict=True):
            expected = delta_rule(*(x[0, tokens] for x in inputs), state[0])
            assert_near(out[0, tokens], expected[0], torch.bfloat16)
            assert_near(pool[slot], expected[1], torch.bfloat16)


@needs_gpu
def test_many_long_prompts_give_the_same_bits():
    inputs, state = prompt(GPU, 2000, torch.bfloat16)
    many = (x.repeat(100, *[1] * (x.ndim - 1)) for x in (*inputs, state))
    alone = ops.chunk_gated_delta_rule(*inputs, state, use_qk_l2norm=True)
    for each, one in zip(ops.chunk_gated_delta_rule(*many, use_qk_l2norm=True), alone, strict=True):
        assert torch.equal(each, one.expand_as(each))
