"""The recurrent operators, against their recurrences in float64."""

import itertools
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
from support.targets import FLOATS, GPU, each_target, needs_gpu

floats = st.sampled_from(FLOATS)
CONV, CHUNK, RECURRENT = "causal_conv1d", "chunk_gated_delta_rule", "recurrent_gated_delta_rule"
GATING = "fused_gated_delta_net_gating"


def delta_rule(q, k, v, g, beta, state, normalizes=True, scale=None):
    """Of one request, with no batch dimension."""
    q, k, v, g, beta, state = map(exact, (q, k, v, g, beta, state))
    if normalizes:
        q, k = (x / (x.square().sum(-1, keepdim=True) + 1e-6).sqrt() for x in (q, k))
    q, k = (x.repeat_interleave(v.shape[1] // x.shape[1], 1) for x in (q, k))
    out = torch.empty_like(v)
    for t in range(len(v)):
        state = state * g[t].exp()[:, None, None]
        error = v[t] - torch.einsum("hvk,hk->hv", state, k[t])
        state = state + torch.einsum("h,hv,hk->hvk", beta[t], error, k[t])
        out[t] = torch.einsum("hvk,hk->hv", state, q[t]) * (scale or q.shape[-1] ** -0.5)
    return out, state


class Requests:
    """A random batch, ragged or not, and a random way to address a pool of 9 states."""

    def __init__(self, arena, lengths, may_be_ragged=True):
        self.arena, self.count, self.options = arena, arena.choice(1, 3, 4), {}
        index_dtype = arena.choice(torch.int32, torch.int64)

        def give(name, values, dtype=index_dtype):
            self.options[name] = arena.place(torch.tensor(values, dtype=dtype))
            return values

        if may_be_ragged and arena.flag():
            ends = itertools.accumulate(arena.choice(*lengths) for _ in range(self.count))
            offsets = give("cu_seqlens", [0, *ends])
            self.shape = 1, offsets[-1]
            self.tokens = [(0, slice(*each)) for each in itertools.pairwise(offsets)]
        else:
            self.shape = self.count, arena.choice(*lengths)
            self.tokens = [(r, slice(None)) for r in range(self.count)]
        self.sources, self.targets = list(range(self.count)), None
        self.resumes = [True] * self.count
        if arena.flag():
            rows = arena.permutation(9).tolist()
            self.options["pad_slot_id"] = rows.pop()
            padded = [arena.choice(x, x, x, -1, self.options["pad_slot_id"]) for x in rows]
            self.sources = give("initial_state_indices", padded[: self.count])
            if arena.flag():
                moved = [arena.choice(rows[r], padded[4 + r]) for r in range(self.count)]
                self.targets = give("final_state_indices", moved)
        if arena.flag():
            flags = [arena.flag() for _ in range(self.count)]
            self.resumes = give("has_initial_state", flags, arena.choice(torch.bool, torch.uint8))

    def states(self, shape, dtype):
        """The pool, and the final states if they go elsewhere."""
        pool = self.arena.random([9, *shape], dtype, written=self.targets is not None)
        return pool, None if self.targets else self.arena.output([self.count, *shape], dtype)

    def expect(self, step, pool, out, final):
        """`step(tokens, state)` gives a request's outputs and its last state."""
        out, final = exact(out), exact(pool if final is None else final)
        for r, source in enumerate(self.sources):
            target = self.targets[r] if self.targets else r
            if {source, target if self.targets else 9} & {-1, self.options.get("pad_slot_id")}:
                continue
            state = exact(pool[source]) * self.resumes[r]
            out[self.tokens[r]], final[target] = step(self.tokens[r], state)
        return out, final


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
        op(*inputs, pool, **options, out=out, final_state=final)
        assert_written(out, expected[0], 2e-6)
        assert_written(pool if final is None else final, expected[1], 2e-6)


def prompt(device, tokens, dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    shapes = (1, 128), (1, 128), (2, 128), (2,), (2,)
    q, k, v, g, beta = (torch.randn(1, tokens, *x, generator=generator).to(device) for x in shapes)
    state = torch.randn(1, 2, 128, 128, generator=generator).to(device)
    return [q.to(dtype), k.to(dtype), v.to(dtype), -g.abs() / 8, beta.sigmoid()], state


@pytest.mark.parametrize(
    "cuts", [[], [1], [64, 128], [63, 64, 65, 66, 199], range(1, 200)], ids=len
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_prompt_may_be_split_anywhere(cuts, dtype, device):
    inputs, state = prompt(device, 200, dtype)
    expected = delta_rule(*(x[0] for x in inputs), state[0])
    whole, outputs = ops.chunk_gated_delta_rule(*inputs, state, use_qk_l2norm=True), []
    for part in zip(*(x.tensor_split(list(cuts), 1) for x in inputs), strict=True):
        op = getattr(ops, RECURRENT if part[0].shape[1] == 1 else CHUNK)
        out, state = op(*part, state, use_qk_l2norm=True)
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
    out, state = op(*inputs, state, use_qk_l2norm=True)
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
@given(st.data(), st.sampled_from([64, 1, 37, 1100]), st.sampled_from([4, 4, 1, 2, 8]), floats)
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
