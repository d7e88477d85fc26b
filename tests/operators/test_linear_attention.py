"""The recurrent operators, against their recurrences in float64."""

import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena, shapes
from support.calls import cloned, every_call, same_tensors
from support.recurrent import Requests, delta_rule, prompt
from support.targets import FLOATS, GPU, each_target, needs_gpu

floats = st.sampled_from(FLOATS)
CONV, CHUNK, RECURRENT = "causal_conv1d", "chunk_gated_delta_rule", "recurrent_gated_delta_rule"
GATING = "fused_gated_delta_net_gating"
# Float32 throughout. test_delta_chunks.py has the tensor cores, which round their factors.
BY_TOKEN = dict(chunk_size=1)


def assert_written(actual, expected, absolute):
    """What a skipped request would have written keeps its NaNs."""
    assert torch.equal(actual.isnan().cpu(), expected.isnan())
    assert_rounded(actual.nan_to_num(), expected.nan_to_num(), absolute=absolute)


@each_target(CHUNK, RECURRENT)
@given(
    st.data(),
    st.sampled_from([(128, 128), (64, 64), (256, 8), (20, 37), (48, 80), (1, 1)]),
    floats,
    floats,
)
def test_gated_delta_rule(op, data, sizes, dtype, state_dtype):
    with Arena(data, op.device) as arena:
        is_chunked = op.name == CHUNK
        requests = Requests(arena, [1, 0, 5, 24, 25, 70] if is_chunked else [1, 1, 3], is_chunked)
        (key_size, value_size), key_heads = sizes, arena.choice(1, 2)
        heads, normalizes = key_heads * arena.choice(2, 1), arena.flag()
        scale, rows = arena.choice(None, 0.25), requests.shape
        q, k = (
            arena.place(arena.values([*rows, key_heads, key_size], dtype) / (3 * key_size**0.5))
            for _ in range(2)
        )
        v = arena.random([*rows, heads, value_size], dtype)
        g = arena.place(-arena.values([*rows, heads], arena.choice(*FLOATS)).abs() / 4)
        beta = arena.place(arena.values([*rows, heads], arena.choice(*FLOATS)).sigmoid())
        pool, final = requests.states([heads, value_size, key_size], state_dtype)
        out, inputs = arena.output(v.shape, dtype), (q, k, v, g, beta)

        def step(tokens, state):
            return delta_rule(*(x[tokens] for x in inputs), state, normalizes, scale)

        expected = requests.expect(step, pool, out, final)
        options = dict(use_qk_l2norm=normalizes, scale=scale, **requests.options)
        options |= BY_TOKEN if is_chunked and dtype != torch.float32 else {}
        op(*inputs, pool, **options, out=out, final_state=final)
        assert_written(out, expected[0], 2e-6)
        assert_written(pool if final is None else final, expected[1], 2e-6)


