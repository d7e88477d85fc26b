"""The fused operators, against their steps in float64."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena
from support.rotary import rotate
from support.targets import FLOATS, GPU, each_target

floats = st.sampled_from(FLOATS)


def rms_norm(x, weight, offset):
    x = exact(x)
    return x * (exact(weight) + offset) / (x.square().mean(-1, keepdim=True) + 1e-3).sqrt()


@each_target("fused_linear")
@settings(max_examples=3 * settings().max_examples)
@given(
    st.data(),
    st.sampled_from([[1], [], [5], [16], [9, 1], [2, 3], [40], [4, 25], [130]]),
    st.sampled_from([torch.bfloat16, *FLOATS]),
)
def test_fused_linear(op, data, rows, dtype):
    with Arena(data, op.device) as arena:
        n, k, gated = (
            arena.choice(8, 1, 37, 1100, 2100, 6500),
            arena.choice(64, 8, 50, 1032),
            arena.flag(),
        )
        plain = {"contiguous": True, "aligned": True} if arena.choice(True, True, False) else {}
        x = arena.place(arena.values([*rows, k], dtype) * arena.choice(1, 8), **plain)
        weight = arena.place(arena.values([n * (1 + gated), k], dtype) / k**0.5, **plain)
        bias = arena.random(weight.shape[:1], dtype) if arena.flag() else None
        norm = arena.random([k], dtype, **plain) if arena.flag() else None
        residual = arena.random([*rows, n], dtype, written=True) if arena.flag() else None
        out = residual if residual is not None and arena.flag() else arena.output([*rows, n], dtype)
        offset = arena.choice(0, 0, 1)

        # `slack` follows how far the roundings between the steps can move a result, in roundings.
        inputs = exact(x) if norm is None else rms_norm(x, norm, offset)
        product = inputs @ exact(weight).T
        expected = product + (0 if bias is None else exact(bias))
        slack = (
            product.abs() + expected.abs() + 4 * (inputs.square() @ exact(weight).T.square()).sqrt()
        )
        if gated:
            (gate, up), (gate_slack, up_slack) = expected.chunk(2, -1), slack.chunk(2, -1)
            expected = gate * gate.sigmoid() * up
            slack = 1.1 * gate_slack * (up.abs() + up_slack / 128) + gate.abs() * up_slack
        slack = slack + expected.abs()
        expected = expected + (0 if residual is None else exact(residual))

        op(x, weight, bias, norm, residual, 1e-3, gated, *[offset] * offset, out)
        rounding = {torch.float32: 2**-21, torch.float16: 2**-11, torch.bfloat16: 2**-8}[dtype]
        assert ((exact(out) - expected).abs() <= rounding * (slack + expected.abs()) + 1e-7).all()


@each_target("fused_linear", devices=[GPU])
@pytest.mark.parametrize("rows", [1, 7])
@pytest.mark.parametrize("norms", [False, True])
@pytest.mark.parametrize(
    ("n", "k"), [(2047, 2040), (1000, 2312), (999, 4000), (3001, 4104), (6001, 1000), (9001, 2568)]
)
def test_each_shape_of_a_thin_product_is_exact_on_integers(op, rows, norms, n, k):
    torch.manual_seed(0)
    x, weight = torch.randint(2, [rows, k]) * 2 - 1, torch.randint(-2, 3, [n, k])
    norm = torch.randint(1, 3, [k]) if norms else torch.ones(k)
    expected = (exact(x * norm) @ exact(weight).T).bfloat16()
    x, weight, norm = (each.to(op.device, torch.bfloat16) for each in (x, weight, norm))
    assert_identical(op(x, weight, None, norm if norms else None, None, 0.0, False), expected)


@each_target("fused_linear", devices=[GPU])
@pytest.mark.parametrize(
    ("rows", "n", "k"),
    [
        ([16], 13000, 1032),
        ([1], 37, 40001),
        ([130], 4100, 2200),
        ([600], 2000, 4096),
        ([3, 5], 70, 900),
    ],
)
def test_fused_linear_sums_deep_float32_products_accurately(op, rows, n, k):
    generator = torch.Generator().manual_seed(0)
    x, weight, bias = (
        torch.randn(shape, generator=generator).to(op.device) for shape in ([*rows, k], [n, k], [n])
    )
    x = x.transpose(0, -2)  # A batch that cannot be stacked into rows.
    out = op(x, weight, bias, None, None, 1e-3, False)
    expected = exact(x) @ exact(weight).T + exact(bias)
    assert ((exact(out) - expected).abs() <= 2**-19 * (k**0.5 + expected.abs())).all()


@each_target("rotary_and_cache")
@given(
    st.data(),
    st.sampled_from([(128, 128), (64, 32), (256, 256), (80, 48), (130, 6), (2, 2)]),
    floats,
    floats,
    st.booleans(),
)
def test_rotary_and_cache(op, data, sizes, dtype, table_dtype, is_neox):
    with Arena(data, op.device) as arena:
        (size, turned), tokens = sizes, arena.choice(1, 5)
        q, k = (
            arena.random([tokens, n, size], dtype, dense_rows=True, written=True) for n in (3, 2)
        )
        v = arena.random([tokens, 2, size], dtype, dense_rows=True)
        norms = [arena.random([size], dtype) if arena.flag() else None for _ in range(2)]
        positions, slots = arena.indices([tokens], 9), arena.permutation(14)[:tokens] - 2
        table = arena.random([9, turned], table_dtype, dense_rows=True)
        caches = [
            arena.random([4, 3, 2, size], dtype, dense_rows=True, written=True) for _ in range(2)
        ]
        expected_caches = [cache.cpu().flatten(0, 1).clone() for cache in caches]
        offset = arena.choice(0, 1)
        normed = [
            exact(x) if norm is None else rms_norm(x, norm, offset)
            for x, norm in zip((q, k), norms, strict=True)
        ]
        cos, sin = exact(table)[positions, None].chunk(2, -1)

        op(
            positions.to(op.device),
            q,
            k,
            v,
            *norms,
            table,
            slots.to(op.device),
            1e-3,
            is_neox,
            *caches,
            **{"norm_offset": offset} if offset else {},
        )
        for actual, x, norm in zip((q, k), normed, norms, strict=True):
            # The norm's rounding, carried through the rotation.
            carried = (
                0
                if norm is None
                else 2 * torch.finfo(dtype).eps * x.abs().max() * max(exact(table).abs().max(), 1)
            )
            assert_rounded(
                actual, rotate(x, cos, sin, interleaved=not is_neox), absolute=1e-6 + float(carried)
            )
        for cache, expected, source in zip(caches, expected_caches, (k, v), strict=True):
            expected[slots[slots >= 0]] = source.cpu()[slots >= 0]
            assert_identical(cache.flatten(0, 1), expected)
