"""The operators that are made of head norms and `rotary_embedding`."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded
from support.arena import Arena
from support.calls import every_call
from support.rotary import rotate
from support.targets import FLOATS, each_target

floats = st.sampled_from(FLOATS)


@each_target("mrope")
@given(
    st.data(),
    st.sampled_from([(128, 16, 24, 24), (256, 11, 11, 10), (10, 1, 0, 3), (7, 0, 2, 1)]),
    floats,
    floats,
    st.booleans(),
)
def test_mrope(op, data, sizes, dtype, table_dtype, interleaved):
    with Arena(data, op.device) as arena:
        (size, *sections), tokens, in_place = sizes, arena.choice(5, 1), arena.flag()
        pairs, index_dtype = sum(sections), arena.choice(torch.int32, torch.int64)
        inputs = [
            arena.random([tokens, n * size], dtype, written=in_place, dense_rows=in_place)
            for n in (3, arena.choice(2, 0))
        ]
        outputs = [x if in_place else arena.output(x.shape, dtype, dense_rows=True) for x in inputs]
        cos, sin = (arena.random([9, pairs], table_dtype) for _ in range(2))
        positions = arena.indices(arena.choice([3, tokens], [tokens]), 9, index_dtype)
        axes = torch.arange(3).repeat_interleave(torch.tensor(sections))
        if interleaved:
            axes.zero_()
            axes[1 : 3 * sections[1] : 3], axes[2 : 3 * sections[2] : 3] = 1, 2
        rows = positions.expand(3, tokens)[axes].T.long()
        angles = [x.cpu().gather(0, rows)[:, None] for x in (cos, sin)]
        heads = [x.unflatten(1, (x.shape[1] // size, size)) for x in inputs]
        expected = [rotate(x, *angles, interleaved=False).flatten(1) for x in heads]
        options = size, 2 * pairs, *sections, interleaved
        op(*inputs, cos, sin, arena.place(positions), *options, *outputs)
        for actual, reference in zip(outputs, expected, strict=True):
            assert_rounded(actual, reference)


@each_target("separate_table_rope")
@given(st.data(), st.sampled_from([(2, 3), (3,)]), floats, st.booleans())
def test_separate_table_rope(op, data, tokens, dtype, is_neox):
    with Arena(data, op.device) as arena:
        x, positions = arena.random([*tokens, 2, 64], dtype), arena.place(arena.indices(tokens, 9))
        sin, cos = (arena.random([9, 32], dtype) for _ in range(2))
        angles = cos[positions, None], sin[positions, None]
        expected = rotate(x, *angles, interleaved=not is_neox)
        assert_rounded(op(x, positions, sin, cos, is_neox), expected)


@each_target("fused_qk_norm", "fused_qk_norm_rope")
@given(st.data(), st.sampled_from([(64, 64), (128, 32), (6, 2)]), floats, st.booleans())
def test_packed_heads_take_their_steps(op, data, sizes, dtype, is_neox):
    with Arena(data, op.device) as arena:
        (size, turned), heads = sizes, (3, 2, arena.choice(2, 0))
        qkv = arena.random([5, sum(heads) * size], dtype, written=True, dense_rows=True)
        weights = [arena.random([size], dtype) for _ in range(2)]
        q, k, v = (x.clone() for x in qkv.unflatten(1, (-1, size)).split(heads, 1))
        q, k = ops.rms_norm(q, weights[0], 0.1), ops.rms_norm(k, weights[1], 0.1)
        rotation = []
        if op.name.endswith("rope"):
            table = arena.random([9, turned], dtype, dense_rows=True)
            rotation = [table, is_neox, arena.indices([5], 9).to(op.device), -1]
            ops.rotary_embedding(rotation[2], q, k, table, size, is_neox)
        op(qkv, *heads, size, 0.1, *weights, *rotation)
        # Another layout may sum the squares in another order, and so round the other way.
        step = 2 * torch.finfo(dtype).eps * torch.cat([q, k], 1).abs().max().item()
        torch.testing.assert_close(
            qkv[:, : 5 * size], torch.cat([q, k], 1).flatten(1), rtol=0, atol=step
        )
        assert_identical(qkv[:, 5 * size :], v.flatten(1))


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("mrope", "rot", 18),
        ("mrope", "st", 3),
        ("mrope", "p", torch.zeros(2, 4, dtype=torch.int64)),
        ("mrope", "p", torch.tensor([0, 1, 2, 8])),
        ("mrope", "k", torch.ones(4, 15, dtype=torch.bfloat16)),
        ("fused_qk_norm", "head_dim", 0),
        ("fused_qk_norm", "qkv", torch.ones(4, 48)),
        ("fused_qk_norm_rope", "cos_sin_cache", torch.ones(8, 18)),
    ],
)
def test_bad_argument(name, argument, value):
    with pytest.raises(ValueError, match=f"^{name}: `{argument}`"):
        getattr(ops, name)(**every_call("cpu")[name] | {argument: value})


def test_a_bad_position_is_refused_before_any_head_is_normed():
    qkv, weight, positions = torch.full([1, 6], 2.0), torch.ones(2), torch.tensor([1])
    with pytest.raises(ValueError, match="`position_ids` must hold values below 1"):
        ops.fused_qk_norm_rope(qkv, 1, 1, 1, 2, 0.0, weight, weight, weight[None], True, positions)
    assert qkv.tolist() == [[2] * 6]
