"""`cutlass_scaled_mm` at the sizes that a GPU's tensor cores take."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from support.accuracy import assert_identical, exact
from support.activations import E4M3, by_channel
from support.arena import Arena
from support.targets import FLOATS, GPU, each_target

each_product = each_target("cutlass_scaled_mm")
each_scaling = pytest.mark.parametrize("scaling", ["int8", "line", "block", "row's block"])


def exact_terms(arena, m, n, k, scaling):
    """The factors and scales, and their product. No sum needs more bits than a tensor core has."""

    def codes(rows):
        values = (arena.indices([rows, k], 7) - 3).to(torch.int8 if scaling == "int8" else E4M3)
        padded = values.new_zeros(rows, k + arena.choice(0, 16), device=arena.device)
        return padded[:, :k].copy_(values)

    def scales(*shape):
        return arena.place(0.5 ** arena.indices(shape, 4))

    a, weight = codes(m), codes(n)
    if scaling in ("int8", "line"):
        of_a, of_b = scales(arena.choice(1, m), 1), scales(1, arena.choice(1, n))
        return (a, weight.T, of_a, of_b), (exact(a) * exact(of_a)) @ (exact(weight.T) * exact(of_b))
    groups, width = math.ceil(k / 128), 128 if scaling == "block" else 1
    of_a, of_b = scales(m, groups), scales(groups, math.ceil(n / width))
    each_of_b = by_channel(by_channel(exact(of_b), width, n).T, 128, k)
    product = (exact(a) * by_channel(exact(of_a), 128, k)) @ (exact(weight) * each_of_b).T
    return (a, weight.T, of_a, of_b), product


def assert_exact(op, arena, m, n, k, scaling):
    terms, expected = exact_terms(arena, m, n, k, scaling)
    dtype, bias = arena.choice(*FLOATS), arena.choice(None, [n], [m, n], "out")
    dense = {"contiguous": True, "aligned": True}
    if bias == "out":
        bias = out = arena.place(arena.indices([m, n], 9).to(dtype), written=True, **dense)
    else:
        out = arena.output([m, n], dtype, **dense)
        bias = bias and arena.place(arena.indices(bias, 9).to(dtype), **dense)
    expected += 0 if bias is None else exact(bias)
    op(*terms, bias, dtype, out)
    assert_identical(out, expected.to(dtype))


@each_target("cutlass_scaled_mm", devices=[GPU])
@each_scaling
@given(
    st.data(),
    st.integers(1, 16) | st.integers(17, 128) | st.integers(129, 700),
    st.sampled_from([8, 130, 1000, 2056, 4096, 9000]),
    st.sampled_from([16, 128, 144, 1040, 2560]),
)
def test_small_codes_sum_exactly(op, scaling, data, m, n, k):
    with Arena(data, op.device) as arena:
        assert_exact(op, arena, m, n, k, scaling)


@each_target("cutlass_scaled_mm", devices=[GPU])
@each_scaling
@given(
    st.data(), st.sampled_from([(1100, 4104), (2050, 3000), (130, 30000), (4200, 640), (500, 6104)])
)
def test_several_tiles_for_each_multiprocessor(op, scaling, data, shape):
    with Arena(data, op.device) as arena:
        assert_exact(op, arena, *shape, arena.choice(48, 272), scaling)


@each_target("cutlass_scaled_mm", devices=[GPU])
@pytest.mark.parametrize("m", [2048, 2044, 2046])
@settings(max_examples=1)
@given(st.data())
def test_scales_by_column_as_deep_gemm_has_them(op, m, data):
    with Arena(data, op.device) as arena:
        (a, b, of_a, of_b), expected = exact_terms(arena, m, 4096, 784, "block")
        by_column = of_a.new_empty(of_a.shape[1], 2048).T[:m].copy_(of_a)
        assert_identical(op(a, b, by_column, of_b, None, torch.float32), expected.float())


@each_product
@each_scaling
@given(st.data(), st.integers(1, 40), st.sampled_from([5, 136]), st.sampled_from([20, 272]))
def test_any_bias_and_the_output_itself(op, scaling, data, m, n, k):
    with Arena(data, op.device) as arena:
        assert_exact(op, arena, m, n, k, scaling)


@each_target("cutlass_scaled_mm", devices=[GPU])
@pytest.mark.parametrize("m", [16, 64, 512])
@pytest.mark.parametrize("values", [torch.randn, torch.rand])
@pytest.mark.parametrize("by_block", [False, True])
def test_long_sums_are_as_accurate_as_cublas_promoted_ones(op, m, values, by_block):
    if torch.cuda.get_device_capability() < (8, 9):
        pytest.skip("cuBLAS needs fp8 tensor cores")
    generator, n, k = torch.Generator().manual_seed(0), 2048, 16384
    a, weight = (values(rows, k, generator=generator).to(op.device, E4M3) for rows in (m, n))
    one, expected = torch.ones(1, device=op.device), a.double() @ weight.double().T
    scales = [one.expand(m, k // 128), one.expand(k // 128, n // 128)] if by_block else [one, one]
    ours = op(a, weight.T, *scales, None, torch.float32)
    theirs = torch._scaled_mm(a, weight.T, one, one, out_dtype=torch.float32, use_fast_accum=False)
    assert (ours - expected).norm() <= 1.01 * (theirs - expected).norm()
