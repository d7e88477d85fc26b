import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_rounded, exact
from support.arena import Arena
from support.targets import FLOATS, each_target

SUM_ERROR = 2e-5  # Of up to 81 products in float32.


def operands(arena, dims, groups, dtype, transposed=False):
    inputs, outputs = arena.choice(1, 3), arena.choice(1, 2, 9)
    kernel = [arena.integer(1, 3) for _ in range(dims)]
    x = arena.random(
        [arena.choice(1, 3), groups * inputs, *(arena.integer(5, 9) for _ in kernel)], dtype
    )
    channels = [groups * inputs, outputs] if transposed else [groups * outputs, inputs]
    bias = arena.random([groups * outputs], dtype) if arena.flag() else None
    return x, arena.random([*channels, *kernel], dtype), bias


def widened(tensors):
    return [None if each is None else exact(each) for each in tensors]


def entries(arena, dims, low, high):
    return [arena.integer(low, high) for _ in range(dims)]


@each_target("convolution")
@given(st.data(), st.integers(1, 3), st.integers(1, 3), st.sampled_from(FLOATS), st.booleans())
def test_convolution(op, data, dims, groups, dtype, transposed):
    with Arena(data, op.device) as arena:
        tensors = operands(arena, dims, groups, dtype, transposed)
        stride, padding, dilation = (
            entries(arena, dims, *each) for each in ((1, 3), (0, 2), (1, 2))
        )
        extra = [arena.integer(0, each - 1) * transposed for each in stride]
        options = stride, padding, dilation, transposed, extra, groups
        expected = torch.convolution(*widened(tensors), *options)
        op(*tensors, *options, out := arena.output(expected.shape, dtype))
        assert_rounded(out, expected, absolute=SUM_ERROR)
        if not transposed:
            legacy = ops.conv_infinilm(*tensors, padding, stride, dilation, groups)
            assert_rounded(legacy, expected, absolute=SUM_ERROR)


@given(st.data(), st.integers(1, 3), st.sampled_from([35, 16, 7, 1]), st.sampled_from(FLOATS))
def test_many_narrow_groups_over_several_tiles(device, data, dims, groups, dtype):
    with Arena(data, device) as arena:
        inputs, outputs = arena.choice(1, 1, 2), arena.choice(1, 1, 3)
        sizes = [
            arena.choice(most, most - 1, 5) for most in [[9001], [61, 131], [9, 30, 35]][dims - 1]
        ]
        x = arena.random([arena.choice(1, 2), groups * inputs, *sizes], dtype)
        if dims == 2 and arena.flag():
            x = x.contiguous(memory_format=torch.channels_last)
        weight = arena.random([groups * outputs, inputs, *entries(arena, dims, 1, 3)], dtype)
        bias = arena.random([groups * outputs], dtype) if arena.flag() else None
        steps = [entries(arena, dims, *each) for each in ((1, 3), (0, 3), (1, 2))]
        options = *steps, False, [0] * dims, groups
        expected = torch.convolution(*widened([x, weight, bias]), *options)
        ops.convolution(x, weight, bias, *options, out := arena.output(expected.shape, dtype))
        assert_rounded(out, expected, absolute=SUM_ERROR)


@pytest.mark.parametrize("stride", [1000, 2**30])
def test_a_huge_stride_and_padding_take_no_memory(device, stride):
    x = torch.arange(1.0, 19, device=device).view(1, 18, 1, 1, 1)
    weight = torch.ones(18, 1, 1, 1, 1, device=device)
    expected = torch.zeros(1, 18, 3, 3, 3, dtype=torch.float64)
    expected[0, :, 1, 1, 1] = torch.arange(1, 19)
    assert_rounded(ops.conv3d(x, weight, None, [stride], [stride], [1], 18), expected)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("dims", [1, 2, 3])
@given(st.data(), st.integers(1, 2), st.sampled_from(FLOATS))
def test_fixed_ranks(device, dims, data, groups, dtype):
    with Arena(data, device) as arena:
        tensors = operands(arena, dims, groups, dtype)
        padding = arena.choice("same", "valid", entries(arena, dims, 0, 2))
        stride = entries(arena, dims, 1, 1 if padding == "same" else 2)
        options = stride, padding, entries(arena, dims, 1, 2), groups
        expected = getattr(F, f"conv{dims}d")(*widened(tensors), *options)
        getattr(ops, f"conv{dims}d")(*tensors, *options, out := arena.output(expected.shape, dtype))
        assert_rounded(out, expected, absolute=SUM_ERROR)


@pytest.mark.parametrize("shape", [(2, 1, 2_200_000), (5, 1, 800_000)])
def test_a_large_convolution_goes_in_parts(device, shape):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(device)
    weight = torch.tensor([[[1.0, -2.0]]], device=device)
    assert_rounded(
        ops.conv1d(x, weight, None, [1], [0], [1], 1), exact(x[..., :-1]) - 2 * exact(x[..., 1:])
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict(stride=[0]), "`stride` must hold values from 1"),
        (dict(stride=[1, 1, 1]), "`stride` must have 2 entries"),
        (dict(stride=[2], padding="same"), '`stride` must be 1 with "same"'),
        (dict(padding="full"), "`padding` must be a list"),
        (dict(padding=[-1]), "`padding` must hold values from 0"),
        (dict(dilation=[2**62]), "`dilation` must hold values from 1"),
        (dict(dilation=[3]), "is too small for `weight`"),
        (dict(groups=0), "`groups` must be positive"),
        (dict(groups=2), "`input` must have 4 channels"),
    ],
)
def test_bad_geometry(change, message):
    options = dict(stride=[1], padding=[0], dilation=[1], groups=1) | change
    with pytest.raises(ValueError, match=message):
        ops.conv2d(torch.ones(1, 2, 5, 5), torch.ones(4, 2, 3, 3), **options)
