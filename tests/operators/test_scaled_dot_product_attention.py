import math

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from support.accuracy import exact
from support.arena import Arena
from support.attention import assert_attention
from support.processes import run_python
from support.targets import FLOATS, each_target, needs_aten

NAME = "scaled_dot_product_attention"


def reference(q, k, v, mask, causal, scale, grouped):
    q, k, v = exact(q), exact(k), exact(v)
    if grouped:
        k, v = (each.repeat_interleave(q.shape[-3] // each.shape[-3], -3) for each in (k, v))
    scores = q @ k.mT * (q.shape[-1] ** -0.5 if scale is None else scale)
    if causal:
        scores = scores.masked_fill(torch.ones(scores.shape[-2:]).triu(1).bool(), -math.inf)
    if mask is not None:
        scores = (
            scores + exact(mask)
            if mask.is_floating_point()
            else scores.masked_fill(mask.cpu() == 0, -math.inf)
        )
    return scores.softmax(-1).nan_to_num(0) @ v


@each_target(NAME)
@settings(max_examples=3 * settings().max_examples)
@given(st.data(), st.sampled_from([(2, 4), (4,), (), (2, 1, 4)]), st.sampled_from(FLOATS))
def test_attention(op, data, batches, dtype):
    with Arena(data, op.device) as arena:
        queries, keys, size = (
            arena.choice(5, 1, 70),
            arena.choice(33, 1, 5),
            arena.choice(64, 8, 20, 264),
        )
        grouped = bool(batches) and arena.flag()
        shared = (
            [*batches[:-1], arena.choice(2, 1, 4)]
            if grouped
            else arena.choice(batches, batches, batches[1:])
        )
        dense = dict(dense_rows=arena.choice(True, True, False))
        q = arena.random([*batches, queries, size], dtype, **dense)
        k = arena.random([*shared, keys, size], dtype, **dense)
        v = arena.random([*shared, keys, arena.choice(size, size, 3)], dtype, **dense)
        kind = arena.choice(None, None, "causal", "causal", torch.bool, torch.uint8, dtype)
        mask = None
        if isinstance(kind, torch.dtype):
            values = arena.values(arena.choice([queries, keys], [*batches, 1, keys], [keys]), dtype)
            mask = arena.place(values if kind == dtype else (values > 0).to(kind))
        options = kind == "causal", arena.choice(None, 0.05), grouped
        out = arena.output([*q.shape[:-1], v.shape[-1]], dtype, **dense)
        op(q, k, v, mask, 0.0, *options, out)
        assert_attention(out, reference(q, k, v, mask, *options))


@each_target(NAME, slots=[0])
def test_many_scores_go_in_parts(op):
    q, k = torch.randn(2, 4200, 4, generator=torch.Generator().manual_seed(0)).to(op.device)
    expected = reference(q, k, k[:, :2], None, True, None, False)
    assert_attention(op(q, k, k[:, :2], is_causal=True), expected)


@each_target(NAME, slots=[0])
def test_rows_that_are_all_masked(op):
    x = torch.tensor([[1.0], [3.0]], device=op.device)
    lowest = torch.finfo(torch.float32).min
    mask = torch.tensor([[-math.inf] * 2, [lowest] * 2], device=op.device)
    assert op(x, x, x, attn_mask=mask).tolist() == [[0], [2]]
    assert op(x, x[:0], x[:0]).tolist() == [[0], [0]]


@needs_aten
@each_target(NAME)
def test_dropout_is_torch_s_or_refused(op):
    x = torch.randn(2, 2, 9, 8, device=op.device)
    if op.slot == 0:
        with pytest.raises(NotImplementedError, match="need slot 1"):
            op(x, x, x, dropout_p=0.5)
        return
    torch.manual_seed(1)
    ours = op(x, x, x, dropout_p=0.5)
    torch.manual_seed(1)
    assert torch.equal(ours, F.scaled_dot_product_attention(x, x, x, dropout_p=0.5))


def test_the_documented_calls_take_flash_attention(device):
    code = f"""
import sys, torch
from infini import ops
x = torch.ones(2, 4, 8, 64, dtype=torch.bfloat16, device="{device}")
for name, values, options in [
    ("causal", (x, x, x), dict(is_causal=True)),
    ("grouped", (x, x[:, :2], x[:, :2]), dict(enable_gqa=True)),
    ("matrices", (x[0, 0], x[0, 0], x[0, 0]), dict()),
    ("masked", (x, x, x), dict(attn_mask=x[0, 0, :, :8] > 0)),
    ("narrow", (x, x, x[..., :32]), dict()),
    ("deep", (x[None], x[None], x[None]), dict()),
]:
    print("case", name, file=sys.stderr, flush=True)
    ops.scaled_dot_product_attention(*values, **options, implementation_index=0)
"""
    traces = run_python(code, INFINI_OPS_TRACE_KERNELS="1").stderr.split("case ")[1:]
    unfused = [each.split()[0] for each in traces if "attention, unfused" in each]
    assert len(traces) == 6 and unfused == ["masked", "narrow", "deep"]
