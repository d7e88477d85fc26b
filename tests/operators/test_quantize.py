"""Quantizing activations, alone and behind a norm or a gate."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded, exact
from support.activations import E4M3, LARGEST, quantized
from support.arena import Arena, shapes
from support.targets import FLOATS, each_target

each_dtype = pytest.mark.parametrize("dtype", LARGEST, ids=str)
MODES = [{}, dict(group_size=2), dict(per_tensor=True), dict(ue8m0=True)]


def random_scheme(arena, shape, group_sizes=(0, -1, 1, 7, 32, 128), **layout):
    """The options, and the outputs for them."""
    group_size = arena.choice(*group_sizes)
    per_tensor = group_size <= 0 and arena.flag()
    groups = math.ceil(shape[-1] / group_size) if group_size > 0 else 1
    sizes = [1] if per_tensor else [*shape[:-1], groups]
    scheme = dict(dtype=arena.choice(*LARGEST), group_size=group_size, per_tensor=per_tensor)
    if arena.flag():
        scheme["ue8m0"] = arena.flag()
    else:
        values = arena.values(arena.choice([], [1], sizes, sizes[-1:]), torch.float32)
        scheme["scale"] = arena.place(values.abs() / 100 + 1e-3)
    out = arena.output(shape, scheme["dtype"], **layout)
    return scheme, dict(out=out, scales=arena.output(sizes, torch.float32))


def assert_quantizes(outputs, x, **scheme):
    for actual, expected in zip(outputs, quantized(x, **scheme), strict=True):
        assert actual.shape == expected.shape
        assert_identical(actual, expected)


@each_target("quantize")
@given(st.data(), shapes(), st.sampled_from(FLOATS))
def test_quantize(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        x, (scheme, outputs) = arena.random(shape, dtype), random_scheme(arena, shape)
        op(x, **scheme, **outputs)
        assert_quantizes(outputs.values(), x, **scheme)


@each_target("rms_norm_quantize")
@given(st.data(), shapes(), st.sampled_from(FLOATS))
def test_behind_a_norm(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        x, weight = arena.random(shape, dtype), arena.random(shape[-1:], arena.choice(*FLOATS))
        residual = arena.random(shape, dtype, written=True) if arena.flag() else None
        total = x if residual is None else x + residual
        scheme, outputs = random_scheme(arena, shape)
        op(x, weight, residual, 1e-3, **scheme, **outputs)
        if residual is not None:
            assert_identical(residual, total)
        normed = ops.rms_norm(x if residual is None else residual, weight, 1e-3)
        assert_quantizes(outputs.values(), normed, **scheme)


@each_target("silu_and_mul_quantize")
@given(st.data(), shapes(), st.sampled_from(FLOATS))
def test_behind_a_gate(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        x = arena.random([*shape[:-1], 2 * shape[-1]], dtype)
        scheme, outputs = random_scheme(arena, shape)
        op(x, **scheme, **outputs)
        assert_quantizes(outputs.values(), ops.silu_and_mul(x), **scheme)


@each_target("quantize", "silu_and_mul_quantize", "rms_norm_quantize")
@given(
    st.data(),
    st.sampled_from([(1,), (37,), (2, 3)]),
    st.sampled_from([8, 24, 136, 1024, 4104, 16384, 28672, 40008]),
    st.sampled_from([torch.float16, torch.bfloat16]),
)
def test_dense_rows_of_halves(op, data, rows, width, dtype):
    with Arena(data, op.device) as arena:
        dense, step = dict(contiguous=True, aligned=True), op.name.removesuffix("_quantize")
        x = arena.random([*rows, width * (2 if step == "silu_and_mul" else 1)], dtype, **dense)
        scheme, outputs = random_scheme(arena, [*rows, width], [0, 32, 128, 256], **dense)
        if step == "rms_norm":
            weight = arena.random([width], dtype, **dense)
            residual = arena.random(x.shape, dtype, written=True, **dense) if arena.flag() else None
            total = x if residual is None else x + residual
            op(x, weight, residual, **scheme, **outputs)
            assert_identical(x if residual is None else residual, total)
            floats = ops.rms_norm(total, weight)
        else:
            op(x, **scheme, **outputs)
            floats = x if step == "quantize" else ops.silu_and_mul(x)
        assert_quantizes(outputs.values(), floats, **scheme)


@each_target("quantize")
@each_dtype
@pytest.mark.parametrize("half", [torch.float16, torch.bfloat16], ids=str)
def test_every_half_is_divided_exactly(op, dtype, half):
    halves = torch.arange(-(2**15), 2**15).short().view(half).to(op.device)
    # Quotients by these lie near the ties between codes.
    ties = torch.tensor([1, 3, 1.1875, 1 / 1.0625, 1 / 2.5, 1 / 127.5, 1e-30, 1e30, 1e-44])
    scale = torch.cat([ties, ties.nextafter(2 * ties), ties.nextafter(ties / 4)])[:, None]
    x, scale = halves.view(4, -1).repeat(len(scale), 1), scale.repeat_interleave(4, 0).to(op.device)
    assert_quantizes(op(x, scale, dtype), x, scale=scale, dtype=dtype)
    assert_quantizes(op(x, dtype=dtype, group_size=32), x, dtype=dtype, group_size=32)


@each_target("quantize")
@each_dtype
def test_every_half_and_its_neighbours_round_as_torch_does(op, dtype):
    halves = torch.arange(-(2**15), 2**15).short().view(torch.float16).float()
    x = torch.stack([halves, *(halves.nextafter(halves * each) for each in (0, 2))]).to(op.device)
    one = torch.ones(1, device=op.device)
    assert_quantizes(op(x, one, dtype), x, scale=one, dtype=dtype)


@each_target("quantize", "silu_and_mul_quantize", "rms_norm_quantize")
@pytest.mark.parametrize("mode", MODES[:3], ids=str)
def test_enough_rows_for_several_threads(op, mode):
    x = torch.randn(300, 1002, generator=torch.Generator().manual_seed(0)).bfloat16().to(op.device)
    inputs = [x, x[0].clone()] if op.name == "rms_norm_quantize" else [x]
    step = op.name.removesuffix("_quantize")
    floats = x if step == "quantize" else getattr(ops, step)(*inputs)
    assert_quantizes(op(*inputs, **mode), floats, **mode)


@each_target("quantize")
def test_a_row_of_zeros_has_a_finite_scale(op):
    codes, scales = op(torch.tensor([[0.0, 0, 0, 0], [4, -2, 1, 0]], device=op.device))
    assert codes.float().tolist() == [[0, 0, 0, 0], [448, -224, 112, 0]]
    assert_identical(scales, torch.tensor([[1e-10], [4]]) / 448)


@each_target("quantize")
@each_dtype
@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_what_is_not_finite_shows_in_its_own_scale(op, dtype, mode, bad):
    x = torch.tensor([[1, 2, bad, 4], [5, 6, 7, 8]], device=op.device)
    codes, scales = op(x, dtype=dtype, **mode)
    assert_quantizes([codes, scales], x, dtype=dtype, **mode)
    assert (~scales.isfinite()).sum() == 1


@each_target("quantize")
def test_powers_of_two_round_up(op):
    x = torch.tensor([[0.3], [0.5], [0.501]], device=op.device) * 448
    assert op(x, ue8m0=True)[1].tolist() == [[0.5], [0.5], [1]]


@each_target("quantize", "silu_and_mul_quantize", "rms_norm_quantize")
@pytest.mark.parametrize(
    ("shape", "mode", "sizes"),
    [
        ((0, 128), {}, (0, 1)),
        ((0, 128), dict(per_tensor=True), (1,)),
        ((2, 0), {}, (2, 1)),
        ((2, 0), dict(per_tensor=True), (1,)),
        ((2, 0), dict(group_size=128), (2, 0)),
    ],
)
def test_empty_inputs_count_as_zeros(op, shape, mode, sizes):
    x = torch.ones(shape, device=op.device)
    weight = [x.new_ones(shape[1])] if op.name == "rms_norm_quantize" else []
    codes, scales = op(x, *weight, **mode)
    assert (codes.numel(), codes.dtype, scales.shape) == (0, E4M3, sizes)
    assert_identical(scales, torch.full(sizes, 1e-10) / 448)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (dict(dtype=torch.float8_e5m2), TypeError, "`dtype` must be float8_e4m3fn or int8"),
        (dict(group_size=-2), ValueError, "`group_size` must be positive"),
        (dict(group_size=2**63 - 1), ValueError, "`group_size` must be positive"),
        (dict(group_size=4, per_tensor=True), ValueError, "`per_tensor` leaves no groups"),
        (dict(scale=torch.ones(1), ue8m0=True), ValueError, "but `scale` is given"),
        (dict(scale=torch.ones(3)), ValueError, r"`scale` must broadcast .* \[3, 1\], got \[3\]"),
        (dict(scale=torch.ones(1).half()), TypeError, "`scale` must have dtype float32"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        ops.quantize(torch.ones(3, 8), **options)


@each_target("per_channel_quant_i8")
def test_the_originals_name_by_row(op):
    x = torch.tensor([[254.0, 1, 3, -5], [0, 0, 0, 0]], device=op.device)
    op(x, packed := torch.empty_like(x, dtype=torch.int8), scale := x.new_empty(2, 1))
    assert packed.tolist() == [[127, 0, 2, -2], [0, 0, 0, 0]]
    assert_identical(scale, torch.tensor([[254], [1e-10]]) / 127)


@each_target("per_tensor_quant_i8")
def test_the_originals_name_by_tensor(op):
    x = torch.tensor([[[-254.0, 1]], [[3, 100]]], device=op.device)
    packed, scale = torch.empty_like(x, dtype=torch.int8), x.new_ones(1)
    op(x, packed, scale, None, True)
    assert (packed.flatten().tolist(), scale.item()) == ([-127, 1, 3, 100], 1)
    op(x, packed, scale, None, False)
    assert (packed.flatten().tolist(), scale.item()) == ([-127, 0, 2, 50], 2)
    with pytest.raises(NotImplementedError, match="`zero` must be absent"):
        op(x, packed, scale, x.new_zeros(1), True)


@each_target("per_tensor_dequant_i8")
@given(st.data(), shapes(min_rank=0), st.sampled_from(FLOATS))
def test_dequantizing(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        packed, scale = arena.random(shape, torch.int8), arena.random([1], torch.float32)
        zero = arena.random([1], torch.float32) if arena.flag() else None
        op(x := arena.output(shape, dtype), packed, scale, zero)
        assert_rounded(x, (exact(packed) - (0 if zero is None else zero.item())) * scale.item())
