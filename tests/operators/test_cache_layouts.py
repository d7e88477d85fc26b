"""The cache writers, in each layout and dtype."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical
from support.arena import Arena
from support.attention import FLOAT8
from support.targets import FLOATS, each_target

BLOCKS, BLOCK_SIZE, HEADS, SIZE = 3, 4, 2, 24


class Write:
    """Tokens, and caches [blocks, block size, heads, size] from before and after storing them."""

    def __init__(self, arena, name):
        dtype = arena.choice(*FLOATS)
        self.tokens = [arena.random([6, HEADS, SIZE], dtype, dense_rows=True) for _ in range(2)]
        slots = arena.permutation(BLOCKS * BLOCK_SIZE)[:5]
        slots[arena.integer(0, 4)] = -1
        self.slots = arena.place(slots, contiguous=True)
        self.scales = [
            arena.place(torch.tensor(arena.choice(0.3, [1e-5], [2.0, 0.004]))) for _ in range(2)
        ]
        self.stored = FLOAT8.get(name, dtype)
        self.given = arena.choice(self.stored, torch.uint8) if name in FLOAT8 else dtype
        self.before = torch.ones(BLOCKS, BLOCK_SIZE, HEADS, SIZE).to(self.stored).view(self.given)
        self.after = []
        for tokens, scale in zip(self.tokens, self.scales, strict=True):
            values, largest = tokens[:5].cpu().float(), torch.finfo(self.stored).max
            if name in FLOAT8:
                values = (values / scale.cpu().view(-1, 1)).clamp(-largest, largest)
            cache = torch.ones(self.before.shape)
            cache.flatten(0, 1)[slots[slots >= 0]] = values[slots >= 0]
            self.after.append(cache.to(self.stored))

    def caches(self, arena, layouts, **options):
        return [arena.place(layout(self.before), written=True, **options) for layout in layouts]

    def check(self, caches, layouts):
        for cache, layout, expected in zip(caches, layouts, self.after, strict=True):
            assert_identical(cache.view(self.stored), layout(expected))


@each_target("reshape_and_cache")
@given(st.data(), st.sampled_from(["auto", *FLOAT8]), st.sampled_from([8, 4, 24]))
def test_reshape_and_cache(op, data, name, x):
    layouts = (
        lambda cache: cache.unflatten(3, (-1, x)).permute(0, 2, 3, 1, 4),
        lambda cache: cache.permute(0, 2, 3, 1),
    )
    with Arena(data, op.device) as arena:
        write = Write(arena, name)
        caches = write.caches(arena, layouts)
        op(*write.tokens, *caches, write.slots, *write.scales, name)
        write.check(caches, layouts)


@each_target("reshape_and_cache_flash")
@given(st.data(), st.sampled_from(list(FLOAT8)))
def test_flash_caches_of_float8(op, data, name):
    layouts = [lambda cache: cache] * 2
    with Arena(data, op.device) as arena:
        write = Write(arena, name)
        caches = write.caches(arena, layouts, dense_rows=True)
        op(*write.tokens, write.slots, *write.scales, name, *caches)
        write.check(caches, layouts)


@each_target("paged_caching_infinilm")
@given(st.data())
def test_paged_caching(op, data):
    layouts = [lambda cache: cache.transpose(1, 2)] * 2
    with Arena(data, op.device) as arena:
        write = Write(arena, "auto")
        caches = write.caches(arena, layouts, dense_rows=True)
        op(*write.tokens, write.slots, *caches)
        write.check(caches, layouts)


@each_target("kv_caching_infinilm")
@given(st.data(), st.sampled_from(FLOATS), st.sampled_from([torch.int32, torch.int64]))
def test_kv_caching(op, data, dtype, index_dtype):
    with Arena(data, op.device) as arena:
        tokens = [arena.random([3, HEADS, 2, SIZE], dtype) for _ in range(2)]
        caches = [arena.random([3, HEADS, 7, SIZE], dtype, written=True) for _ in range(2)]
        lengths = arena.indices([3], 6, index_dtype)
        expected = [each.clone() for each in caches]
        op(*tokens, arena.place(lengths), *caches)
        for new, cache, wanted in zip(tokens, caches, expected, strict=True):
            for row, past in enumerate(lengths.tolist()):
                wanted[row, :, past : past + 2] = new[row]
            assert_identical(cache, wanted)


@pytest.mark.parametrize("past", [-1, 7, 2**62])
def test_a_past_length_outside_the_cache_writes_nothing(device, past):
    new, memory = torch.ones(1, 1, 2, 8, device=device), torch.zeros(4, 1, 1, 7, 8, device=device)
    arguments = new, new, torch.tensor([past], device=device), memory[1], memory[2]
    if device == "cpu":
        with pytest.raises(ValueError, match="`past_kv_lengths` must be from 0 to 5"):
            ops.kv_caching_infinilm(*arguments)
    else:
        ops.kv_caching_infinilm(*arguments)
    assert not memory.any()
