import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena
from support.targets import FLOATS, GPU, each_target

floats = st.sampled_from(FLOATS)
extents = st.sampled_from([1, 2, 5, 8, 9, 16, 33, 64, 300])


def sum_error(depth):
    """For a float32 sum of products of standard normal numbers."""
    return 1e-6 * (depth + 4)


@each_target("gemm")
@given(st.data(), extents, extents, extents, floats)
def test_gemm(op, data, m, n, k, dtype):
    with Arena(data, op.device) as arena:

        def operand(rows, columns, transposed):
            shape = [
                *arena.choice(batch, []),
                *((columns, rows) if transposed else (rows, columns)),
            ]
            # Exact in TF32 too.
            tensor = arena.place(arena.values(shape, torch.bfloat16).to(dtype))
            return tensor, exact(tensor).mT if transposed else exact(tensor)

        batch = arena.choice([], [1], [3])
        trans_a, trans_b = arena.choice(None, 0, 1, True), arena.choice(None, False, 1)
        alpha, beta = arena.choice(None, -0.5), arena.choice(None, 0.0, 2.0)
        (a, left), (b, right) = operand(m, k, trans_a), operand(k, n, trans_b)
        c_shape = arena.choice(None, [], [n], [m, 1], [*batch, m, n])
        c = None if c_shape is None else arena.random(c_shape, dtype)
        y = arena.output([*batch, m, n], dtype)
        op(a, b, c, alpha, beta, trans_a, trans_b, y)
        expected = (alpha or 1) * left @ right
        if c is not None:
            expected = expected + (1 if beta is None else beta) * exact(c)
        assert_rounded(y, expected.expand(y.shape), absolute=sum_error(k))


@each_target("gemm")
def test_gemm_accumulates_into_y(op):
    a, y = torch.ones(4, 8, device=op.device), torch.full([4, 4], 10.0, device=op.device)
    op(a, a, y, 2.0, 3.0, False, True, y)
    assert (y == 46).all()


@each_target("gemm")
def test_gemm_never_reads_y_without_c(op):
    a, y = torch.ones(4, 4, device=op.device), torch.full([4, 4], math.nan, device=op.device)
    op(a, a, None, 1.0, 1.0, None, None, y)
    assert (y == 4).all()
    op(a, a, y.fill_(math.nan))
    assert (y == 4).all()


@each_target("linear")
@pytest.mark.parametrize("rows", [1, 20])
def test_linear_of_no_features_is_the_bias(op, rows):
    x, weight = torch.ones(rows, 0, device=op.device), torch.ones(30, 0, device=op.device)
    bias, out = (
        torch.arange(30.0, device=op.device),
        torch.full([rows, 30], math.nan, device=op.device),
    )
    op(x, weight, out=out)
    assert (out == 0).all()
    assert_identical(op(x, weight, bias), bias.expand(rows, 30))


@each_target("matmul")
@given(st.data(), extents, extents, extents, floats)
def test_matmul(op, data, m, n, k, dtype):
    with Arena(data, op.device) as arena:
        a = arena.random(arena.choice([k], [m, k], [3, m, k], [2, 1, m, k], [2, 3, m, k]), dtype)
        b = arena.random(arena.choice([k], [k, n], [3, k, n], [1, k, n], [2, 3, k, n]), dtype)
        expected = exact(a) @ exact(b)
        out = arena.output(expected.shape, dtype)
        op(a, b, out)
        assert_rounded(out, expected, absolute=sum_error(k))


@each_target("linear")
@given(st.data(), st.lists(st.sampled_from([1, 3, 7]), max_size=3), extents, extents, floats)
def test_linear(op, data, rows, n, k, dtype):
    with Arena(data, op.device) as arena:
        x, weight = arena.random([*rows, k], dtype), arena.random([n, k], dtype)
        bias = arena.random([n], dtype) if arena.flag() else None
        out = arena.output([*rows, n], dtype)
        op(x, weight, bias, out)
        expected = exact(x) @ exact(weight).T + (0 if bias is None else exact(bias))
        assert_rounded(out, expected, absolute=sum_error(k))


@each_target("linear")
@pytest.mark.parametrize(
    ("m", "n", "k"),
    [
        (1, 1030, 4099),
        (7, 520, 1024),
        (23, 200, 1000),
        (540, 530, 777),
        (301, 272, 1034),
        (16, 4099, 2056),
        (3, 2001, 8200),
        (13, 13001, 1032),
    ],
)
def test_linear_across_blocks_and_threads(op, m, n, k):
    generator = torch.Generator().manual_seed(0)
    x, weight, bias = (
        torch.randn(shape, generator=generator).to(op.device, torch.bfloat16)
        for shape in ([m, k], [n, k], [n])
    )
    expected = exact(x) @ exact(weight).T + exact(bias)
    assert_rounded(op(x, weight, bias), expected, absolute=sum_error(k))


