"""Products of as many rows as a server decodes, over the ways in which a GPU cuts them up.

Small integers keep every sum exact, so a term that is lost or counted twice shows.
"""

import math
import os

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena
from support.targets import GPU, HAS_GPU, PLATFORM, each_target

halves = st.sampled_from([torch.bfloat16, torch.float16])
rows = st.integers(17, 128) | st.sampled_from([1, 5, 9, 16, 32, 33, 64, 65, 96, 97, 128])
# From one tile to several waves, and from part of a slice of K to many laps of the ring.
weights = st.sampled_from(
    [
        (4, 8),
        (72, 8200),
        (900, 904),
        (1100, 4872),
        (2052, 2056),
        (4100, 2040),
        (4100, 4104),
        (5124, 3080),
        (5124, 6152),
        (8188, 2056),
        (9000, 456),
        (9000, 2056),
        (17000, 240),
        (17000, 1032),
        (40004, 104),
        (70004, 264),
    ]
)
thorough = settings(max_examples=2 * settings().max_examples)
rounds_once = pytest.mark.skipif(
    not (HAS_GPU and PLATFORM == "nvidia" and torch.cuda.get_device_capability() == (9, 0))
    or os.environ.get("INFINI_OPS_MAX_CUDA_ARCH") == "80",
    reason="needs Hopper; elsewhere the steps are kernels of their own, and each rounds",
)


def small_integers(arena, shape, dtype):
    return torch.randint(-3, 4, shape, generator=arena.generator, dtype=torch.int8).to(dtype)


def place(arena, values, **options):
    """In aligned rows, with or without NaN between them."""
    padded = torch.nn.functional.pad(values, [0, arena.choice(0, 16)], value=math.nan)
    return arena.place(padded, contiguous=True, aligned=True, **options)[..., : values.shape[-1]]


def product(x, weight):
    return exact(x.double() @ weight.double().T)


@each_target("fused_linear", devices=[GPU], slots=[0])
@rounds_once
@thorough
@given(st.data(), rows, weights, halves)
def test_sums_are_exact(op, data, m, shape, dtype):
    with Arena(data, op.device) as arena:
        n, k = shape
        residual = arena.choice(None, "out", "another")
        m = m if residual else min(m, 64)  # More would go to cuBLASLt.
        x, weight = (place(arena, small_integers(arena, [each, k], dtype)) for each in (m, n))
        bias = place(arena, small_integers(arena, [n], dtype)) if arena.flag() else None
        out = place(arena, small_integers(arena, [m, n], dtype), written=True)
        residual = residual and (out if residual == "out" else -out)
        addends = [exact(each) for each in (bias, residual) if each is not None]
        op(x, weight, bias, None, residual, out=out)
        assert_identical(out, (product(x, weight) + sum(addends)).to(dtype))


@each_target("fused_linear", devices=[GPU], slots=[0])
@rounds_once
@thorough
@given(st.data(), rows, weights, halves, st.booleans(), st.booleans())
def test_norm_and_gate(op, data, m, shape, dtype, norms, gated):
    with Arena(data, op.device) as arena:
        n, k = shape
        # Each row's root mean square is a power of two of its own, so the norm is exact too.
        signs = small_integers(arena, [m, k], dtype).add(0.5).sign()
        sizes = 2 ** arena.indices([m, 1], 3) if norms else 1
        x = place(arena, signs * sizes)
        weight = place(arena, small_integers(arena, [n * (1 + gated), k], dtype) / 64)
        norm = place(arena, small_integers(arena, [k], dtype)) if norms else None
        bias = place(arena, small_integers(arena, weight.shape[:1], dtype))
        residual = place(arena, small_integers(arena, [m, n], dtype))

        inputs = signs.to(op.device) * (norm if norms else 1)
        expected = product(inputs, weight) + exact(bias)
        if gated:
            gate, up = expected.chunk(2, -1)
            expected = gate * gate.sigmoid() * up
        out = op(x, weight, bias, norm, residual, 0.0, gated)
        assert_rounded(out, expected + exact(residual), absolute=1e-4)


