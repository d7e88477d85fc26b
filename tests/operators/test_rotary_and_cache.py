import math

import torch
from hypothesis import given
from hypothesis import strategies as st

from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena
from support.attention import FLOAT8
from support.rotary import rotate
from support.targets import FLOATS, GPU, each_target

floats = st.sampled_from(FLOATS)


@each_target("rotary_embedding")
@given(st.data(), st.sampled_from([[1], [5], [2, 3]]), floats, floats, st.booleans(), st.booleans())
def test_rotary_embedding(op, data, tokens, dtype, table_dtype, is_neox, inverse):
    with Arena(data, op.device) as arena:
        size, turned, offset = arena.choice((128, 128, 0), (64, 32, 16), (20, 10, 3), (2, 2, 0))
        positions = arena.place(arena.indices(tokens, 9), contiguous=True)
        table = arena.random([9, turned], table_dtype, dense_rows=True)
        cos, sin = exact(table)[positions.cpu()].unsqueeze(-2).chunk(2, -1)

        def heads(count):
            values = arena.values([*tokens, count, size], dtype)
            expected = exact(values)
            part = expected[..., offset:]
            part.copy_(rotate(part, cos, -sin if inverse else sin, interleaved=not is_neox))
            shaped = values.flatten(-2) if arena.flag() else values
            return arena.place(shaped, written=True, dense_rows=True), expected.view(shaped.shape)

        query, expected_query = heads(arena.choice(2, 80))
        key, expected_key = heads(2) if arena.flag() else (None, None)
        options = (offset, inverse) if offset or inverse else ()
        op(positions, query, key, table, size, is_neox, *options)
        assert_rounded(query, expected_query)
        if key is not None:
            assert_rounded(key, expected_key)


@each_target("reshape_and_cache_flash")
@given(st.data(), st.sampled_from([1, 5, 16]), st.sampled_from([1, 6, 64]), floats)
def test_reshape_and_cache_flash(op, data, block_size, size, dtype):
    with Arena(data, op.device) as arena:
        tokens = [arena.random([6, 3, size], dtype, dense_rows=True) for _ in range(2)]
        shape = [7, block_size, 3, size]
        caches = [arena.random(shape, dtype, dense_rows=True, written=True) for _ in range(2)]
        slots = arena.permutation(7 * block_size + 2)[: arena.integer(0, 6)] - 2
        expected = [cache.cpu().clone() for cache in caches]
        for cache, source in zip(expected, tokens, strict=True):
            for token, slot in enumerate(slots.tolist()):
                if slot >= 0:
                    cache[divmod(slot, block_size)] = source[token].cpu()
        scale = torch.ones(arena.choice([], [1], [3]), device=op.device)
        op(*tokens, arena.place(slots, contiguous=True), scale, scale, "auto", *caches)
        for cache, wanted in zip(caches, expected, strict=True):
            assert_identical(cache, wanted)


@each_target("reshape_and_cache_flash")
def test_padding_tokens_are_not_stored(op):
    memory = torch.full([3, 2, 4, 2, 8], 7.0, device=op.device)
    tokens = (
        torch.tensor([1, math.nan, 2, math.nan], device=op.device).view(4, 1, 1).repeat(1, 2, 8)
    )
    scale = torch.ones(1, device=op.device)
    slots = torch.tensor([5, -1, 0, -1], device=op.device)
    op(tokens, tokens, slots, scale, scale, "auto", memory[1], memory[2])
    written = [2, 7, 7, 7, 7, 1, 7, 7]
    assert_identical(memory.view(24, 16), torch.tensor([[7.0] * 8 + written * 2]).T.expand(24, 16))


@each_target("reshape_and_cache_flash", devices=[GPU], slots=[0, 8])
def test_gpu_skips_a_slot_past_the_cache(op):
    memory = torch.zeros(4, 2, 4, 1, 8, device=GPU)
    tokens, scale = torch.ones(2, 1, 8, device=GPU), torch.ones(1, device=GPU)
    slots = torch.tensor([8, 2**40], device=GPU)
    op(tokens, tokens, slots, scale, scale, "auto", memory[0], memory[2])
    assert not memory.any()


@each_target("rotary_embedding", devices=[GPU], slots=[0, 8])
def test_gpu_skips_a_position_outside_the_table(op):
    query = torch.ones(3, 16, device=GPU)
    op(
        torch.tensor([-1, 0, 4], device=GPU),
        query,
        None,
        torch.zeros(4, 16, device=GPU),
        16,
        True,
    )
    assert query.sum(1).tolist() == [16, 0, 16]


@each_target("rotary_and_cache")
@given(st.data(), st.sampled_from(list(FLOAT8)), st.sampled_from([128, 6, 256]), floats)
def test_rotary_and_cache_writes_float8(op, data, name, size, dtype):
    with Arena(data, op.device) as arena:
        values = [arena.values([5, heads, size], dtype) for heads in (4, 2, 2)]
        q, k, v = (arena.place(each, dense_rows=True, written=True) for each in values)
        positions, table = arena.indices([5], 9), arena.values([9, size], torch.float32)
        slots, stored = arena.permutation(13)[:5] - 1, FLOAT8[name]
        before = torch.ones(3, 4, 2, size).to(stored).view(arena.choice(stored, torch.uint8))
        caches = [arena.place(before, dense_rows=True, written=True) for _ in range(2)]
        scales = [arena.choice(None, 0.3, [1e-5], [2.0, 0.004]) for _ in range(2)]

        op(
            *(positions.to(op.device), q, k, v, None, None, table.to(op.device)),
            *(slots.to(op.device), 1e-6, True, *caches, name),
            *(arena.place(torch.tensor(x)) if isinstance(x, list) else x for x in scales),
        )
        cos, sin = exact(table)[positions, None].chunk(2, -1)
        for turned, original in zip((q, k), values, strict=False):
            assert_rounded(turned, rotate(original, cos, sin, interleaved=False))
        for cache, tokens, scale in zip(caches, (k, v), scales, strict=True):
            codes = tokens.cpu().float() / torch.tensor(scale or 1.0).view(-1, 1)
            expected, largest = torch.ones(before.shape), torch.finfo(stored).max
            expected.flatten(0, 1)[slots[slots >= 0]] = codes[slots >= 0].clamp(-largest, largest)
            assert_identical(cache.view(stored), expected.to(stored))
