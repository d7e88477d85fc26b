import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena, shapes
from support.targets import DOUBLES, FLOATS, INTEGERS, WIDE_UNSIGNED, each_target

ALL_FLOATS = [*FLOATS, *DOUBLES]
FLOAT8 = [torch.float8_e4m3fn, torch.float8_e5m2]
EVERY_DTYPE = [*ALL_FLOATS, *INTEGERS, *WIDE_UNSIGNED, torch.bool, *FLOAT8]


def broadcastable(arena, shape):
    if arena.flag():
        return shape
    return [arena.choice(size, 1) for size in shape[arena.integer(0, len(shape)) :]]


def operands(arena, shape, dtype):
    inputs = [arena.random(broadcastable(arena, shape), dtype) for _ in range(2)]
    return *inputs, arena.output(shape, dtype)


@each_target("add")
@given(st.data(), shapes(0), st.sampled_from(ALL_FLOATS), st.sampled_from([None, 0.5, -3]))
def test_add(op, data, shape, dtype, alpha):
    with Arena(data, op.device) as arena:
        a, b, out = operands(arena, shape, dtype)
        assert (op(a, b, out) if alpha is None else op(a, b, alpha, out)) is None
        assert_rounded(out, (exact(a) + (alpha or 1) * exact(b)).expand(shape))


@each_target("mul")
@given(st.data(), shapes(0), st.sampled_from(ALL_FLOATS))
def test_mul(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        a, b, out = operands(arena, shape, dtype)
        op(a, b, out)
        assert_rounded(out, (exact(a) * exact(b)).expand(shape))


@each_target("add")
@given(st.data(), shapes(), st.sampled_from([*INTEGERS, *WIDE_UNSIGNED]), st.integers(-3, 3))
def test_add_wraps_integers(op, data, shape, dtype, alpha):
    with Arena(data, op.device) as arena:
        a, b, out = operands(arena, shape, dtype)
        op(a, b, alpha, out)
        assert_identical(out, (a.cpu().long() + alpha * b.cpu().long()).expand(shape).to(dtype))


@each_target("mul")
@given(st.data(), shapes(), st.sampled_from([*INTEGERS, *WIDE_UNSIGNED, torch.bool]))
def test_mul_wraps_integers(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        a, b, out = operands(arena, shape, dtype)
        op(a, b, out)
        assert_identical(out, (a.cpu().long() * b.cpu().long()).expand(shape).to(dtype))


@each_target("add")
def test_add_in_place_on_a_long_odd_vector(op):
    x = torch.arange(1_000_003, dtype=torch.float32, device=op.device)
    op(x, x, 2, x)
    assert torch.equal(x.cpu(), 3 * torch.arange(1_000_003.0))


@each_target("add")
def test_add_keeps_large_integers_exact(op):
    x = torch.tensor([2**62 + 1], device=op.device)
    assert op(x, torch.ones_like(x)).item() == 2**62 + 2


@each_target("cast")
@pytest.mark.parametrize("source", EVERY_DTYPE, ids=str)
@settings(max_examples=2)
@given(st.data(), shapes(0, 3))
def test_cast_between_all_dtypes(op, source, data, shape):
    with Arena(data, op.device) as arena:
        values = (arena.values(shape, torch.float64).abs() * 20).clamp(max=120).to(source)
        x = arena.place(values)
        for target in EVERY_DTYPE:
            out = arena.output(shape, target)
            op(x, out)
            assert_identical(out, values.double().to(target))


@each_target("cast")
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, *FLOAT8], ids=str)
@pytest.mark.parametrize("wide", [torch.float32, torch.float64], ids=str)
def test_cast_rounds_every_value_as_torch_does(op, dtype, wide):
    bits = getattr(torch, f"int{8 * dtype.itemsize}")
    every = torch.arange(256**dtype.itemsize).to(bits).view(dtype)
    widened = torch.empty_like(every, dtype=wide, device=op.device)
    op(every.to(op.device), widened)
    assert_identical(widened, every.to(wide))

    ordered = every.double().sort().values
    ties = ((ordered[1:] + ordered[:-1]) / 2).float()
    around = [ties, ties.nextafter(ties * 2), ties.nextafter(ties / 2), every.float()]
    values = torch.cat(around).to(wide)
    out = torch.empty_like(values, dtype=dtype, device=op.device)
    op(values.to(op.device), out)
    assert_identical(out, values.to(dtype))


@each_target("copy")
@given(st.data(), shapes(0), st.sampled_from(EVERY_DTYPE))
def test_copy(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        source, out = arena.random(broadcastable(arena, shape), dtype), arena.output(shape, dtype)
        op(source, arena.flag(), out)
        assert_identical(out, source.expand(shape))


def silu_and_mul(x):
    gate, up = exact(x).chunk(2, -1)
    return gate * gate.sigmoid() * up


@each_target("silu_and_mul")
@given(st.data(), shapes(), st.sampled_from(ALL_FLOATS))
def test_silu_and_mul(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        x = arena.place(arena.values([*shape[:-1], 2 * shape[-1]], dtype) * arena.choice(1, 40))
        out = arena.output(shape, dtype)
        op(x, out)
        assert_rounded(out, silu_and_mul(x))


@each_target("silu_and_mul")
@pytest.mark.parametrize("shift", [0, 1])
def test_silu_and_mul_with_unaligned_halves(op, shift):
    x = torch.randn(3 * 6840 + 1).to(op.device, torch.float16)[shift:][: 3 * 6840].view(3, -1)
    buffer = torch.full([3 * 3420 + 2], 7, dtype=torch.float16, device=op.device)
    out = buffer[shift:][: 3 * 3420].view(3, -1)
    op(x, out)
    assert_rounded(out, silu_and_mul(x))
    out.fill_(7)
    assert (buffer == 7).all()
