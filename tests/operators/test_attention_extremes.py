"""Inputs, scales and caps at the ends of float's range."""

import math

import pytest
import torch

from support.attention import Scoring, assert_attention, attend, int32, offsets
from support.targets import PLATFORM, each_target

FLASH = "flash_attn_varlen_func", "flash_attn_with_kvcache"
SDPA = "scaled_dot_product_attention"
flash = each_target(*FLASH, slots=[0, 8])
# Hopper's kernel does not take the second size, so both of NVIDIA's run.
shapes = pytest.mark.parametrize(("queries", "size"), [(1, 128), (1, 36), (70, 128), (70, 36)])


def noise(queries, size, dtype=torch.bfloat16):
    generator = torch.Generator().manual_seed(0)
    shapes = [queries, 2, size], [700, 2, size], [700, 2, size]
    return [torch.randn(shape, generator=generator).to(dtype) for shape in shapes]


def run(op, q, k, v, scoring):
    q, k, v = (each.to(op.device) for each in (q, k, v))
    if op.name == "flash_attn_with_kvcache":
        return op(q[None], k[None], v[None], **scoring.kvcache())[0]
    if op.name == SDPA:  # The mask keeps it from flash attention.
        mask = torch.ones(len(k), dtype=torch.bool, device=op.device)
        inputs = [each.transpose(0, 1) for each in (q, k, v)]
        return op(*inputs, attn_mask=mask, scale=scoring.softmax_scale).transpose(0, 1)
    ends = offsets([len(q)], op.device), offsets([len(k)], op.device)
    # Asking for the log-sum-exp keeps slot 8 from torch's own kernel.
    options = scoring.varlen(return_attn_probs=True)
    return op(q, k, v, *ends, None, None, len(q), len(k), **options)[0]


def check(op, q, k, v, scoring):
    assert_attention(run(op, q, k, v, scoring), attend(q, k, v, scoring)[0])


def skip_without_double(op):
    if op.device != "cpu" and PLATFORM != "nvidia":
        pytest.skip("this platform's kernels redo a row in float32")


@each_target(*FLASH, SDPA, slots=[0, 8])
@shapes
def test_the_largest_float16_inputs(op, queries, size):
    q, k, v = noise(queries, size, torch.float16)
    q, k = q.sign() * 30000, k.sign() * 30000
    assert run(op, q, k, v, Scoring()).isfinite().all()
    if op.device == "cpu" or (op.slot == 0 and PLATFORM == "nvidia"):
        check(op, q, k, v, Scoring())  # float32 would break ties among the best keys.


@each_target(*FLASH, SDPA, slots=[0])
@shapes
@pytest.mark.parametrize("sign", [None, -1])
def test_products_that_overflow_float32(op, queries, size, sign):
    skip_without_double(op)
    q, k, v = noise(queries, size)
    if sign:
        q, k = q.abs(), sign * k.abs()
    check(op, q * 1e30, k * 1e30, v, Scoring())


@each_target(*FLASH, devices=["cpu"], slots=[8])
def test_products_that_overflow_float32_in_aten(op):
    q, k, v = noise(3, 16)
    check(op, q * 1e30, k * 1e30, v, Scoring())


@each_target(*FLASH, SDPA, slots=[0, 8])
@shapes
def test_values_whose_sum_overflows_float32(op, queries, size):
    skip_without_double(op)
    q, k, v = noise(queries, size)
    v = v.abs().clamp(max=1)
    out = run(op, q, k, v * 2.0**127, Scoring())
    assert_attention(out * 2.0**-64 * 2.0**-63, attend(q, k, v, Scoring())[0])


@each_target(*FLASH, SDPA, slots=[0, 8])
@shapes
@pytest.mark.parametrize("scale", [3e38, -3e38, 1e9, 1e-42, 1e-300, 0.0])
def test_scales(op, queries, size, scale):
    skip_without_double(op)
    check(op, *noise(queries, size), Scoring(scale))


@flash
@shapes
@pytest.mark.parametrize("cap", [3e38, 1e38, 1e12, 1e6, 1e-39, 1e-300])
def test_soft_caps(op, queries, size, cap):
    check(op, *noise(queries, size), Scoring(softcap=cap))


@flash
@pytest.mark.parametrize(("scale", "cap"), [(3e38, 2.0), (1e30, 1e-30), (1e30, 1e20)])
def test_a_huge_scale_under_a_soft_cap(op, scale, cap):
    skip_without_double(op)
    check(op, *noise(3, 64), Scoring(scale, softcap=cap))


@each_target(*FLASH, SDPA)
@pytest.mark.parametrize("value", [1e39, -1e39, math.inf, math.nan])
def test_what_float32_cannot_hold_is_refused(op, value):
    inputs = noise(1, 64)
    with pytest.raises(ValueError, match="scale` must be finite"):
        run(op, *inputs, Scoring(value))
    if op.name != SDPA:
        with pytest.raises(ValueError, match="`softcap` must be finite"):
            run(op, *inputs, Scoring(softcap=value))


@each_target("paged_attention_infinilm")
def test_the_legacy_scale(op):
    q, k, v = (each.to(op.device) for each in noise(1, 64))
    caches = [each.transpose(0, 1)[None] for each in (k, v)]
    arguments = q, *caches, int32([[0]], op.device), int32([700], op.device)
    with pytest.raises(ValueError, match="`scale`"):
        op(*arguments, scale=1e39)
    skip_without_double(op)
    assert_attention(op(*arguments, scale=3e38), attend(q, k, v, Scoring(3e38))[0])
