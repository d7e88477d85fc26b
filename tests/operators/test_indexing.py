import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena, shapes, sizes, widths
from support.targets import FLOATS, GPU, each_target

index_dtypes = st.sampled_from([torch.int32, torch.int64])


@each_target("embedding")
@given(st.data(), st.lists(sizes, max_size=3), widths, st.sampled_from(FLOATS), index_dtypes)
def test_embedding(op, data, shape, width, dtype, index_dtype):
    with Arena(data, op.device) as arena:
        weight = arena.random([11, width], dtype)
        tokens = arena.place(arena.indices(shape, 11, index_dtype))
        out = arena.output([*shape, width], dtype)
        options = arena.choice((), (-2, True, False), (3, None, 2.0, False, True))
        op(tokens, weight, *options, out)
        assert_identical(out, weight.cpu()[tokens.cpu().long()])


@each_target("embedding")
@given(st.data(), widths, st.sampled_from(FLOATS), st.sampled_from([1, 2, 2.5, math.inf]))
def test_embedding_limits_each_named_row_once(op, data, width, dtype, p):
    with Arena(data, op.device) as arena:
        weight = arena.random([9, width], dtype, written=True)
        tokens = arena.place(arena.indices([40], 6))
        expected = exact(weight)
        named = tokens.cpu().unique()
        norms = expected[named].norm(p, dim=1, keepdim=True)
        expected[named] *= torch.where(norms > 1.5, 1.5 / (norms + 1e-7), 1)
        out = op(tokens, weight, None, 1.5, p, False, False)
        assert_rounded(weight, expected)
        assert_identical(out, weight[tokens])


@each_target("index_select")
@given(st.data(), shapes(), st.sampled_from([*FLOATS, torch.int64, torch.bool]), index_dtypes)
def test_index_select(op, data, shape, dtype, index_dtype):
    with Arena(data, op.device) as arena:
        dim = arena.integer(-len(shape), len(shape) - 1)
        x = arena.random(shape, dtype)
        index = arena.place(arena.indices(arena.choice([], [1], [7]), shape[dim], index_dtype))
        expected = x.cpu().index_select(dim, index.cpu())
        out = arena.output(expected.shape, dtype)
        op(x, index, dim, out)
        assert_identical(out, expected)


@each_target("index_select")
def test_index_select_of_a_scalar(op):
    x = torch.tensor(5.0, device=op.device)
    assert_identical(op(x, torch.tensor([0], device=op.device), 0), x)


@each_target("embedding", devices=[GPU], slots=[0, 8])
@pytest.mark.parametrize("stray", [-1, 4, 2**40])
def test_gpu_leaves_the_row_of_a_stray_index(op, stray):
    out = torch.full([2, 8], 7.0, device=GPU)
    op(torch.tensor([stray, 1], device=GPU), torch.ones(4, 8, device=GPU), out)
    assert out.tolist() == [[7] * 8, [1] * 8]


@each_target("cat")
@given(st.data(), shapes(), st.sampled_from([torch.bfloat16, torch.float64, torch.uint8]))
def test_cat(op, data, shape, dtype):
    with Arena(data, op.device) as arena:
        dim = arena.integer(-len(shape), len(shape) - 1)
        tensors = []
        for _ in range(arena.integer(1, 4)):
            sizes = list(shape)
            sizes[dim] = arena.choice(1, 0, 3, 8)
            tensors.append(arena.random(sizes, dtype))
        if arena.flag():
            tensors.insert(0, torch.empty(0, dtype=dtype, device=op.device))
        expected = torch.cat(tensors, dim)
        op(tensors, dim, out := arena.output(expected.shape, dtype))
        assert_identical(out, expected)
