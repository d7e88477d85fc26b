import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena, shapes
from support.targets import DOUBLES, FLOATS, INTEGERS, each_target

ALL_FLOATS = [*FLOATS, *DOUBLES]
TANH_GELU = lambda x: F.gelu(x, approximate="tanh")  # noqa: E731
ACTIVATIONS = [
    ("sigmoid", (), torch.sigmoid),
    ("sigmoid_infinilm", (), torch.sigmoid),
    ("silu", (), F.silu),
    ("gelu", ("none",), F.gelu),
    ("gelu", ("tanh",), TANH_GELU),
    ("quick_gelu", (), lambda x: x * (1.702 * x).sigmoid()),
    ("softcap", (30.0,), lambda x: 30 * (x / 30).tanh()),
    ("mul_scalar", (-0.3,), lambda x: -0.3 * x),
    ("gelu_infinilm", ("",), F.gelu),
    ("gelutanh_infinilm", (), TANH_GELU),
    ("relu_infinilm", (), F.relu),
    ("rearrange_infinilm", (), torch.clone),
    ("zeros_infinilm", (), torch.zeros_like),
]
each_activation = pytest.mark.parametrize(("name", "options", "reference"), ACTIVATIONS)


@each_activation
@given(st.data(), shapes(0), st.sampled_from(ALL_FLOATS))
def test_activation(device, name, options, reference, data, shape, dtype):
    with Arena(data, device) as arena:
        in_place = arena.flag()
        x = arena.place(arena.values(shape, dtype) * 3, written=in_place)
        out, expected = x if in_place else arena.output(shape, dtype), reference(exact(x))
        getattr(ops, name)(x, *options, out)
        assert_rounded(out, expected)


@each_activation
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_activation_of_every_finite_value(device, name, options, reference, dtype):
    x = torch.arange(1 << 16).to(torch.int16).view(dtype)
    x = x[x.isfinite()].to(device)
    assert_rounded(getattr(ops, name)(x, *options), reference(exact(x)))


@each_target("swiglu")
@given(st.data(), shapes(), st.sampled_from(ALL_FLOATS))
def test_swiglu_activates_its_second_tensor(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        x, gate = arena.random(shape, dtype), arena.random(shape, dtype)
        op(x, gate, out := arena.output(shape, dtype))
        assert_rounded(out, exact(x) * F.silu(exact(gate)))
        joined = ops.silu_and_mul_infinilm(torch.cat([gate, x], -1))
        assert_identical(joined, out)


@each_target("geglu")
@given(st.data(), shapes(), st.sampled_from(ALL_FLOATS), st.sampled_from(["none", "tanh"]))
def test_gelu_gates(op, data, shape, dtype, approximate):
    with Arena(data, op.device) as arena:
        x, gate = arena.random(shape, dtype), arena.random(shape, dtype)
        expected = exact(x) * F.gelu(exact(gate), approximate=approximate)
        op(x, gate, approximate, out := arena.output(shape, dtype))
        assert_rounded(out, expected)
        joined = arena.place(torch.cat([gate, x], -1).cpu())
        assert_rounded(ops.gelu_and_mul(joined, approximate), expected)


@each_target("swigluoai_and_mul")
@given(st.data(), shapes(), st.sampled_from(FLOATS), st.booleans())
def test_clamped_swiglu(op, data, shape, dtype, interleaved):
    with Arena(data, op.device) as arena:
        gate, up = (arena.values(shape, dtype) * 4 for _ in range(2))
        both = torch.stack([gate, up], -1 if interleaved else -2).flatten(-2)
        alpha, limit = arena.choice((1.702, 7.0), (1.0, 0.5))
        op(arena.place(both), alpha, limit, interleaved, out := arena.output(shape, dtype))
        gate, up = exact(gate).clamp(max=limit), exact(up).clamp(-limit, limit)
        assert_rounded(out, (up + 1) * gate * (alpha * gate).sigmoid())


@each_target("relu")
@given(st.data(), shapes(0), st.sampled_from([*ALL_FLOATS, *INTEGERS]))
def test_relu(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        x = arena.random(shape, dtype)
        op(x, out := arena.output(shape, dtype))
        assert_identical(out, x.relu())


@each_target("relu")
@pytest.mark.parametrize("dtype", ALL_FLOATS, ids=str)
def test_relu_keeps_nan_and_gives_zeros_the_sign_that_torch_does(op, dtype):
    x = torch.tensor([math.nan, -0.0, 0.0, -math.inf] * 16, dtype=dtype, device=op.device)
    assert_identical(op(x), x.relu())
    assert torch.equal(op(x)[1::4].signbit(), x.relu()[1::4].signbit())


@each_target("relu")
def test_relu_into_any_overlap(op):
    x = torch.randn(300, 300, generator=torch.Generator().manual_seed(0)).to(op.device)
    for source, out in ((x, x.T), (x.view(-1)[:-1], x.view(-1)[1:])):
        expected = source.relu()
        op(source, out)
        assert torch.equal(out, expected)


@each_target("fill")
@given(st.data(), shapes(0), st.sampled_from([*ALL_FLOATS, *INTEGERS, torch.bool]))
def test_fill(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        number = arena.choice(0.0, 2.7, 100)
        value = arena.choice(number, torch.tensor(number), torch.tensor(number, device=op.device))
        op(arena.random(shape, dtype), value, out := arena.output(shape, dtype))
        assert_identical(
            out,
            torch.full(
                shape, number, dtype=torch.float32 if torch.is_tensor(value) else torch.float64
            ).to(dtype),
        )


@each_target("fill")
@pytest.mark.parametrize("value", [128, -129, math.nan])
def test_fill_refuses_what_does_not_fit(op, value):
    with pytest.raises(ValueError, match="`value` must fit int8"):
        op(torch.zeros(3, dtype=torch.int8, device=op.device), value)
