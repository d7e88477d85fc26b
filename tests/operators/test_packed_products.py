"""`quantized_linear` in 16 bits, at the sizes where GPUs decode the weight inside their kernels."""

import functools
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, exact
from support.arena import Arena
from support.experts import FORMATS
from support.quantized import E2M1, Integers, nibbles_of
from support.targets import GPU, each_target, needs_gpu

HALVES = torch.bfloat16, torch.float16
ROUNDING = {torch.float16: 2**-11, torch.bfloat16: 2**-8}
each_product = each_target("quantized_linear")
each_half = pytest.mark.parametrize("dtype", HALVES, ids=str)


def _integers(generator, n, k, bits, group, dtype, symmetric):
    groups = k // group if group else 1
    layer = Integers.random(generator, n, k, groups, bits, dtype, symmetric, False, k**-0.5)
    stored = layer.compressed() | {"weight_g_idx": None}
    stored |= {"weight_zero_point": None} if symmetric else {}
    return ops.pack_compressed(**stored, bits=bits), layer.weight()


def _float8_in_groups(generator, n, k):
    codes = torch.randn(n, k, generator=generator).to(torch.float8_e4m3fn)
    scales = (0.5 + torch.rand(n, k // 64, generator=generator)) / math.sqrt(k)
    return ops.pack_compressed(codes, scales), codes.double() * scales.repeat_interleave(64, 1)


LAYERS = {
    **{
        f"int{bits}, groups of {group}, {dtype}": functools.partial(
            _integers, bits=bits, group=group, dtype=dtype, symmetric=symmetric
        )
        for bits, group, dtype, symmetric in [
            (4, 128, torch.bfloat16, True),
            (4, 384, torch.float16, False),
            (4, 128, torch.float32, False),
            (4, 64, torch.float16, True),
            (4, 96, torch.bfloat16, False),
            (4, 48, torch.float16, False),
            (4, 0, torch.float32, False),
            (8, 128, torch.bfloat16, False),
            (8, 0, torch.float16, True),
        ]
    },
    "float8 in groups": _float8_in_groups,
    **{name: FORMATS[name] for name in FORMATS if name[0].islower() or name in ("Q4_0", "Q8_0")},
}


@functools.lru_cache(8)
def layer(name, n, k, device):
    packed, weight = LAYERS[name](torch.Generator().manual_seed(n + k), n, k)
    return [each.to(device) for each in packed], weight.double()


def assert_steps(out, x, weight, bias=None, norm=None, residual=None, gated=False):
    """Within the rounding of each weight, each normed input and each step's result."""
    x = exact(x)
    if norm is not None:
        x = x * exact(norm) / (x.square().mean(-1, keepdim=True) + 1e-3).sqrt()
    expected = x @ weight.T + (0 if bias is None else exact(bias))
    slack = expected.abs() + (4 if norm is None else 6) * (x.square() @ weight.T.square()).sqrt()
    if gated:
        (gate, up), (gate_slack, up_slack) = expected.chunk(2, -1), slack.chunk(2, -1)
        activated = torch.nn.functional.silu(gate)
        expected = activated * up
        slack = 1.1 * gate_slack * up.abs() + activated.abs() * up_slack + 2 * expected.abs()
    if residual is not None:
        expected += residual
        slack += expected.abs()
    assert ((exact(out) - expected).abs() <= ROUNDING[out.dtype] * slack + 1e-5).all()


@each_product
@pytest.mark.parametrize("name", LAYERS)
@given(st.data(), st.sampled_from(HALVES), st.booleans())
@settings(max_examples=settings().max_examples // 3)
def test_every_step(op, name, data, dtype, gated):
    with Arena(data, op.device) as arena:
        largest = op.device != "cpu"
        m = arena.choice(1, 2, 7, 9, 16, 17, 33, *[64, 70, 100, 129, 300, 530] * largest)
        n = arena.choice(32, 48, 96, 74, 288, *[1120, 2504] * largest)
        k = arena.choice(384, 768, *[1920, 4608] * largest)
        packed, weight = layer(name, n, k, op.device)
        x = (
            arena.random([m, k], dtype)
            if arena.flag()
            else arena.values([m, k], dtype).to(op.device)
        )
        bias, norm = (
            arena.values([size], dtype).to(op.device) if arena.flag() else None for size in (n, k)
        )
        out = arena.values([m, n // 2 if gated else n], dtype).to(op.device)
        residual = exact(out) if arena.flag() else None
        op(x, *packed, bias, norm, None if residual is None else out, 1e-3, gated, False, out)
        assert_steps(out, x, weight, bias, norm, residual, gated)


@each_product
@each_half
@pytest.mark.parametrize("tokens", [8, 64, 256])
@pytest.mark.parametrize("name", ["int4", "int8", "float8", "mxfp4", "nvfp4"])
def test_every_code(op, name, tokens, dtype):
    """Scales of 2 round no weight, and a one-hot input reads them out."""
    codes = (torch.arange(256) + 3 * torch.arange(32)[:, None]) % (16 if "4" in name else 256)
    scales = torch.full([32, 8], 2.0)
    if name.startswith("int"):
        bits = int(name[-1])
        zeros = torch.arange(256).view(32, 8) % 2**bits
        stored = Integers(bits, codes, zeros, scales.to(dtype), torch.arange(256) // 32)
        packed = ops.pack_compressed(**stored.compressed() | {"weight_g_idx": None}, bits=bits)
        weight = stored.weight()
    elif name == "float8":
        codes = codes.where(codes % 128 < 127, 0).to(torch.uint8).view(torch.float8_e4m3fn)
        packed, weight = ops.pack_compressed(codes, scales), 2 * codes.double()
    else:
        stored = (scales * 64).byte() if name == "mxfp4" else scales.to(torch.float8_e4m3fn)
        packed, weight = ops.pack_compressed(nibbles_of(codes), stored), 2 * E2M1[codes]
    packed = [each.to(op.device) for each in packed]
    inputs = torch.eye(256, dtype=dtype, device=op.device).split(tokens)
    assert torch.equal(exact(torch.cat([op(x, *packed) for x in inputs])), weight.double().T)


@each_product
@pytest.mark.parametrize("tokens", [16, 64])
@pytest.mark.parametrize("group", [32, 128])
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(
    ("dtype", "least", "most"), [(torch.bfloat16, -78, 42), (torch.float16, -24, 11)], ids=str
)
def test_an_int4_weight_of_any_size_is_rounded_once(
    op, tokens, group, symmetric, dtype, least, most
):
    generator = torch.Generator().manual_seed(group)
    shape = 64, 2048 // group
    exponents = torch.linspace(least, most, 64).round()[:, None]
    scales = ((1 + 0.99 * torch.rand(shape, generator=generator)) * 2**exponents).to(dtype)
    codes = torch.randint(16, [64, 2048], generator=generator)
    zeros = torch.full(shape, 8) if symmetric else torch.randint(16, shape, generator=generator)
    stored = Integers(4, codes, zeros, scales, torch.arange(2048) // group)
    absent = {"weight_g_idx": None} | ({"weight_zero_point": None} if symmetric else {})
    packed = ops.pack_compressed(**stored.compressed() | absent, bits=4)
    packed = [each.to(op.device) for each in packed]
    inputs = torch.eye(256, 2048, dtype=dtype, device=op.device).split(tokens)
    read = torch.cat([op(x, *packed) for x in inputs]).T.cpu()
    assert torch.equal(read, stored.weight()[:, :256].to(dtype))


@each_product
@pytest.mark.parametrize("tokens", [8, 128])
@pytest.mark.parametrize(("dtype", "top"), [(torch.int8, 127), (torch.float8_e4m3fn, 448)], ids=str)
def test_scales_that_are_subnormal_in_float16(op, tokens, dtype, top):
    generator = torch.Generator().manual_seed(0)
    codes = (top * (0.5 + torch.rand(32, 128, generator=generator) / 2)).to(dtype)
    scales = (1 + torch.rand(32, 4, generator=generator)) * 1e-3 / top
    packed = ops.pack_compressed(codes.to(op.device), scales.to(op.device), bits=8)
    inputs = torch.eye(128, dtype=torch.float16, device=op.device).split(tokens)
    read = exact(torch.cat([op(x, *packed) for x in inputs])).T
    weight = codes.double() * scales.repeat_interleave(32, 1)
    assert ((read - weight).abs() <= 1.5 * ROUNDING[torch.float16] * weight).all()


@each_product
@each_half
@pytest.mark.parametrize("m", [1, 40])
def test_a_float8_nan_spoils_its_row_alone(op, dtype, m):
    codes = torch.ones(32, 128)
    codes[5, 77] = math.nan
    packed = ops.pack_compressed(
        codes.to(op.device, torch.float8_e4m3fn), codes[0, :1].to(op.device)
    )
    out = op(torch.ones(m, 128, dtype=dtype, device=op.device), *packed)
    assert_identical(out, codes.sum(1).expand(m, -1).to(dtype))


@each_product
@pytest.mark.parametrize("name", [next(iter(LAYERS)), "float8 in groups"])
@pytest.mark.parametrize(("n", "k"), [(64, 128), (96, 1152), (32, 16384), (17408, 384)])
def test_a_norm_of_each_few_tokens(op, name, n, k):
    """Tokens of very different sizes show whose squares each has got."""
    packed, weight = layer(name, n, k, op.device)
    generator = torch.Generator().manual_seed(k)
    x = torch.randn(9, k, generator=generator) * 4.0 ** torch.arange(-4, 5)[:, None]
    x, norm = (each.to(op.device, HALVES[0]) for each in (x, torch.randn(k, generator=generator)))
    for m in range(1, 10):
        assert_steps(op(x[:m], *packed, None, norm, None, 1e-3), x[:m], weight, norm=norm)


@needs_gpu
@pytest.mark.parametrize("m", [1, 5, 16, 30, 64, 96, 97, 128, 129, 190, 200, 257, 513, 700])
@pytest.mark.parametrize(("n", "k"), [(4096, 4096), (18432, 1024), (1024, 14336)])
@pytest.mark.parametrize("gated", [False, True])
def test_large_weights_repeat_and_replay(n, k, m, gated):
    packed, weight = layer(next(iter(LAYERS)), n, k, GPU)
    generator = torch.Generator().manual_seed(m)
    x, norm = (torch.randn(each, generator=generator).to(GPU, HALVES[0]) for each in ([m, k], [k]))
    call = functools.partial(ops.quantized_linear, x, *packed, None, norm, None, 1e-3, gated)
    out = call()
    rows = torch.linspace(0, m - 1, min(m, 24)).long()
    assert_steps(out[rows], x[rows], weight, norm=norm, gated=gated)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        replayed = [call() for _ in range(4)]
    graph.replay()
    assert all(torch.equal(each, out) for each in replayed)


@needs_gpu
@each_half
@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize(("m", "n"), [(250, 16864), (1020, 8416)])
def test_large_weights_with_a_bias_alone(m, n, name, dtype):
    """Hopper's persistent kernel takes these, whose last rows and tokens do not fill a tile."""
    packed, weight = layer(name, n, 768, GPU)
    generator = torch.Generator().manual_seed(m)
    x, bias = (torch.randn(each, generator=generator).to(GPU, dtype) for each in ([m, 768], [n]))
    assert_steps(ops.quantized_linear(x, *packed, bias), x, weight, bias)


@needs_gpu
@pytest.mark.parametrize("m", [1, 40])
def test_scales_that_the_kernel_before_writes_are_awaited(m):
    weight = torch.randn(4096, 2048, generator=torch.Generator().manual_seed(0))
    packed = ops.quantize_weight(weight.to(GPU, HALVES[0]), symmetric=True)
    x, scales = torch.ones(m, 2048, dtype=HALVES[0], device=GPU), packed[2]
    expected, kept = ops.quantized_linear(x, *packed), scales.clone()
    identity = torch.eye(4096, dtype=HALVES[0], device=GPU)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        scales.zero_()
        ops.linear(kept.view(16, 4096), identity, None, scales.view(16, 4096))
        out = ops.quantized_linear(x, *packed)
    graph.replay()
    assert torch.equal(out, expected)
