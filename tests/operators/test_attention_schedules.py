"""Calls large and aligned enough for each way in which a GPU divides attention, against float64."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from infini import ops
from support.arena import Arena
from support.attention import (
    FLOAT8,
    Scoring,
    assert_attention,
    assert_log_sum_exp,
    attend,
    int32,
    offsets,
)
from support.targets import GPU, needs_gpu

pytestmark = [needs_gpu, pytest.mark.parametrize("device", [GPU])]
SIZES = [(64, 64), (72, 72), (80, 80), (96, 96), (128, 128), (192, 128), (192, 192), (256, 256)]
CAUSAL = Scoring(causal=True)
HALVES = [torch.bfloat16, torch.float16]


class Step:
    """Sequences over shuffled pages. Each has room for `room` keys, of which it uses some."""

    def __init__(self, device, queries, room, head_count, size, dtype, cache="auto", page_size=16):
        (heads, kv_heads), self.queries, self.cache = head_count, queries, cache
        generator = torch.Generator(device).manual_seed(room + len(queries))

        def noise(*shape):
            return torch.randn(shape, generator=generator, device=device)

        pages = len(queries) * -(-room // page_size)
        self.q = noise(sum(queries), heads, size[0]).to(dtype)
        self.k, self.v = (
            noise(pages, page_size, kv_heads, each).to(FLOAT8.get(cache, dtype)) for each in size
        )
        self.table = noise(pages).argsort().int().view(len(queries), -1)
        self.starts, self.counts = offsets(queries, device), int32([0] * len(queries), device)
        self.scale = torch.full([1], 1.0 if cache == "auto" else 0.75, device=device)
        self.room = room

    def run(self, scoring, **options):
        if self.cache != "auto":
            options |= dict(kv_cache_dtype=self.cache, k_scale=self.scale, v_scale=self.scale)
        return ops.flash_attn_varlen_func(
            *(self.q, self.k, self.v, self.starts, self.starts),
            block_table=self.table,
            seqused_k=self.counts,
            max_seqlen_q=max(self.queries),
            max_seqlen_k=self.room,
            **scoring.varlen(return_attn_probs=True),
            **options,
        )[:2]

    def use(self, counts):
        self.counts.copy_(int32(counts))

    def check(self, result, scoring, sequences=None, sinks=None, tree_mask=None):
        (out, lse), starts = result, self.starts.tolist()
        for b in sequences or range(len(self.queries)):
            rows, pages = slice(starts[b], starts[b + 1]), self.table[b].long()
            k, v = (
                each.float()[pages].flatten(0, 1)[: self.counts[b]] * self.scale
                for each in (self.k, self.v)
            )
            mask = None if tree_mask is None else tree_mask[rows]
            expected = attend(self.q[rows], k, v, scoring, None, sinks, mask)
            assert_attention(out[rows], expected[0])
            assert_log_sum_exp(lse[:, rows], expected[1])


@given(data=st.data())
def test_short_chunks_and_decodes_of_long_sequences(device, data):
    arena = Arena(data, device)
    head_count = arena.choice((4, 2), (7, 1), (2, 2), (8, 1))
    queries = [arena.choice(1, 70, 150, 0, 4, 9) for _ in range(arena.integer(1, 4))] + [1]
    step = Step(
        *(device, queries, 3000, head_count, arena.choice(*SIZES), arena.choice(*HALVES)),
        cache=arena.choice("auto", "auto", "fp8", "fp8_e5m2"),
        page_size=arena.choice(16, 1, 24, 256),
    )
    step.use([arena.choice(3000, 2777, 160, 0) for _ in queries])
    scoring = Scoring(
        causal=not arena.flag(),
        window_size=arena.choice((-1, -1), (-1, -1), (2300, 5)),
        softcap=arena.choice(0.0, 0.0, 20.0),
    )
    options = {}
    if arena.flag():
        options["sinks"] = 4 * arena.values([head_count[0]], torch.float32).to(device)
    if arena.flag():
        options["tree_mask"] = arena.values([sum(queries), 40], torch.bool).to(device)
    step.check(step.run(scoring, **options), scoring, **options)


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("causal", [True, False])
def test_more_tiles_of_prefill_than_run_at_once(device, size, causal):
    step = Step(device, [700, 1, 333] * 16, 1100, (14, 2), size, torch.bfloat16)
    step.use([1100, 1001, 333] * 16)
    scoring = Scoring(causal=causal)
    step.check(step.run(scoring), scoring, sequences=[0, 1, 23, 46, 47])


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("cache", ["auto", "fp8"])
@pytest.mark.parametrize("batch", [3, 70, 150])
def test_ragged_decodes(device, size, cache, batch):
    step = Step(device, [1] * batch, 2500, (8, 2), size, torch.bfloat16, cache)
    step.use([2500] + [b * 37 % 700 for b in range(1, batch)])
    step.check(step.run(CAUSAL), CAUSAL, sequences=range(0, batch, 1 + batch // 20))


@settings(max_examples=3 * settings().max_examples)
@given(data=st.data())
def test_decodes_of_few_tiles(device, data):
    """A block, a cluster or several clusters take each, by the batch and the room for keys."""
    arena = Arena(data, device)
    batch, room = arena.choice((1, 900), (1, 4000), (1, 9000), (2, 1000), (5, 500), (16, 250))
    head_count = arena.choice((16, 8), (7, 1), (16, 2), (3, 3), (12, 4))
    queries = [1] + [arena.choice(1, 1, 0) for _ in range(batch - 1)]
    size = arena.choice((128, 128), (64, 64))
    step = Step(
        *(device, queries, room, head_count, size, arena.choice(*HALVES)),
        page_size=arena.choice(16, 1, 24, 256),
    )
    step.use([arena.choice(room, arena.integer(0, room), 17, 0) for _ in queries])
    scoring = Scoring.draw(arena)
    sinks = 4 * arena.values([head_count[0]], torch.float32).to(device) if arena.flag() else None
    step.check(step.run(scoring, sinks=sinks), scoring, sinks=sinks)


@pytest.mark.parametrize("keys", [100, 1000, 6000])
def test_a_value_that_only_the_later_query_sees(device, keys):
    """The earlier one's rows are redone by whichever cluster finishes last."""
    step = Step(device, [2], keys, (8, 2), (128, 128), torch.float16, page_size=keys)
    step.v[:, -1] = math.nan
    (out,) = ops.flash_attn_with_kvcache(step.q[None], step.k, step.v, causal=True)
    assert_attention(out[:1], attend(step.q[:1], step.k[0, :-1], step.v[0, :-1], CAUSAL)[0])
    assert out[1].isnan().all()