@pytest.mark.parametrize(
    "cuts", [[], [1], [64, 128], [63, 64, 65, 66, 199], range(1, 200)], ids=len
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_prompt_may_be_split_anywhere(cuts, dtype, device):
    inputs, state = prompt(device, 200, dtype)
    expected = delta_rule(*(x[0] for x in inputs), state[0])
    whole, outputs = ops.chunk_gated_delta_rule(*inputs, state, use_qk_l2norm=True), []
    for part in zip(*(x.tensor_split(list(cuts), 1) for x in inputs), strict=True):
        name, options = (RECURRENT, {}) if part[0].shape[1] == 1 else (CHUNK, BY_TOKEN)
        out, state = getattr(ops, name)(*part, state, use_qk_l2norm=True, **options)
        outputs.append(out)
    assert_rounded(torch.cat(outputs, 1)[0], expected[0])
    assert_rounded(state[0], expected[1], absolute=2e-6)
    if device == "cpu":
        torch.testing.assert_close((torch.cat(outputs, 1), state), whole, rtol=0, atol=0)


@each_target(CHUNK)
@pytest.mark.parametrize("decay", [0.0, -1.5, -30.0, -1e4, -3e38, -math.inf])
def test_any_decay_stays_finite(op, decay):
    inputs, state = prompt(op.device, 150, torch.bfloat16)
    inputs[3][:, :100] = decay
    expected = delta_rule(*(x[0] for x in inputs), state[0])
    out, state = op(*inputs, state, use_qk_l2norm=True, **BY_TOKEN)
    assert_rounded(out[0], expected[0])
    assert_rounded(state[0], expected[1], absolute=2e-6)


def test_the_original_s_flags_follow_the_outputs(device):
    inputs, state = prompt(device, 1)
    expected = delta_rule(*(x[0] for x in inputs), state[0])
    for op, before, after in (CHUNK, [None] * 3, [True, 64]), (RECURRENT, [None] * 2, [True]):
        out, final = torch.zeros_like(inputs[2]), torch.zeros_like(state)
        getattr(ops, op)(*inputs, state, *before, out, final, *after)
        assert_rounded(out[0], expected[0])
        assert_rounded(final[0], expected[1])


@each_target(CONV)
@given(st.data(), st.sampled_from([64, 1, 37, 1100]), st.sampled_from([4, 4, 1, 2, 3, 8]), floats)
def test_causal_conv1d(op, data, channels, taps, dtype):
    with Arena(data, op.device) as arena:
        requests, silu = Requests(arena, [1, 0, 2, 9, 40, 300]), arena.flag()
        x = arena.random([*requests.shape, channels], dtype)
        weight = arena.random([channels, 1, taps], dtype)
        bias = arena.random([channels], dtype) if arena.flag() else None
        pool, final = requests.states([channels, taps - 1], dtype)
        out = arena.output(x.shape, dtype)

        def step(tokens, state):
            inputs = torch.cat([state, exact(x[tokens]).T], 1)
            length = inputs.shape[1] - (taps - 1)
            y = sum(exact(weight[..., j]) * inputs[:, j : j + length] for j in range(taps)).T
            y = y + (0 if bias is None else exact(bias))
            return F.silu(y) if silu else y, inputs[:, length:]

        expected = requests.expect(step, pool, out, final)
        op(x, weight, pool, bias, silu=silu, **requests.options, out=out, final_conv_state=final)
        assert_written(out, expected[0], 2e-6)
        assert_identical(pool if final is None else final, expected[1].to(dtype))


@each_target(CONV)
@pytest.mark.parametrize(
    ("old", "resumes", "result", "new"),
    [([1, 2, 3], True, 4321, [2, 3, 4]), ([math.nan] * 3, False, 4000, [0, 0, 4])],
)
def test_a_convolution_reads_one_slot_and_writes_another(op, old, resumes, result, new):
    def tensor(values):
        return torch.tensor(values, device=op.device)

    pool = tensor([[old], [[math.nan] * 3]])
    out = op(
        tensor([[[4.0]]]),
        tensor([[[1.0, 10, 100, 1000]]]),
        pool,
        initial_state_indices=tensor([0]),
        final_state_indices=tensor([1]),
        has_initial_state=tensor([resumes]),
    )
    assert out.item() == result
    assert_identical(pool, tensor([[old], [new]]).float())


@each_target(CONV)
@pytest.mark.parametrize(
    "lengths", [[1] * 40 + [500], [0, 16, 17, 15, 0, 33, 1, 64], [3, 5, 4] * 9]
)
@pytest.mark.parametrize("taps", [4, 3])
def test_uneven_requests_are_convolved_as_if_alone(op, lengths, taps):
    generator = torch.Generator().manual_seed(0)
    shapes = (1, sum(lengths) + 9, 520), (520, 1, taps), (len(lengths), taps - 1, 520)
    x, weight, pool = (torch.randn(each, generator=generator).half() for each in shapes)
    offsets = torch.tensor([2, *lengths]).cumsum(0)
    out, final = torch.full_like(x, math.nan).to(op.device), torch.empty_like(pool).to(op.device)
    inputs = (each.to(op.device) for each in (x, weight, pool.mT))
    op(*inputs, cu_seqlens=offsets.to(op.device), out=out, final_conv_state=final.mT)
    assert out[0, :2].isnan().all() and out[0, -7:].isnan().all()
    for r, (first, end) in enumerate(offsets.unfold(0, 2, 1)):
        padded = exact(torch.cat([pool[r], x[0, first:end]]))
        assert_identical(final[r], padded[1 - taps :].half())
        if end > first:
            expected = F.conv1d(padded.T, exact(weight), groups=520).T
            assert_rounded(out[0, first:end], expected, absolute=2e-6)


@each_target(CHUNK)
def test_a_fresh_request_ignores_what_its_slot_holds(op):
    inputs, state = prompt(op.device, 3)
    expected = op(*inputs, torch.zeros_like(state))
    fresh = torch.tensor([False], device=op.device)
    actual = op(*inputs, state.fill_(math.nan), has_initial_state=fresh)
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@each_target(GATING)
@given(st.data(), shapes(), floats, st.sampled_from([(), (2.0, 3.0)]))
def test_gating(op, data, shape, dtype, softplus):
    with Arena(data, op.device) as arena:
        a, b = (arena.place(arena.values(shape, dtype) * arena.choice(1, 8, 50)) for _ in range(2))
        a_log, bias = (arena.random(shape[-1:], arena.choice(*FLOATS)) for _ in range(2))
        g, beta = (arena.output(shape, torch.float32) for _ in range(2))
        options = dict(zip(("beta", "threshold"), softplus, strict=False))
        op(a_log, a, b, bias, **options, g=g, beta_output=beta)
        steps = F.softplus(exact(a.float() + bias.float()), *softplus)
        assert_rounded(g, -exact(a_log).exp() * steps, absolute=1e-30)
        assert_rounded(beta, exact(b).sigmoid(), absolute=1e-7)


def assert_refused(name, call, error, fragment):
    before = cloned(call)
    with pytest.raises(error, match=f"^{name}: .*{fragment}"):
        getattr(ops, name)(**call)
    assert same_tensors(call, before)


@pytest.mark.parametrize("name", [CONV, CHUNK])
@pytest.mark.parametrize(
    ("argument", "values", "fragment"),
    [
        ("cu_seqlens", [0, 3, 2], "`cu_seqlens` must rise"),
        ("cu_seqlens", [0, 3, 6], "`cu_seqlens` must rise"),
        ("cu_seqlens", [0, 5], r"`initial_state_indices` must have shape \[1\]"),
        ("initial_state_indices", [0, 4], "`initial_state_indices` must hold values below 4"),
        ("final_state_indices", [4, 0], "`final_state_indices` must hold values below 4"),
        ("final_state_indices", [1, 1], "must not repeat a row"),
        ("final_state_indices", [0, 3], "a row that another request reads"),
        ("final_state_indices", None, "exactly one of"),
    ],
)
def test_bad_indices_on_the_cpu(name, argument, values, fragment):
    call = every_call("cpu")[f"{name}/pooled"] | {argument: values and torch.tensor(values)}
    assert_refused(name, call, ValueError, fragment)


@needs_gpu
@pytest.mark.parametrize("name", [CONV, CHUNK])
@pytest.mark.parametrize(
    ("argument", "values"),
    [
        ("cu_seqlens", [-1, 3, 6]),
        ("initial_state_indices", [4, 1 << 40]),
        ("final_state_indices", [4, 1 << 40]),
    ],
)
def test_a_gpu_skips_bad_indices(name, argument, values):
    call = every_call(GPU)[f"{name}/pooled"] | {argument: torch.tensor(values, device=GPU)}
    before = cloned(call)
    getattr(ops, name)(**call)
    assert same_tensors(call, before)


@pytest.mark.parametrize(
    ("name", "argument", "change", "error"),
    [
        (CHUNK, "q", lambda x: x.repeat(1, 1, 1, 9), ValueError),
        (CHUNK, "k", lambda x: x.float(), TypeError),
        (CHUNK, "v", lambda x: x[:, :, :3], ValueError),
        (CHUNK, "g", lambda x: x[..., :2], ValueError),
        (CHUNK, "initial_state", lambda x: x.mT, ValueError),
        (CHUNK, "initial_state", lambda x: x[:3], ValueError),
        (CHUNK, "final_state", lambda x: x.half(), TypeError),
        (CONV, "weight", lambda x: x.repeat(1, 1, 3), ValueError),
        (CONV, "conv_state", lambda x: x[..., :2], ValueError),
        (CONV, "bias", lambda x: x[1:], ValueError),
        (GATING, "dt_bias", lambda x: x[1:], ValueError),
    ],
)
def test_bad_argument(name, argument, change, error, device):
    call = every_call(device)[name]
    assert_refused(name, call | {argument: change(call[argument])}, error, f"`{argument}`")


@pytest.mark.parametrize("scale", [math.nan, math.inf])
def test_the_scale_must_be_finite(scale):
    call = every_call("cpu")[f"{CHUNK}/pooled"] | {"scale": scale}
    assert_refused(CHUNK, call, ValueError, "`scale` must be finite")


@needs_gpu
@pytest.mark.parametrize("layers", [[0, 0, 0], [0, 1, 0, 1]], ids=str)
def test_captured_steps_see_the_states_that_earlier_ones_wrote(layers):
    """A kernel in a graph loads its state early, unless the one before it writes that."""
    (q, k, v, g, beta), state = prompt(GPU, 64, torch.bfloat16)
    inputs = [x.transpose(0, 1) for x in (q, k, v, g, beta)]
    x, taps, rows = inputs[2].flatten(2), v[0, :4].flatten(1).T[:, None], torch.arange(64).to(GPU)

    def run(pools, conv_pools):
        indices = dict(initial_state_indices=rows, final_state_indices=rows)
        outputs = [ops.causal_conv1d(x, taps, conv_pools[i], **indices) for i in layers]
        gates = [getattr(ops, GATING)(g[0, 0], g, beta, g[0, 1]) for _ in layers]
        rule = getattr(ops, RECURRENT)
        outputs += [rule(*inputs, pools[i], use_qk_l2norm=True, **indices) for i in layers]
        return outputs, gates, pools, conv_pools

    pools = state.repeat(2, 64, 1, 1, 1), x.new_ones(2, 64, 3, 256).mT
    expected = run(*(each.clone() for each in pools))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        actual = run(*pools)
    graph.replay()
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)
