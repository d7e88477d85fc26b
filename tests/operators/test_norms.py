import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena, shapes
from support.targets import DOUBLES, FIRST_PROVIDER_SLOT, FLOATS, each_target

floats = st.sampled_from(FLOATS)
row_shapes = shapes() | st.sampled_from([(3, 4096), (2, 20000), (2, 2501), (300, 128)])
each_width = pytest.mark.parametrize("width", [24, 128, 256, 392, 768, 1152, 5120, 8192, 16392])


def rms_norm(x, weight, eps):
    x = exact(x)
    return x * exact(weight) / (x.square().mean(-1, keepdim=True) + eps).sqrt()


@each_target("rms_norm")
@given(st.data(), row_shapes, floats, floats, st.sampled_from([None, 1e-5, 0.5]))
def test_rms_norm(op, data, shape, dtype, weight_dtype, eps):
    with Arena(data, op.device) as arena:
        in_place = arena.flag()
        x, weight = (
            arena.random(shape, dtype, written=in_place),
            arena.random(shape[-1:], weight_dtype),
        )
        out = x if in_place else arena.output(shape, dtype)
        expected = rms_norm(x, weight, eps or 1e-6)
        op(x, weight, *([eps] if eps else []), out)
        assert_rounded(out, expected)


@each_target("fused_add_rms_norm")
@given(st.data(), row_shapes, floats, st.booleans())
def test_fused_add_rms_norm(op, data, shape, dtype, weighted):
    with Arena(data, op.device) as arena:
        x, residual = (arena.random(shape, dtype, written=True) for _ in range(2))
        weight = arena.random(shape[-1:], dtype) if weighted else None
        total = (x.float() + residual.float()).to(dtype)
        op(x, residual, weight, 1e-5)
        assert_identical(residual, total)
        assert_rounded(x, rms_norm(total, weight if weighted else torch.ones(1), 1e-5))


