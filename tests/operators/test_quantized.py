"""Packing and `quantized_linear`, against dequantized weights in float64."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, exact
from support.arena import Arena
from support.quantized import E2M1, GGUF_SCALES, PACKED, Integers, gguf_blocks, nibbles_of
from support.targets import FLOATS, each_target

floats = st.sampled_from(FLOATS)
widths = st.sampled_from([16, 1, 7, 37, 200])
# Channels, and their groups.
depths = st.sampled_from([(256, 2), (8, 1), (8, 2), (96, 3), (72, 3), (1096, 1), (2240, 70)])
gguf_types = pytest.mark.parametrize("name", GGUF_SCALES)
each_product = each_target("quantized_linear")
ROUNDING = {torch.float32: 2**-21, torch.float16: 2**-11, torch.bfloat16: 2**-8}


def placed(arena, tensors):
    return {name: arena.place(each) for name, each in tensors.items() if each is not None}


def unpacked(op, packed):
    """The weight, through a product with the identity."""
    return op(torch.eye(len(packed[0]), device=op.device), *packed).T


def assert_product(op, arena, packed, weight):
    dtype, (n, k) = arena.choice(*FLOATS), weight.shape
    x = arena.random([*arena.choice([1], [], [2], [3], [9], [2, 3], [40], [3, 100]), k], dtype)
    out = arena.output([*x.shape[:-1], n], dtype)
    op(x, *packed, out=out)
    expected = exact(x) @ weight.T
    # A GPU may round each weight to the dtype, as well as the result.
    slack = expected.abs() + 4 * (exact(x).square() @ weight.T.square()).sqrt()
    assert ((exact(out) - expected).abs() <= ROUNDING[dtype] * slack + 1e-7).all()


@each_product
@settings(max_examples=2 * settings().max_examples)
@given(st.data(), widths, depths, st.sampled_from([4, 8]), floats, st.booleans(), st.booleans())
def test_integers(op, data, n, depth, bits, dtype, symmetric, shuffled):
    with Arena(data, op.device) as arena:
        layer = Integers.random(arena.generator, n, *depth, bits, dtype, symmetric, shuffled)
        method = arena.choice("gptq", "compressed", *["awq"] * (bits == 4 and not shuffled))
        unused = {"qzeros", "weight_zero_point"} if symmetric and method != "awq" else set()
        unused |= set() if shuffled else {"g_idx", "weight_g_idx"}
        options = {
            "gptq": dict(bits=bits, version=arena.choice(1, 2)),
            "compressed": dict(bits=bits),
        }
        options = options.get(method, {})
        stored = layer.gptq(options["version"]) if method == "gptq" else getattr(layer, method)()
        stored = {name: each for name, each in stored.items() if name not in unused}
        packed = getattr(ops, f"pack_{method}")(**placed(arena, stored), **options)
        if depth[0] <= 256:
            assert_identical(unpacked(op, packed), layer.weight().float())
        assert_product(op, arena, packed, layer.weight())


@each_product
@given(st.data(), widths, depths, st.sampled_from([4, 8]), st.sampled_from(["gptq", "compressed"]))
def test_a_shard_of_scattered_groups(op, data, n, depth, bits, method):
    with Arena(data, op.device) as arena:
        whole = Integers.random(arena.generator, n, *depth, bits, torch.float16, shuffled=True)
        layer = whole.channels(slice(8 * arena.integer(1, depth[0] // 8)))
        stored = layer.gptq(1) if method == "gptq" else layer.compressed()
        pack = getattr(ops, f"pack_{method}")
        packed = pack(**placed(arena, stored), bits=bits, whole_groups=False)
        assert_product(op, arena, packed, layer.weight())


@each_product
@given(st.data(), widths, depths, st.sampled_from([torch.int8, torch.float8_e4m3fn]), floats)
def test_bytes(op, data, n, depth, code_dtype, dtype):
    with Arena(data, op.device) as arena:
        k, groups = depth
        codes = (40 * arena.values([n, k], torch.float32)).clamp(-128, 127).to(code_dtype)
        shape = arena.choice([n, groups], [n, 1], [1], [])
        scales = (arena.values(shape, torch.float32).abs() / 50 + 0.01).to(dtype)
        zeros = (
            arena.values(shape, torch.int8) if code_dtype == torch.int8 and arena.flag() else None
        )
        packed = ops.pack_compressed(
            arena.place(codes.view(torch.int8)).view(code_dtype),
            **placed(arena, dict(weight_scale=scales, weight_zero_point=zeros)),
        )

        def spread(terms):
            terms = torch.atleast_2d(terms.double())
            return terms.repeat_interleave(k // terms.shape[1], 1)

        weight = (codes.double() - (0 if zeros is None else spread(zeros))) * spread(scales)
        assert_product(op, arena, packed, weight)


@each_product
@given(st.data(), widths, st.sampled_from([32, 96, 2880]), st.sampled_from(["mxfp4", "nvfp4"]))
def test_four_bit_floats(op, data, n, k, name):
    with Arena(data, op.device) as arena:
        codes, group = arena.indices([n, k], 16), 32 if name == "mxfp4" else 16
        if name == "mxfp4":
            stored = (120 + arena.indices([n, k // group], 8)).to(torch.uint8)
            scales, divisor = 2.0 ** (stored.double() - 127), None
        else:
            stored = (8 + arena.indices([n, k // group], 100)).to(torch.float8_e4m3fn)
            divisor = 100 + arena.values(arena.choice([], [1], [n]), torch.float32)
            scales = stored.double() / divisor.double().reshape(-1, 1)
        packed = ops.pack_compressed(
            weight_scale=arena.place(stored.view(torch.uint8)).view(stored.dtype),
            **placed(arena, dict(weight=nibbles_of(codes), weight_global_scale=divisor)),
        )
        assert_product(op, arena, packed, E2M1[codes] * scales.repeat_interleave(group, 1))


@each_product
@gguf_types
@settings(max_examples=settings().max_examples // 4)
@given(st.data(), widths, st.sampled_from([256, 1280, 96, 544]))
def test_gguf_blocks(op, name, data, n, k):
    with Arena(data, op.device) as arena:
        k = 256 * -(-k // 256) if name.endswith("K") else k
        blocks, weight = gguf_blocks(arena.integer(0, 1000), name, n, k)
        packed = ops.pack_gguf(arena.place(blocks), name)
        assert_identical(
            ops.quantized_embedding(torch.arange(n, device=op.device), *packed), weight
        )
        if k <= 256:
            assert_identical(unpacked(op, packed), weight)
        assert_product(op, arena, packed, weight.double())


@each_target("quantized_embedding")
@given(st.data(), widths, depths, st.sampled_from([4, 8]), floats, st.booleans())
def test_embedding(op, data, n, depth, bits, dtype, shuffled):
    with Arena(data, op.device) as arena:
        layer = Integers.random(arena.generator, n, *depth, bits, torch.float16, False, shuffled)
        stored = layer.compressed() | ({} if shuffled else {"weight_g_idx": None})
        packed = ops.pack_compressed(**placed(arena, stored), bits=bits)
        rows = arena.indices(arena.choice([], [5], [2, 3], [0]), n)
        out = arena.output([*rows.shape, depth[0]], dtype)
        op(arena.place(rows.to(arena.choice(torch.int32, torch.int64))), *packed, out)
        assert_identical(out, layer.weight().float()[rows].to(dtype))


@each_product
def test_every_float8_code(op):
    codes = torch.arange(256).to(torch.uint8).view(torch.float8_e4m3fn).view(256, 1)
    packed = ops.pack_compressed(codes.to(op.device), torch.ones(1, device=op.device))
    assert_identical(unpacked(op, packed), codes.float())


@each_product
def test_channels_that_do_not_fill_the_last_word(op):
    layer = Integers.random(torch.Generator().manual_seed(0), 5, 13, 1, 4, torch.float16)
    stored = {name: each.to(op.device) for name, each in layer.compressed().items()}
    packed = ops.pack_compressed(**stored, in_features=13)
    assert_identical(unpacked(op, packed), layer.weight().float())


@each_product
@given(st.data(), st.sampled_from([[1], [5], [2, 20]]), st.booleans(), st.booleans())
def test_the_steps_around_the_product(op, data, rows, gated, shuffled):
    with Arena(data, op.device) as arena:
        layer = Integers.random(arena.generator, 74, 192, 3, 4, torch.float16, False, shuffled, 0.1)
        packed = ops.pack_gptq(**placed(arena, layer.gptq(1)))
        x, bias, norm = (arena.random(each, torch.float32) for each in ([*rows, 192], [74], [192]))
        out = arena.random([*rows, 37 if gated else 74], torch.float32, written=True)
        normed = exact(x) * exact(norm) / (exact(x).square().mean(-1, keepdim=True) + 1e-3).sqrt()
        expected = normed @ layer.weight().T + exact(bias)
        if gated:
            expected = torch.nn.functional.silu(expected[..., :37]) * expected[..., 37:]
        expected += exact(out)
        op(x, *packed, bias, norm, out, 1e-3, gated, False, out)
        torch.testing.assert_close(exact(out), expected, rtol=1e-5, atol=1e-5)


@each_product
@pytest.mark.parametrize("m", [1, 70])
def test_a_large_weight_gives_the_same_bits_each_time(op, m):
    generator = torch.Generator().manual_seed(0)
    layer = Integers.random(generator, 1100, 8192, 64, 4, torch.bfloat16)
    packed = ops.pack_awq(*(each.to(op.device) for each in layer.awq().values()))
    x, bias = (torch.randn(each, generator=generator).to(op.device) for each in ([m, 8192], [1100]))
    out = op(x, *packed, bias)
    expected = exact(x) @ layer.weight().T + exact(bias)
    torch.testing.assert_close(exact(out), expected, rtol=1e-5, atol=3e-4)
    assert torch.equal(op(x, *packed, bias), out)


@each_product
@given(st.data(), widths, depths, st.sampled_from([4, 8]), floats, st.booleans())
def test_quantizing_rounds_to_the_nearest_step(op, data, n, depth, bits, dtype, symmetric):
    with Arena(data, op.device) as arena:
        k, groups = depth
        values = arena.values([n, groups, k // groups], torch.float32) + arena.choice(0, 5, -5)
        values = (values * arena.choice(1, 0.01, 0, 3000)).to(dtype)
        size = arena.choice(0, -1, k) if groups == 1 else k // groups
        packed = ops.quantize_weight(arena.place(values.flatten(1)), bits, size, symmetric)

        least, most = values.double().amin(-1).clamp(max=0), values.double().amax(-1).clamp(min=0)
        step = (
            most.maximum(-least) / (2 ** (bits - 1) - 1)
            if symmetric
            else (most - least) / (2**bits - 1)
        )
        # The scale is rounded up to the dtype, perhaps as a subnormal float16.
        step = step * (1 + torch.finfo(dtype).eps + 1e-4) + 2**-24 * (dtype == torch.float16)
        error = exact(unpacked(op, packed)).reshape(values.shape) - values.double()
        assert (error.abs().amax(-1) <= step / 2).all()


def words(value, *shape):
    return torch.full(shape, value).int()


@each_product
@pytest.mark.parametrize(("version", "zeros"), [(1, 0x77777777), (2, 0x88888888)])
def test_both_versions_of_gptq_s_zero_points(op, version, zeros):
    stored = words(0x76543210, 1, 8), words(zeros, 1, 1), torch.full([1, 8], 0.5).half()
    packed = ops.pack_gptq(*(each.to(op.device) for each in stored), version=version)
    assert op(torch.ones(8, device=op.device).half(), *packed).tolist() == [-18] * 8


@each_product
def test_awq_s_interleave(op):
    stored = words(0x75316420, 1, 1), words(0x33333333, 1, 1), torch.full([1, 8], 2.0)
    packed = ops.pack_awq(*(each.to(op.device) for each in stored))
    assert unpacked(op, packed).flatten().tolist() == list(range(-6, 10, 2))


@each_product
def test_activation_order_whole_and_over_two_ranks(op):
    def total(channels, **options):
        x = torch.tensor([1, 0] * (channels // 2))
        stored = words(0xBBBBBBBB, 1, 1), torch.tensor([[1.0, 10]]), torch.tensor([[9, 6]]).int(), x
        stored = [each.to(op.device) for each in stored]
        packed = ops.pack_compressed(*stored, in_features=channels, **options)
        return op(x.float().to(op.device), *packed).item()

    assert total(8) == 200
    assert total(4, whole_groups=False) == 100


def changed(tensor, value):
    return tensor.flatten().index_fill(0, torch.tensor(3), value).view(tensor.shape)


@pytest.mark.parametrize(
    ("method", "name", "change", "message"),
    [
        ("gptq", "qweight", lambda x: x[:, 1:], r"`scales` must have shape \[4, 15\]"),
        ("gptq", "qweight", lambda x: x.long(), "`qweight` must have dtype int32"),
        ("gptq", "qzeros", lambda x: x[1:], r"`qzeros` must have shape \[4, 2\]"),
        ("gptq", "scales", lambda x: x[1:], "groups that divides the 128 input channels"),
        ("gptq", "scales", lambda x: x[:0], "groups that divides"),
        ("gptq", "scales", lambda x: changed(x, math.nan), "`scales` must be finite"),
        ("gptq", "g_idx", lambda x: x[1:], r"`g_idx` must have shape \[128\]"),
        ("gptq", "g_idx", lambda x: changed(x, 4), "`g_idx` must hold groups from 0 to 3"),
        ("gptq", "g_idx", lambda x: changed(x, -1), "`g_idx` must hold groups from 0 to 3"),
        ("gptq", "g_idx", lambda x: changed(x, 1), "each group 32 channels.*`whole_groups`"),
        ("gptq", "bits", lambda _: 3, "`bits` must be 4 or 8, got 3"),
        ("gptq", "version", lambda _: 0, "`version` must be 1 or 2"),
        ("awq", "qweight", lambda x: x.T, r"`qweight` must have shape \[2, 2\]"),
        ("awq", "scales", lambda x: changed(x, math.inf), "`scales` must be finite"),
        ("awq", "scales", lambda x: changed(x.bfloat16(), -(2.0**43)), "below 2.43 in bfloat16"),
        ("compressed", "weight_scale", lambda x: x.T, "`weight_scale` must have shape"),
        ("compressed", "weight_scale", lambda x: x.byte(), "`weight_scale` must have dtype"),
        ("compressed", "weight_zero_point", lambda x: x.T, "`weight_zero_point` must have shape"),
        ("compressed", "weight_global_scale", lambda _: torch.zeros(1), "finite, and not 0"),
        ("compressed", "in_features", lambda _: 120, "`in_features` must end in the last word"),
    ],
)
def test_a_bad_layer_is_refused_before_anything_is_written(method, name, change, message, device):
    layer = Integers.random(torch.Generator().manual_seed(0), 16, 128, 4, 4, torch.float16)
    stored = layer.gptq(1) if method == "gptq" else getattr(layer, method)()
    pack = getattr(ops, f"pack_{method}")
    outputs = {
        key: each.to(device).fill_(7) for key, each in zip(PACKED, pack(**stored), strict=True)
    }
    stored[name] = change(stored.get(name))
    stored = {key: x.to(device) if torch.is_tensor(x) else x for key, x in stored.items()}
    with pytest.raises((TypeError, ValueError), match=message):
        pack(**stored)
    with pytest.raises((TypeError, ValueError)):
        pack(**stored, **outputs)
    assert all((each == 7).all() for each in outputs.values())


@gguf_types
def test_bad_gguf_blocks_are_refused_before_anything_is_written(name, device):
    blocks = gguf_blocks(0, name, 3, 256)[0].to(device)
    outputs = [each.fill_(7) for each in ops.pack_gguf(blocks, name)]
    infinite = blocks.clone()
    infinite[2, GGUF_SCALES[name]][-1] = 0x7C
    for message, arguments in {
        "`weight` must have finite scales": (infinite, name),
        f"rows of whole {name} blocks": (blocks[:, 1:], name),
        "1 to 2\\^26 input channels": (blocks[:, :0], name),
        "`weight` must have dtype uint8": (blocks.char(), name),
        '`type` must be Q4_0, .* got "IQ4_NL"': (blocks, "IQ4_NL"),
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            ops.pack_gguf(*arguments, *outputs)
    assert all((each == 7).all() for each in outputs)


@gguf_types
def test_a_gguf_weight_with_another_s_row_scales_is_refused(name, device):
    packed, other = (
        ops.pack_gguf(gguf_blocks(0, each, 3, k)[0].to(device), each)
        for each, k in ((name, 512), ("Q6_K", 256))
    )
    with pytest.raises((TypeError, ValueError), match="`row_scales` must have"):
        ops.quantized_linear(torch.ones(512, device=device), *packed[:4], other[4])


def test_a_row_that_the_embedding_lacks_is_refused():
    packed, out = ops.quantize_weight(torch.ones(3, 16), group_size=0), torch.zeros(2, 16)
    with pytest.raises(ValueError, match="`input`"):
        ops.quantized_embedding(torch.tensor([0, 3]), *packed, out)
    assert not out.any()


def test_bad_weights_and_products_are_refused(device):
    weight = torch.ones(6, 64, device=device)
    packed = ops.quantize_weight(weight, group_size=32)
    others = ops.quantize_weight(weight[:, :32], group_size=32)
    for message, call in {
        "`group_size` must divide the 64 input channels": lambda: ops.quantize_weight(weight),
        "`weight` must be finite": lambda: ops.quantize_weight(weight * math.inf, 4, 32),
        "below 2.43 in bfloat16": lambda: ops.quantize_weight(weight.bfloat16() * 2.0**43, 4, 32),
        "the 64 channels of the packed weight": lambda: ops.quantized_linear(weight.T, *packed),
        "of one packed weight": lambda: ops.quantized_linear(weight, packed[0], *others[1:]),
        "`group_scales` must have": lambda: ops.quantized_linear(weight, *packed[:2], *others[2:]),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
