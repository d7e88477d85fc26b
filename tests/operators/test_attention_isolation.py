"""Keys and values that a query does not see never reach its result, whatever they hold."""

import math

import pytest
import torch

from support.accuracy import exact
from support.attention import (
    FLOAT8,
    Scoring,
    assert_attention,
    assert_log_sum_exp,
    attend,
    int32,
    offsets,
    paginate,
)
from support.targets import each_target

OURS = (0, 8)
prefill = each_target("flash_attn_varlen_func", slots=OURS)
decode = each_target("flash_attn_with_kvcache", slots=OURS)
poisons = pytest.mark.parametrize("poison", [math.nan, math.inf])
# Hopper's kernel does not take the second, so both of NVIDIA's run.
head_sizes = pytest.mark.parametrize("size", [128, 36])


def noise(*shapes, dtype=torch.bfloat16):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator).to(dtype) for shape in shapes]


def poisoned(tensor, tokens, poison):
    tensor = tensor.clone()
    tensor[tokens] = poison
    return tensor


def on(op, *tensors):
    return [each.to(op.device) for each in tensors]


@decode
@poisons
@head_sizes
@pytest.mark.parametrize("page_size", [0, 16, 256])
@pytest.mark.parametrize(("queries", "left", "splits"), [(1, 50, 0), (3, 530, 0), (70, 50, 1)])
def test_keys_before_the_window(op, poison, size, page_size, queries, left, splits):
    q, k, v = noise([queries, 4, size], [700, 2, size], [700, 2, size])
    scoring = Scoring(window_size=(left, 0))
    unseen = 700 - queries - left

    def run(k, v, freed):
        table = None
        if page_size:
            (k, table), (v, _) = (paginate([each], page_size, torch.arange) for each in (k, v))
            table[:, : freed // page_size] = -1
            table = table.to(op.device)
        caches = on(op, k, v) if page_size else on(op, k[None], v[None])
        options = scoring.kvcache(num_splits=splits, block_table=table)
        return op(q[None].to(op.device), *caches, cache_seqlens=700, **options)[0]

    out = run(poisoned(k, slice(unseen), poison), poisoned(v, slice(unseen), poison), unseen)
    assert_attention(out, attend(q, k, v, scoring)[0])
    assert torch.equal(out, run(k, v, 0))


@each_target("flash_attn_with_kvcache", devices=["cpu"], slots=OURS)
@pytest.mark.parametrize(("left", "appended"), [(16, 0), (0, 17)])
def test_a_page_that_is_read_or_written_must_exist(op, left, appended):
    q, k, new = noise([1, 1, 1, 8], [2, 16, 1, 8], [1, appended, 1, 8])
    options = Scoring(window_size=(left, 0)).kvcache(block_table=int32([[-1, 0]]))
    with pytest.raises(ValueError, match="`block_table` must name pages"):
        op(q, k, k.clone(), k=new, v=new, cache_seqlens=32 - appended, **options)


@decode
@pytest.mark.parametrize("cache", ["auto", "fp8_e4m3", "fp8_e5m2"])
@pytest.mark.parametrize("splits", [1, 3])
def test_padding_and_a_later_query_s_key(op, cache, splits):
    q, k, v = noise([3, 4, 64], [600, 2, 64], [600, 2, 64])
    dtype = FLOAT8.get(cache, q.dtype)
    k, v = (each.to(dtype).to(q.dtype) for each in (k, v))
    hidden = [*range(21), *range(499, 600)]
    caches = [poisoned(each, hidden, math.nan).to(op.device, dtype)[None] for each in (k, v)]
    scoring = Scoring(causal=True)
    out = op(
        q[None].to(op.device),
        *caches,
        cache_seqlens=int32([500], op.device),
        cache_leftpad=int32([21], op.device),
        **scoring.kvcache(num_splits=splits, kv_cache_dtype=cache),
    )[0]
    assert_attention(out[:2], attend(q, k[21:500], v[21:500], scoring)[0][:2])
    assert out[2].isnan().all()


@prefill
@poisons
@head_sizes
def test_neighbouring_sequences(op, poison, size):
    q, k, v = noise(*[[200, 2, size]] * 3)
    others = [*range(33), *range(170, 200)]
    ends = offsets([33, 137, 30], op.device)
    dirty = on(op, *(poisoned(each, others, poison) for each in (q, k, v)))
    out = op(*dirty, ends, ends, 137, 137)
    assert_attention(out[33:170], attend(q[33:170], k[33:170], v[33:170], Scoring())[0])


@prefill
@poisons
@pytest.mark.parametrize("size", [64, 128, 256, 36])
@pytest.mark.parametrize(
    "scoring", [Scoring(causal=True), Scoring(window_size=(20, 5), softcap=9.0)]
)
@pytest.mark.parametrize("queries", [320, 4])
def test_a_value_that_only_other_queries_see(op, poison, size, scoring, queries):
    """In place, since a row that is redone needs its query. The first rows see no key."""
    q, k, v = noise([queries, 4, size], [300, 2, size], [300, 2, size])
    slopes = torch.linspace(0, 0.1, 4)
    expected, expected_lse = attend(q, k, v, scoring, slopes)
    places = [3, 150, 277, 299], 1, [5, 20, 7, size - 1]
    marks = poisoned(torch.zeros(v.shape), places, 1)
    sees = attend(q, k, marks, scoring)[0] > 0
    out, k, v, slopes = on(op, q.clone(), k, poisoned(v, places, poison), slopes)
    ends = offsets([queries], op.device), offsets([300], op.device)
    lse = torch.empty(4, queries, device=op.device)
    options = scoring.varlen(return_attn_probs=True, softmax_lse=lse, s_dmask=out.new_empty(0))
    op(out, k, v, *ends, slopes, None, queries, 300, out=out, **options)
    assert_attention(out.cpu()[~sees], expected[~sees])
    torch.testing.assert_close(exact(out)[sees], expected[sees].fill_(poison), equal_nan=True)
    assert_log_sum_exp(lse, expected_lse)


@each_target("scaled_dot_product_attention", slots=[0])
@poisons
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", ["causal", "bool", "added"])
def test_keys_that_a_mask_hides(op, poison, dtype, kind):
    q, k, v = noise([70, 4, 16], [70, 2, 16], [70, 2, 16], dtype=dtype)
    expected = attend(q, k, v, Scoring(causal=True))[0]
    k, v = poisoned(k, (60, 0), poison), poisoned(v, (50, 1), poison)
    visible = torch.ones(70, 70, dtype=torch.bool, device=op.device).tril()
    mask = {"causal": None, "bool": visible, "added": visible.float().log()}[kind]
    inputs = [each.transpose(0, 1) for each in on(op, q, k, v)]
    out = op(*inputs, attn_mask=mask, is_causal=mask is None, enable_gqa=True).transpose(0, 1)
    assert_attention(out[:60, :2], expected[:60, :2])
    assert_attention(out[:50, 2:], expected[:50, 2:])
    assert not out[50:, 2:].isfinite().any()
