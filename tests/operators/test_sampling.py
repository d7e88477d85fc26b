import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical
from support.arena import Arena, shapes
from support.sampling import assert_follows, assert_is_drawn, distribution, philox
from support.targets import DOUBLES, FLOATS, GPU, INTEGERS, each_target, needs_gpu

SAMPLER = "top_k_top_p_sampling_from_logits"


@each_target("argmax")
@given(st.data(), shapes(0), st.sampled_from([*FLOATS, *DOUBLES, *INTEGERS]), st.booleans())
def test_argmax(op, data, shape, dtype, keepdim):
    with Arena(data, op.device) as arena:
        values = arena.values(shape, dtype)
        if dtype.is_floating_point:
            values = values.round()  # For ties.
            values[values == -2] = arena.choice(-math.inf, math.nan, math.inf)
        dim = arena.choice(None, *range(-len(shape), len(shape)))
        expected = values.argmax(dim, keepdim)
        out = arena.output(expected.shape, torch.int64)
        op(arena.place(values), dim, keepdim, out)
        assert_identical(out, expected)


@each_target("argmax")
@pytest.mark.parametrize("width", [151936, 1_000_001])
def test_argmax_takes_the_first_of_a_long_row(op, width):
    x = torch.zeros(3, width, device=op.device)
    x[0, [77777, 150000]] = x[1, -1] = 1
    assert op(x, 1, False).tolist() == [77777, width - 1, 0]


def sample(op, logits, k, p, *, draws=1, order="top_k_first", check_nan=False, seed=0, **more):
    """Gives [draws, rows]."""
    logits = logits.to(op.device).repeat(draws, 1)
    k, p = torch.full([len(logits)], k), torch.full([len(logits)], p, dtype=torch.float64)
    options = {"filter_apply_order": order, "deterministic": True, "check_nan": check_nan}
    return op(logits, k, p, **options, seed=seed, **more).cpu().view(draws, -1)


@each_target(SAMPLER)
@pytest.mark.parametrize("order", ["top_k_first", "joint"])
@pytest.mark.parametrize(
    ("vocabulary", "k", "p"),
    [(50, 0, 1), (50, 99, 0), (333, 7, 1), (333, -1, 0.6), (2500, 40, 0.5), (2500, 1500, 0.9)],
)
def test_draws_follow_the_filtered_distribution(op, order, vocabulary, k, p):
    logits = 2 * torch.randn(vocabulary, generator=torch.Generator().manual_seed(vocabulary))
    tokens = sample(op, logits[None], k, p, draws=4000, order=order)
    assert_follows(tokens, distribution(logits, k, p, order))


@each_target(SAMPLER, slots=[0, 8])
@pytest.mark.parametrize("temperature", [0.3, 2.0])
def test_temperature(op, temperature):
    logits = torch.linspace(-2, 2, 30)
    tokens = sample(op, logits[None], 20, 0.9, draws=4000, temperature=temperature)
    assert_follows(tokens, distribution(logits, 20, 0.9, "top_k_first", temperature))
    assert sample(op, logits[None], 20, 0.9, draws=9, temperature=0).unique().tolist() == [29]


def test_the_reference_generator_gives_the_published_value():
    assert philox(0, 0) == 0xE169C58D_6627E8D5


@each_target(SAMPLER, slots=[0, 8])
@given(
    st.data(),
    st.sampled_from([1, 9, 1000, 5003, 40000, 151936]),
    st.sampled_from([*FLOATS, *DOUBLES]),
)
def test_each_draw_is_the_one_that_the_generator_defines(op, data, vocabulary, dtype):
    with Arena(data, op.device) as arena:
        logits = arena.place((arena.values([3, vocabulary], torch.float32) * 3).to(dtype))
        k = torch.tensor([arena.choice(0, 1, 5, 50, 190, 1024, 3000) for _ in range(3)])
        p = torch.tensor([arena.choice(1.0, 0.31, 0.93) for _ in range(3)])
        heat = torch.tensor([arena.choice(1.0, 0.7) for _ in range(3)])
        order = arena.choice("top_k_first", "joint")
        seed, offset = arena.choice(0, 2**40 + 1), arena.choice(0, 2**32 - 2)
        rows = arena.choice(None, torch.tensor([2, 2, 0, 1]), torch.tensor([1], dtype=torch.int32))
        out = arena.output(*(([3], torch.int32) if rows is None else (rows.shape, rows.dtype)))

        def anywhere(tensor):
            return arena.place(tensor) if arena.flag() else tensor

        op(
            *(logits, anywhere(k), anywhere(p), None if rows is None else arena.place(rows)),
            *(order, True, False),
            *(anywhere(torch.tensor(n)) if arena.flag() else n for n in (seed, offset)),
            *(anywhere(heat), out),
        )
        for index, token in enumerate(out.tolist()):
            row = index if rows is None else rows[index]
            shares = distribution(logits[row], k[row], p[row], order, heat[row])
            assert_is_drawn(token, shares, philox(seed, offset + index))


