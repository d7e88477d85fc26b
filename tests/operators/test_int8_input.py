"""`quantized_linear` with `int8_input`."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from infini import ops
from support.accuracy import exact
from support.arena import Arena
from support.quantized import GGUF_SCALES, Integers, gguf_blocks
from support.targets import FLOATS, each_target

each_product = each_target("quantized_linear")
on_the_cpu = each_target("quantized_linear", devices=["cpu"])
each_format = pytest.mark.parametrize("name", [*GGUF_SCALES, "int4", "int8"])
shapes = st.tuples(
    st.sampled_from([[], [2], [3], [7], [2, 9], [300]]),
    st.sampled_from([16, 5, 150]),
    st.sampled_from([256, 1280]),
)


def layer(name, n, k, device, seed=0):
    """The packed weight, and its values."""
    if name in GGUF_SCALES:
        blocks, weight = gguf_blocks(seed, name, n, k)
        return ops.pack_gguf(blocks.to(device), name), weight.double()
    bits, generator = int(name[-1]), torch.Generator().manual_seed(seed)
    integers = Integers.random(generator, n, k, k // 128, bits, torch.float16)
    stored = {key: each.to(device) for key, each in integers.gptq(2).items() if key != "g_idx"}
    return ops.pack_gptq(**stored, bits=bits, version=2), integers.weight()


def largest_of_blocks(x, size=32):
    return x.abs().unflatten(-1, (-1, size)).amax(-1).repeat_interleave(size, -1)


@on_the_cpu
@each_format
@settings(max_examples=settings().max_examples // 4)
@given(st.data(), shapes, st.sampled_from(FLOATS))
def test_inputs_that_int8_holds_lose_nothing(op, name, data, shape, dtype):
    with Arena(data, op.device) as arena:
        rows, n, k = shape
        packed, weight = layer(name, n, k, op.device, arena.integer(0, 1000))
        steps = arena.indices([*rows, k], 255) - 127
        steps[..., 3::16] = 127
        scales = 2.0 ** -arena.indices([*rows, k // 32], 4).repeat_interleave(32, -1) / 64
        x, bias = arena.place((steps * scales).to(dtype)), arena.random([n], dtype)
        out = arena.output([*rows, n], dtype)
        op(x, *packed, bias, int8_input=True, out=out)
        expected = exact(x) @ weight.T + exact(bias)
        sums = 2**-21 * (exact(x).abs() @ weight.abs().T)
        allowed = torch.finfo(dtype).eps / 2 * (expected.abs() + sums) + sums + 2**-24
        assert ((exact(out) - expected).abs() <= allowed).all()


@each_product
@each_format
def test_an_input_moves_by_at_most_half_a_step(op, name):
    packed, weight = layer(name, 512, 256, op.device)
    generator = torch.Generator().manual_seed(0)
    x = torch.randn(9, 256, generator=generator) * torch.logspace(-20, 20, 9)[:, None]
    out = op(x.to(op.device), *packed, int8_input=True)
    # With more rows than channels, the result gives back the input that was multiplied.
    used = torch.linalg.lstsq(weight, exact(out).T).solution.T
    moves = (used - x).abs() / largest_of_blocks(x.double())
    assert moves.max() <= 1 / 254 + 1e-5
    assert (moves.max() > 1 / 300) == (op.device == "cpu")


@on_the_cpu
@pytest.mark.parametrize("name", GGUF_SCALES)
@pytest.mark.parametrize("byte", [0x00, 0x7F, 0x80, 0xFF])
@pytest.mark.parametrize("m", [2, 40])
def test_the_largest_codes_do_not_saturate(op, name, byte, m):
    blocks, _ = gguf_blocks(0, name, 16, 256)
    blocks = blocks.view(16, 1 if name.endswith("K") else 8, -1)
    scales = blocks[..., GGUF_SCALES[name]].clone()
    blocks.fill_(byte)[..., GGUF_SCALES[name]] = scales
    packed = ops.pack_gguf(blocks.flatten(1), name)
    x = torch.tensor([1.0, -1.0]).repeat(m // 2)[:, None].expand(m, 256)
    weight = ops.quantized_embedding(torch.arange(16), *packed).double()
    error = op(x, *packed, int8_input=True) - x.double() @ weight.T
    assert (error.abs() <= 2**-19 * weight.abs().sum(1) + 1e-6).all()


@on_the_cpu
@each_format
def test_a_token_s_bits_do_not_depend_on_its_batch(op, name):
    packed, _ = layer(name, 70, 1280, "cpu")
    x = torch.randn(275, 1280, generator=torch.Generator().manual_seed(0))
    together = op(x, *packed, int8_input=True)
    for rows in (slice(1), slice(-3, None), slice(100, 111)):
        assert torch.equal(op(x[rows], *packed, int8_input=True), together[rows])


@each_product
@pytest.mark.parametrize("name", ["Q4_0", "Q6_K", "Q8_0"])
def test_zeros_stay_and_what_is_not_finite_spoils_only_its_token(op, name):
    packed, _ = layer(name, 20, 256, op.device)
    x = torch.zeros(5, 256)
    x[1, 7], x[2, 100], x[3, 255], x[4] = math.nan, math.inf, -math.inf, 1e-44
    out = op(x.to(op.device), *packed, int8_input=True).cpu()
    assert not out[0].any()
    assert not out[1:4].isfinite().any()
    assert out[4].abs().max() < 1e-37


@each_product
@pytest.mark.parametrize("group", [16, 48])
def test_groups_that_split_a_block_keep_the_exact_product(op, group):
    generator = torch.Generator().manual_seed(0)
    weight, x = (torch.randn(n, 96, generator=generator).to(op.device) for n in (20, 3))
    packed = ops.quantize_weight(weight, 4, group)
    assert torch.equal(op(x, *packed, int8_input=True), op(x, *packed))