@each_target("gemm", devices=["cpu"])
@given(st.data(), st.integers(5, 65), st.integers(191, 290), st.integers(511, 1100), floats)
def test_some_dozen_rows_times_a_weight(op, data, m, n, k, dtype):
    with Arena(data, op.device) as arena:
        plain = {"contiguous": True, "aligned": True}
        x = arena.random([m, k], dtype, **arena.choice(plain, {}))
        weight = arena.random([n, k + arena.choice(0, 1, 2)], dtype, **plain)[:, :k]
        y = arena.output([m, n], dtype)
        y.copy_(arena.values([m, n], dtype))
        # In place, so that an output which is finished twice shows.
        expected = exact(x) @ exact(weight).T / 2 + 3 * exact(y)
        op(x, weight, y, 0.5, 3.0, False, True, y)
        assert_rounded(y, expected, absolute=sum_error(k))


@each_target("linear")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("rows", [6, 16, 17, 32, 33, 48, 49, 64])
def test_a_nan_spoils_only_its_row_and_column(op, dtype, rows):
    x, weight = (torch.ones(each, 530, dtype=dtype, device=op.device) for each in (rows, 197))
    x[-1, -1] = weight[-1, 0] = math.nan
    out = op(x, weight)
    assert out[-1].isnan().all() and out[:, -1].isnan().all()
    assert_identical(out[:-1, :-1], torch.full_like(out[:-1, :-1], 530))


@each_target("matmul")
def test_matmul_of_more_batches_than_one_launch_holds(op):
    x = torch.arange(70000.0, device=op.device).view(-1, 1, 1)
    assert_identical(op(x.repeat(1, 1, 2), torch.ones(70000, 2, 1, device=op.device)), 2 * x)


@each_target("cutlass_scaled_mm")
@given(
    st.data(),
    st.sampled_from([1, 17, 130, 300]),
    st.sampled_from([16, 5, 144, 272]),
    st.sampled_from([16, 7, 80, 1040]),
)
def test_cutlass_scaled_mm(op, data, m, n, k):
    with Arena(data, op.device) as arena:
        plain = {"contiguous": True, "aligned": True} if arena.choice(True, True, False) else {}
        a, b = (
            arena.random([m, k], torch.int8, **plain),
            arena.random([n, k], torch.int8, **plain).T,
        )
        scales = [
            arena.place(arena.values(arena.choice(each, [1], []), torch.float32) / 100)
            for each in ([m, 1], [1, n])
        ]
        dtype = arena.choice(torch.bfloat16, torch.float16)
        bias = arena.random([n], dtype) if arena.flag() else None
        op(a, b, *scales, bias, dtype, out := arena.output([m, n], dtype))
        expected = exact(a) @ exact(b) * exact(scales[0]) * exact(scales[1])
        assert_rounded(out, expected + (0 if bias is None else exact(bias)))


@each_target("cutlass_scaled_mm", devices=[GPU])
@pytest.mark.parametrize(
    ("k", "dtype"), [(656, torch.float32), (4112, torch.bfloat16), (48, torch.float16)]
)
@pytest.mark.parametrize(
    ("m", "n"),
    [
        *[(15, 1001), (31, 9001), (300, 2001)],  # Widths that Hopper's kernel leaves to the others.
        *[(40, 4008), (130, 1000), (100, 18008), (300, 3000), (2200, 1800), (2100, 3000)],
    ],
)
def test_cutlass_scaled_mm_with_every_size_of_tile(op, m, n, k, dtype):
    generator = torch.Generator().manual_seed(0)
    a, b = (torch.randint(-128, 128, [lines, k], generator=generator) for lines in (m, n))
    # Powers of two, which leave the sums exact.
    scales = [0.5 ** torch.randint(2, 6, shape, generator=generator) for shape in ([m, 1], [1, n])]
    bias = torch.randn(n, generator=generator).to(dtype)
    out = op(
        a.to(op.device, torch.int8),
        b.to(op.device, torch.int8).T,
        *(each.to(op.device) for each in (*scales, bias)),
        dtype,
    )
    sums = (a.double() @ b.double().T).float()
    assert_identical(out, (sums * scales[0] * scales[1] + bias).to(dtype))