@each_target("linear", devices=[GPU], slots=[0])
@pytest.mark.parametrize("m", [5, 17, 70, 128])
@pytest.mark.parametrize(("n", "k"), [(1100, 4872), (5124, 8200)])
def test_nan_stays_in_its_row_and_column(op, m, n, k):
    x, weight = (torch.ones(each, k, device=op.device, dtype=torch.bfloat16) for each in (m, n))
    # It leaves NaN in shared memory, where a smaller batch has rows that do not exist.
    op(x.new_full([128, k], math.nan), weight * math.nan)
    x[-1, -1] = weight[-1, 0] = math.nan
    out = op(x, weight)
    assert_identical(out, product(x, weight).to(out.dtype))


@each_target("fused_linear", devices=[GPU], slots=[0])
@pytest.mark.parametrize(
    "shape", [(1024, 1024), (6144, 1024), (8188, 2056), (9000, 2056), (5124, 6152)]
)
@pytest.mark.parametrize("fuses", [False, True])
def test_each_thin_shape_gives_a_row_the_same_bits(op, shape, fuses):
    generator = torch.Generator().manual_seed(0)
    x, weight, norm = (
        torch.randn(each, generator=generator).to(op.device, torch.bfloat16)
        for each in ([16, shape[1]], shape, shape[1:])
    )
    steps = dict(norm_weight=norm, gated=True) if fuses else {}
    whole = op(x, weight, **steps)
    for m in (1, 8, 9):
        assert_identical(op(x[:m], weight, **steps), whole[:m])


@each_target("fused_linear", devices=[GPU], slots=[0])
@pytest.mark.parametrize(("m", "size"), [(24, 1024), (64, 4096), (128, 2048)])
def test_a_captured_chain_overlaps_without_changing_a_bit(op, m, size):
    generator = torch.Generator().manual_seed(0)
    first, weights = (
        (torch.randn(each, generator=generator) / size**0.5).to(op.device, torch.bfloat16)
        for each in ([m, size], [2, size, size])
    )

    def chain():
        x = first
        for step in range(12):
            x = op(x, weights[step % 2], residual=x)
        return x

    expected, graph = chain(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = chain()
    for _ in range(20):
        graph.replay()
        assert_identical(result, expected)


@each_target("gemm", devices=[GPU], slots=[0])
@pytest.mark.parametrize("c_shape", [[], [256], [40, 1], [40, 256]])
def test_gemm_adds_c_of_any_shape(op, c_shape):
    generator = torch.Generator().manual_seed(0)
    a, b, c = (
        torch.randint(-3, 4, shape, generator=generator).to(op.device, torch.float16)
        for shape in ([40, 128], [256, 128], c_shape)
    )
    y = a.new_empty(40, 256)
    op(a, b, c, 1.0, 1.0, False, True, y)
    assert_identical(y, (product(a, b) + exact(c)).half())


@each_target("cutlass_scaled_mm", devices=[GPU], slots=[0])
@given(st.data(), rows | st.integers(129, 700), weights, halves | st.just(torch.float32))
def test_int8_sums_are_exact(op, data, m, shape, dtype):
    with Arena(data, op.device) as arena:
        n, k = (16 * math.ceil(each / 16) for each in shape)
        a, weight = (small_integers(arena, [each, k], torch.int8).to(op.device) for each in (m, n))
        scales = [0.5 ** arena.indices(each, 4).to(op.device) for each in ([m, 1], [1, n])]
        bias = place(arena, small_integers(arena, [n], dtype))
        out = arena.output([m, n], dtype, contiguous=True, aligned=True)
        op(a, weight.T, *scales, bias, dtype, out)
        expected = product(a, weight) * exact(scales[0]) * exact(scales[1]) + exact(bias)
        assert_identical(out, expected.to(dtype))
