"""`cutlass_scaled_mm` on e4m3, by blocks, and with its terms shaped as checkpoints shape them."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded, exact
from support.activations import E4M3, LARGEST, by_channel, dequantized
from support.arena import Arena
from support.targets import FLOATS, each_target

each_product = each_target("cutlass_scaled_mm")


def assert_product(out, a, b, bias=None):
    """Of float64 factors. Float32 sums err by a share of their terms' magnitudes."""
    error = 2e-7 * (a.abs() @ b.abs()).max().item() + 1e-6
    assert_rounded(out, a @ b + (0 if bias is None else exact(bias)), absolute=error)


def random_scales(arena, m, n, k):
    """Both scales, and each one's value for every element of its factor."""

    def scales(*shape):
        return arena.place((arena.values(shape, torch.float32).abs() + 0.1) / 100)

    if arena.flag():
        of_a = scales(*arena.choice([], [1], [1, 1], [m], [m, 1]))
        of_b = scales(*arena.choice([], [1], [n], [n, 1], [1, n]))
        return of_a, of_b, exact(of_a).reshape(-1, 1), exact(of_b).reshape(1, -1)
    groups, width = math.ceil(k / 128), arena.choice(1, 128)
    of_a, of_b = scales(m, groups), scales(groups, math.ceil(n / width))
    each_of_b = by_channel(by_channel(exact(of_b), width, n).T, 128, k).T
    return of_a, of_b, by_channel(exact(of_a), 128, k), each_of_b


@each_product
@given(
    st.data(),
    st.sampled_from([1, 2, 5, 17, 130]),
    st.sampled_from([1, 2, 16, 130, 272, 601]),
    st.sampled_from([0, 7, 128, 192, 256, 1040]),
    st.sampled_from(list(LARGEST)),
)
def test_any_scales_and_layout(op, data, m, n, k, dtype):
    with Arena(data, op.device) as arena:
        plain = {"contiguous": True, "aligned": True} if arena.flag() else {}
        a, b = (arena.random([rows, k], dtype, **plain) for rows in (m, n))
        of_a, of_b, each_of_a, each_of_b = random_scales(arena, m, n, k)
        out = arena.output([m, n], arena.choice(*FLOATS))
        bias = arena.random(arena.choice([n], [1, n], [m, n]), out.dtype) if arena.flag() else None
        op(a, b.T, of_a, of_b, bias, out.dtype, out)
        assert_product(out, exact(a) * each_of_a, exact(b.T) * each_of_b, bias)


@each_product
def test_partial_blocks(op):
    a, b = (torch.ones(shape, device=op.device).to(E4M3) for shape in ([1, 192], [192, 130]))
    of_a, of_b = (torch.tensor(each, device=op.device) for each in ([[1.0, 1]], [[2, 4], [0.5, 1]]))
    assert op(a, b, of_a, of_b, None, torch.bfloat16).tolist() == [[288] * 128 + [576] * 2]


@each_product
@pytest.mark.parametrize("rows", [1, 40])
def test_every_code_of_e4m3(op, rows):
    codes = torch.arange(256, dtype=torch.uint8, device=op.device).view(E4M3)
    weight = torch.zeros(256, 64, device=op.device).to(E4M3)
    weight[:, 3] = codes
    ones, one = torch.ones(rows, 64, device=op.device).to(E4M3), torch.ones(1, device=op.device)
    expected = codes.float().expand(rows, 256)
    assert_identical(op(ones, weight.T, one, one, None, torch.float32), expected)
    assert_identical(op(weight, ones.T, one, one, None, torch.float32), expected.T)


@each_product
@pytest.mark.parametrize("group", [0, 128])
@pytest.mark.parametrize(("m", "n", "k"), [(3, 300, 20000), (2100, 1100, 130)])
def test_what_quantize_gives_over_long_sums_and_many_columns(op, m, n, k, group):
    generator = torch.Generator().manual_seed(0)
    (a, of_a), (b, of_b) = (
        ops.quantize(torch.rand(rows, k, generator=generator).to(op.device), group_size=group)
        for rows in (m, n)
    )
    out = op(a, b.T, of_a, of_b.T, None, torch.float32)
    a, b = (dequantized(x.cpu(), scales.cpu(), group) for x, scales in ((a, of_a), (b, of_b)))
    assert_product(out, a, b.T)


@pytest.mark.parametrize(
    ("of_a", "of_b", "message"),
    [
        ([4], [1], r"`scale_a` must .* \[3, 1\] or \[3\], or by blocks of 128 \[3, 2\], got \[4\]"),
        ([1, 3], [1], "`scale_a` must"),
        ([3, 1], [2, 3], "unless `scale_a` goes by blocks too, got"),
        ([3, 1], [1, 3], r"`scale_b` must have one element, or shape \[1, 300\]"),
        ([3, 2], [1], "`scale_b` must go by blocks"),
        ([3, 2], [3, 2], r"shape \[2, 3\] or \[2, 300\], got \[3, 2\]"),
    ],
)
def test_scales_that_do_not_fit(of_a, of_b, message):
    a, b = torch.ones(3, 256).to(E4M3), torch.ones(256, 300).to(E4M3)
    with pytest.raises(ValueError, match=message):
        ops.cutlass_scaled_mm(a, b, torch.ones(of_a), torch.ones(of_b), None, torch.float16)


def test_a_weight_that_is_not_transposed():
    a, weight, one = torch.ones(4, 256).to(E4M3), torch.ones(100, 256).to(E4M3), torch.ones(1)
    with pytest.raises(ValueError, match="`b` must have a row for each of the 256 columns"):
        ops.cutlass_scaled_mm(a, weight, one, one, None, torch.float16)


def test_the_factors_have_one_dtype():
    a, one = torch.ones(2, 2), torch.ones(1)
    with pytest.raises(TypeError, match="`b` must have dtype float8_e4m3fn, got int8"):
        ops.cutlass_scaled_mm(a.to(E4M3), a.to(torch.int8), one, one, None, torch.float16)


@each_target("i8_gemm")
@pytest.mark.parametrize("bias_rows", [1, 40])
def test_the_originals_name(op, bias_rows):
    generator = torch.Generator().manual_seed(0)
    x, weight, bias = (
        torch.randn(shape, generator=generator).to(op.device)
        for shape in ([40, 64], [48, 64], [bias_rows, 48])
    )
    (a, of_a), (b, of_b) = (ops.quantize(each, dtype=torch.int8) for each in (x, weight))
    op(c := x.new_empty(40, 48), a, of_a, b.T, of_b, bias.expand(40, 48))
    assert_product(c, exact(a) * exact(of_a), (exact(b) * exact(of_b)).T, bias)