@each_target("rms_norm", "fused_add_rms_norm", slots=range(FIRST_PROVIDER_SLOT))
@given(st.data(), row_shapes, floats)
def test_weight_offset(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        x, weight = arena.random(shape, dtype, written=True), arena.random(shape[-1:], dtype)
        expected = rms_norm(x, 1 + exact(weight), 1e-6)
        if op.name == "rms_norm":
            op(x, weight, weight_offset=1, out=x)
        else:
            op(x, torch.zeros_like(x), weight, weight_offset=1)
        assert_rounded(x, expected)


@each_target("rms_norm", slots=range(FIRST_PROVIDER_SLOT))
def test_one_plus_a_small_weight_is_not_rounded_to_one(op):
    x, weight = torch.tensor([[0, 1], [0, 15 / 4096]]).to(op.device, torch.bfloat16)
    assert op(x, weight, 0.0, 1.0)[1] > op(x, 1 + weight, 0.0)[1]


@each_target("layer_norm")
@given(st.data(), row_shapes, floats, floats, st.sampled_from([1e-5, 0.5]))
def test_layer_norm(op, data, shape, dtype, weight_dtype, eps):
    with Arena(data, op.device) as arena:
        in_place = arena.flag()
        x = arena.random(shape, dtype, written=in_place)
        terms = [arena.random(shape[-1:], weight_dtype) if arena.flag() else None for _ in range(2)]
        residual = arena.random(shape, dtype, written=True) if arena.flag() else None
        out = x if in_place else arena.output(shape, dtype)
        total = x.clone() if residual is None else x + residual
        exact_terms = (each if each is None else exact(each) for each in terms)
        expected = F.layer_norm(exact(total), shape[-1:], *exact_terms, eps)
        op(x, *terms, eps, *([] if residual is None else [residual]), out)
        assert_rounded(out, expected, absolute=2e-6)
        if residual is not None:
            assert_identical(residual, total)


def assert_many_rows_have_the_bits_of_a_few(op, reference, width):
    """Rows that fill a GPU take another kernel."""
    generator = torch.Generator().manual_seed(width)
    values = torch.randn(2_400_000 // width + 2, width, generator=generator)
    for dtype in torch.float32, torch.bfloat16:
        weight, x = values[0].to(op.device, dtype), values[1:].to(op.device, dtype)
        out = op(x, weight, eps=1e-5)
        assert_rounded(out, reference(exact(x), exact(weight)), absolute=2e-6)
        assert_identical(out[-50:], op(x[-50:], weight, eps=1e-5))


@each_target("rms_norm", slots=[0])
@each_width
def test_rms_norm_of_many_rows(op, width):
    assert_many_rows_have_the_bits_of_a_few(op, lambda x, w: rms_norm(x, w, 1e-5), width)


@each_target("layer_norm", slots=[0])
@each_width
def test_layer_norm_of_many_rows(op, width):
    assert_many_rows_have_the_bits_of_a_few(op, lambda x, w: F.layer_norm(x, [width], w), width)


@each_target("layer_norm")
def test_layer_norm_far_from_zero(op):
    x = torch.tensor([9999.0, 10001.0], device=op.device).repeat(3, 500)
    assert_rounded(op(x, eps=0.0), exact(x) - 10000)


@each_target("layer_norm", devices=["cpu"], slots=[0])
@pytest.mark.parametrize("width", [7, 4096, 4099])
def test_layer_norm_of_a_constant_row_is_0(op, width):
    x = torch.tensor([[3.3], [1000.1], [-1234.567]]).repeat(1, width)
    assert not op(x, eps=1e-12).any()


@each_target("gated_rms_norm")
@given(st.data(), row_shapes, floats, floats)
def test_gated_rms_norm(op, data, shape, dtype, weight_dtype):
    with Arena(data, op.device) as arena:
        x, gate = arena.random(shape, dtype), arena.random(shape, dtype)
        weight = arena.random(shape[-1:], weight_dtype)
        op(x, gate, weight, 0.1, out := arena.output(shape, dtype))
        assert_rounded(out, rms_norm(x, weight, 0.1) * F.silu(exact(gate)))


@each_target("fused_qk_rms_norm")
@given(st.data(), shapes(), shapes() | st.just((0, 8)), floats)
def test_fused_qk_rms_norm(op, data, q_shape, kv_shape, dtype):
    with Arena(data, op.device) as arena:
        inputs = [arena.random(shape, dtype) for shape in (q_shape, kv_shape)]
        weights = [arena.random(x.shape[-1:], dtype) for x in inputs]
        for out, x, weight in zip(op(*inputs, *weights, 0.1), inputs, weights, strict=True):
            assert_rounded(out, rms_norm(x, weight, 0.1))


@each_target("rms_norm")
def test_rms_norm_of_heads_inside_wider_rows(op):
    rows = torch.randn(3, 4096).to(op.device, torch.bfloat16)
    weight = torch.randn(128).to(op.device, torch.bfloat16)
    heads = rows[:, :2048].view(3, 16, 128)
    expected, rest = op(heads.contiguous(), weight), rows[:, 2048:].clone()
    op(heads, weight, heads)
    assert_identical(heads, expected)
    assert_identical(rows[:, 2048:], rest)


@each_target("rms_norm")
def test_rms_norm_squares_do_not_overflow(op):
    x = torch.tensor([[300], [-60000], [0]]).to(op.device, torch.float16).repeat(1, 4096)
    assert op(x, torch.ones_like(x[0]), 1e-6).tolist() == [[1] * 4096, [-1] * 4096, [0] * 4096]


@each_target("fused_add_rms_norm", slots=[0])
def test_fused_add_rms_norm_of_more_than_a_cache_holds(op):
    rows = torch.randn(2, 3, 4096, generator=torch.Generator().manual_seed(0)).to(op.device)
    x, residual = rows.repeat(1, 700, 1)
    op(x, residual, None, 1e-6)
    op(*rows, None, 1e-6)
    assert torch.equal(torch.stack([x, residual]), rows.repeat(1, 700, 1))


@each_target("softmax")
@given(st.data(), shapes(0) | row_shapes, st.sampled_from([*FLOATS, *DOUBLES]))
def test_softmax(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        rank = max(len(shape), 1)
        dim = arena.integer(-rank, rank - 1)
        source = arena.choice(dtype, dtype, torch.float32, torch.bfloat16)
        in_place = source == dtype and arena.flag()
        x = arena.place(arena.values(shape, source) * 3, written=in_place)
        out = x if in_place else arena.output(shape, dtype)
        expected = exact(x.to(dtype)).softmax(dim)
        op(x, dim, dtype if source != dtype or arena.flag() else None, out)
        assert_rounded(out, expected, absolute=1e-7)


@each_target("softmax")
def test_softmax_of_extreme_rows(op):
    rows = [[1e30, 0, -1e30], [-math.inf, 5, 5], [0, math.nan, 0], [-math.inf] * 3]
    expected = torch.tensor([[1, 0, 0], [0, 0.5, 0.5], [math.nan] * 3, [math.nan] * 3])
    assert_identical(op(torch.tensor(rows, device=op.device), -1), expected)


@each_target("softmax", slots=[0])
@pytest.mark.parametrize("width", [151936, 1_100_001])
def test_softmax_of_a_long_row(op, width):
    x = torch.randn(width, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(
        exact(op(x.to(op.device), 0)), exact(x).softmax(0), rtol=5e-6, atol=0
    )


@pytest.mark.parametrize("suffix", ["", "_infinilm"])
@given(st.data(), shapes(2), floats)
def test_causal_and_scaled_softmax(device, suffix, data, shape, dtype):
    with Arena(data, device) as arena:
        shape = (*shape[:-2], min(shape[-2:]), shape[-1])
        x = arena.random(shape, dtype)
        hidden = torch.ones(shape[-2:], dtype=torch.bool).triu(shape[-1] - shape[-2] + 1)
        getattr(ops, f"causal_softmax{suffix}")(x, out := arena.output(shape, dtype))
        assert_rounded(out, exact(x).masked_fill(hidden, -math.inf).softmax(-1))
        scale = arena.choice(0.3, -2.0, 0.0)
        getattr(ops, f"scaled_softmax{suffix}")(x, scale, out := arena.output(shape, dtype))
        assert_rounded(out, (exact(x) * scale).softmax(-1))
        assert_rounded(ops.softmax_infinilm(x, 0), exact(x).softmax(0))


@each_target("add_rms_norm")
@given(st.data(), row_shapes, floats, floats, st.sampled_from([(), (None,), (0.5,)]))
def test_add_rms_norm(op, data, shape, dtype, weight_dtype, eps):
    with Arena(data, op.device) as arena:
        in_place = arena.flag()
        x, residual = (arena.random(shape, dtype, written=in_place) for _ in range(2))
        weight, total = arena.random(shape[-1:], weight_dtype), x + residual
        outputs = [x, residual] if in_place else [arena.output(shape, dtype) for _ in range(2)]
        op(x, residual, weight, *eps, *outputs)
        assert_identical(outputs[1], total)
        assert_rounded(outputs[0], rms_norm(total, weight, 0.5 if eps == (0.5,) else 1e-6))
