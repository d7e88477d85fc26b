"""Repeated calls give the same bits, and so do rows in other batches where that is promised."""

import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.arena import Arena
from support.attention import Scoring, dtypes_on, int32, offsets
from support.targets import GPU, needs_gpu


def noise(device, *shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator).to(device, torch.bfloat16)


@pytest.mark.parametrize("batch", [7, 256])
def test_rms_norm_is_batch_invariant(device, batch):
    x, weight = noise(device, batch, 4096), noise(device, 4096)
    together = ops.rms_norm(x, weight)
    assert torch.equal(together, ops.rms_norm(x, weight))
    for row in (0, -1):
        assert torch.equal(together[row], ops.rms_norm(x[row], weight))


@pytest.mark.parametrize("batch", [1, 7, 256])
def test_products_repeat(device, batch):
    x, weight = noise(device, batch, 4096), noise(device, 4096, 4096)
    assert torch.equal(ops.linear(x, weight), ops.linear(x, weight))


@needs_gpu
@pytest.mark.parametrize("batch", [7, 16])
def test_thin_products_are_batch_invariant(batch):
    x, weight = noise(GPU, batch, 4096), noise(GPU, 4096, 4096)
    assert torch.equal(ops.linear(x, weight)[-1], ops.linear(x[-1], weight))


@pytest.mark.parametrize("batch", [7, 256])
def test_unsplit_decode_is_batch_invariant(device, batch):
    q, (k, v) = noise(device, batch, 1, 4, 128), noise(device, 2, 1, 3000, 1, 128)
    lengths = int32([3000, *range(5, 5 + 11 * (batch - 2), 11), 3000], device)

    def decode(rows, splits):
        caches = (each.expand(len(q[rows]), -1, -1, -1) for each in (k, v))
        options = Scoring().kvcache(cache_seqlens=lengths[rows], num_splits=splits)
        return ops.flash_attn_with_kvcache(q[rows], *caches, **options)

    together = decode(slice(None), 1)
    assert torch.equal(decode(slice(None), 0), decode(slice(None), 0))
    for rows in (slice(1), slice(-1, None)):
        assert torch.equal(together[rows], decode(rows, 1))


def test_cpu_decode_is_the_same_on_any_number_of_threads():
    q, (k, v) = noise("cpu", 1, 2, 12, 72), noise("cpu", 2, 1, 1700, 6, 72)
    results = []
    try:
        for threads in (1, 2, 5):
            ops.set_num_threads(threads)
            results.append(ops.flash_attn_with_kvcache(q, k, v, causal=True))
    finally:
        ops.set_num_threads(0)
    assert all(torch.equal(each, results[0]) for each in results)


def draw_chunks(arena, tokens):
    """Long ones, and the last two tokens alone."""
    cuts = {0, arena.integer(1, tokens), arena.integer(1, tokens), tokens - 2, tokens - 1, tokens}
    return itertools.pairwise(sorted(cuts))


@given(data=st.data(), head_count=st.sampled_from([(4, 2), (1, 1), (7, 1)]))
def test_invariant_attention_depends_on_neither_chunks_nor_the_batch(device, data, head_count):
    arena, (heads, kv_heads) = Arena(data, device), head_count
    dtype, size = arena.choice(*dtypes_on(device)), arena.choice(64, 20)
    tokens = arena.choice(150, 600)
    q, k, v = (arena.values([tokens, n, size], dtype).to(device) for n in (heads, *[kv_heads] * 2))
    sinks, slopes = arena.values([2, heads], torch.float32).to(device)
    options = dict(
        causal=True,
        window_size=arena.choice((-1, -1), (70, 0), (200, 0)),
        softcap=arena.choice(0.0, 3.0),
        sinks=sinks if arena.flag() else None,
        alibi_slopes=slopes.abs() / 8 if arena.flag() else None,
        batch_invariant=True,
    )

    def packed(chunks):
        """Each chunk as a sequence of its own, over the one page."""
        counts = [end - start for start, end in chunks]
        return ops.flash_attn_varlen_func(
            *(q, k[None], v[None], *[offsets(counts, device)] * 2),
            block_table=int32([[0]] * len(chunks), device),
            seqused_k=int32([end for _, end in chunks], device),
            max_seqlen_q=max(counts),
            max_seqlen_k=tokens,
            return_attn_probs=True,
            **options,
        )[:2]

    whole, chunks = packed([(0, tokens)]), list(draw_chunks(arena, tokens))
    assert all(map(torch.equal, packed(chunks), whole))
    for start, end in chunks:
        out = ops.flash_attn_with_kvcache(
            q[None, start:end], k[None], v[None], cache_seqlens=end, **options
        )
        assert torch.equal(out[0], whole[0][start:end])


def test_invariant_latent_attention_depends_on_neither_drafts_nor_the_batch(device):
    dtype = torch.float32 if device == "cpu" else torch.float16
    q, cache = noise(device, 1, 4, 20, 576).to(dtype), noise(device, 1, 1100, 576).to(dtype)

    def decode(queries, lengths):
        indices = int32([[0]] * len(lengths), device), int32(lengths, device)
        return ops.flash_mla_with_kvcache(
            queries, cache, *indices, 512, causal=True, batch_invariant=True
        )

    for end in (514, 1100):
        one_by_one = decode(q.transpose(0, 1), range(end - 3, end + 1))
        assert torch.equal(decode(q, [end]), one_by_one.transpose(0, 1))