def test_a_graph_of_one_decode_follows_its_length(device):
    step = Step(device, [1], 9000, (32, 8), (128, 128), torch.bfloat16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [step.run(CAUSAL) for _ in range(2)]
    for count in 9000, 1, 513, 0, 1300, 512:
        step.use([count])
        graph.replay()
        for result in results:
            step.check(result, CAUSAL)


@pytest.mark.parametrize("queries", [[1], [5], [100, 1]], ids=str)
def test_a_value_that_spoils_one_of_many_parts(device, queries):
    """Rows that do not see it are redone after the merge."""
    step = Step(device, queries, 9000, (8, 1), (128, 128), torch.float16, page_size=9000)
    step.use([9000] * len(queries))
    mask = torch.ones(sum(queries), 30, dtype=torch.bool, device=device)
    mask[:, 7] = False
    step.v[:, 9000 - 30 + 7] = math.nan
    result = step.run(CAUSAL, tree_mask=mask)
    step.v.nan_to_num_()
    step.check(result, CAUSAL, tree_mask=mask)


@pytest.mark.parametrize("cache", ["auto", "fp8"])
def test_a_graph_follows_the_lengths_that_it_finds(device, cache):
    step = Step(device, [90, 1, 1, 1], 4000, (8, 2), (128, 128), torch.bfloat16, cache)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = [step.run(CAUSAL) for _ in range(2)]  # The second may start early.
    for queries, counts in ([90, 1, 1, 1], [4000, 9, 3000, 70]), ([1, 50, 40, 2], [4000] * 4):
        step.starts.copy_(offsets(queries))
        step.use(counts)
        graph.replay()
        for result in results:
            step.check(result, CAUSAL)


@pytest.mark.parametrize("magnitude", [2.0**-100, 2.0**40])
def test_bfloat16_queries_beyond_float16_over_a_float8_cache(device, magnitude):
    step = Step(device, [1, 3], 200, (8, 2), (128, 128), torch.bfloat16, "fp8")
    step.use([200, 150])
    step.q *= magnitude
    scoring = Scoring(0.1 / magnitude)
    step.check(step.run(scoring), scoring)


@given(data=st.data())
def test_latent_decodes(device, data):
    arena = Arena(data, device)
    dtype, name = arena.choice(*HALVES), arena.choice("auto", "auto", "fp8", "fp8_e5m2")
    heads, queries = arena.choice((16, 1), (128, 1), (16, 4), (40, 3), (64, 2))
    lengths = [arena.choice(2000, 777, 40, 0) for _ in range(arena.integer(1, 3))]
    lengths += [33] * arena.choice(0, 150)
    page_size = arena.choice(64, 1, 8, 20)
    cache = arena.values([2560 // page_size, page_size, 576], dtype).to(FLOAT8.get(name, dtype))
    table = torch.stack([arena.permutation(len(cache)) for _ in lengths])
    q, scoring = arena.values([len(lengths), queries, heads, 576], dtype), Scoring(0.05, True)
    out, lse = ops.flash_mla_with_kvcache(
        *(each.to(device) for each in (q, cache, table.int(), int32(lengths))),
        *(512, scoring.softmax_scale, scoring.causal),
        return_softmax_lse=True,
        kv_cache_dtype=name,
    )
    for b in {*range(min(len(lengths), 3)), len(lengths) - 1}:
        keys = cache.float()[table[b]].view(-1, 1, 576)[: lengths[b]]
        for own in (slice(2), slice(-2, None)):
            expected = attend(q[b, :, own], keys, keys[..., :512], scoring)
            assert_attention(out[b, :, own], expected[0])
            assert_log_sum_exp(lse[b, own], expected[1])