@needs_gpu
def test_the_gpu_draws_what_the_cpu_draws():
    logits = torch.randn(300, 20000, generator=torch.Generator().manual_seed(0))
    parameters = torch.arange(300) % 70, torch.linspace(0.1, 1, 300), None
    cpu, gpu = (
        ops.top_k_top_p_sampling_from_logits(each, *parameters, "top_k_first", True, False, 5, 0)
        for each in (logits, logits.to(GPU))
    )
    assert_identical(gpu, cpu)


@each_target(SAMPLER, slots=[0, 8])
def test_rows_with_no_finite_logit(op):
    logits = torch.full([3, 32000], -math.inf)
    logits[0], logits[2, 7] = math.nan, 0
    tokens = sample(op, logits, 50, 0.9, draws=20)
    assert ((tokens >= 0) & (tokens < 32000)).all()
    assert (tokens[:, 2] == 7).all()


@each_target(SAMPLER, slots=[0, 8])
@pytest.mark.parametrize(("k", "p", "kept"), [(0, 1, 8), (3, 1, 3), (0, 0.5, 4), (1, 1, 1)])
def test_a_row_of_only_minus_infinity_is_a_row_of_ties(op, k, p, kept):
    tokens = sample(op, torch.full([1, 8], -math.inf), k, p, draws=400)
    assert_follows(tokens, (torch.arange(8) < kept).double() / kept)


@each_target(SAMPLER, slots=[0, 8])
def test_a_top_p_of_0_keeps_every_token(op):
    logits = torch.linspace(0, 1, 8)[None]
    tokens = sample(op, logits, 0, 0, draws=400)
    assert torch.equal(tokens, sample(op, logits, 0, 1, draws=400))
    assert len(tokens.unique()) == 8


@each_target("softmax", "argmax")
def test_other_operators_on_a_row_of_only_minus_infinity(op):
    result = op(torch.full([1, 300], -math.inf, device=op.device), -1)
    assert result.isnan().all() if op.name == "softmax" else result.tolist() == [0]


@each_target(SAMPLER, slots=[0, 8])
def test_the_lower_index_wins_a_tie(op):
    tokens = sample(op, torch.tensor([[0.5, 0.25, 0.25, 0]]).log(), 2, 1.0, draws=20000)
    assert_follows(tokens, torch.tensor([2 / 3, 1 / 3, 0, 0], dtype=torch.float64))
    assert sample(op, torch.zeros(1, 9000), 3, 1.0, draws=99).unique().tolist() == [0, 1, 2]


@each_target(SAMPLER, slots=[0, 8])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("p", [1e-4, 1e-8, 1e-300])
def test_a_tiny_top_p_keeps_the_best(op, dtype, p):
    logits = torch.zeros(1, 4096, dtype=dtype)
    logits[0, 3000] = 1
    assert sample(op, logits, 0, p, draws=200).unique().tolist() == [3000]


@each_target(SAMPLER, slots=[0])
@pytest.mark.parametrize("tenths", range(1, 10))
def test_a_float64_top_p_keeps_its_precision(op, tenths):
    tokens = sample(op, torch.zeros(1, 10), 0, tenths / 10, draws=300)
    assert tokens.unique().tolist() == list(range(tenths))


@each_target(SAMPLER)
def test_an_impossible_token_is_never_drawn(op):
    tokens = sample(op, torch.tensor([[0, 0, -math.inf]]), 0, 1.0, draws=5000)
    assert_follows(tokens, torch.tensor([0.5, 0.5, 0], dtype=torch.float64))


@each_target(SAMPLER)
def test_a_seed_repeats_and_no_seed_does_not(op):
    def draw(**options):
        return sample(op, torch.zeros(1, 1000), 0, 1.0, draws=20, **options).tolist()

    assert draw(seed=3, offset=8) == draw(seed=3, offset=8)
    assert draw(seed=3) != draw(seed=4)
    assert draw(seed=None) != draw(seed=None)


@each_target(SAMPLER, slots=[0])
def test_check_nan(op):
    logits = torch.tensor([[0, 9e9], [math.nan, 0]])
    if op.device == "cpu":
        with pytest.raises(ValueError, match=r"`logits` must hold no NaN, got one at \[1, 0\]"):
            sample(op, logits, 0, 1.0, check_nan=True)
    else:
        assert sample(op, logits, 0, 1.0, check_nan=True).tolist() == [[1, -1]]
