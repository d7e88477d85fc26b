"""What is fused in a traced graph, and that the results stay those of the separate calls."""

import collections

import pytest
import torch
from torch.utils._pytree import tree_map_only
from vllm import ir
from vllm.compilation import backends
from vllm.forward_context import set_forward_context
from vllm.model_executor.layers.attention import Attention
from vllm.model_executor.layers.rotary_embedding import get_rope

from infiniops.vllm.activations import silu_and_mul
from infiniops.vllm.attention import Batch, InfiniOpsBackend
from infiniops.vllm.products import product
from support.attention import int32

TOKENS, HEADS, KV_HEADS, SIZE = 5, 4, 2, 16
PIECEWISE = ["vllm::unified_attention_with_output", "vllm::unified_kv_cache_update"]
STEPS = {"product", "add_product", "silu_and_mul", "rms_norm", "fused_add_rms_norm", "add_and_norm"}
STEPS |= {"rotated", "unified_kv_cache_update", "infiniops_rotary_and_cache"}
norm, add_and_norm = ir.ops.rms_norm, ir.ops.fused_add_rms_norm.maybe_inplace


@pytest.fixture(autouse=True)
def _as_in_an_engine(config):
    torch.manual_seed(0)
    torch.compiler.reset()
    with config.kernel_config.ir_op_priority.set_priority(), torch.no_grad():
        yield


def fused_steps(function, *tensors, splitting_ops=PIECEWISE):
    """Checks its results, and counts the calls that are left."""
    steps = collections.Counter()

    def backend(module, _):
        backends.split_graph(module, splitting_ops)  # A saved graph is fused again as it loads.
        whole, _ = backends.split_graph(module, splitting_ops)
        names = (
            getattr(node.target, "__name__", "").partition(".")[0] for node in module.graph.nodes
        )
        steps.update(name for name in names if name in STEPS)
        return whole

    def run(form):
        return form(*tree_map_only(torch.Tensor, torch.clone, tensors))

    actual = run(torch.compile(function, fullgraph=True, backend=backend))
    torch.testing.assert_close(actual, run(function))
    return dict(steps)


def feed_forward(x, residual, w, gate_up, scale):
    x, residual = add_and_norm(product(x, [w], scale), residual, scale, 0.1)
    x = silu_and_mul(product(x, [gate_up], None))
    return add_and_norm(product(x, [w], None), residual, scale, 0.2)


def with_experts(x, residual, w, gate_up, scale):
    x, residual = add_and_norm(product(x, [w], None), residual, scale, 0.1)
    return add_and_norm(x.tanh(), residual, scale, 0.2)


def products_read_twice(x, residual, w, gate_up, scale):
    both, y = product(x, [gate_up], None), product(x, [w], None)
    return silu_and_mul(both), both, y + 1, add_and_norm(y, residual, scale, 0.1)


def a_norm_read_twice(x, residual, w, gate_up, scale):
    x = norm(x, scale, 0.1)
    return product(x, [w], None), x


def inputs_overwritten(x, residual, w, gate_up, scale):
    normed = norm(x, scale, 0.1)
    x.mul_(x)
    y = product(normed, [w], None)
    normed.neg_()
    return add_and_norm(y, residual, scale, 0.1)


def a_product_of_the_residual(x, residual, w, gate_up, scale):
    return add_and_norm(product(residual.view(-1, 8), [w], None), residual, scale, 0.1)


def two_norms(x, residual, w, gate_up, scale):
    return product(norm(norm(x, scale, 0.1), scale, 0.2), [w], None)


def a_norm_of_part_of_a_row(x, residual, w, gate_up, scale):
    return product(norm(x, scale, 0.1, 4), [w], None)


def operands():
    return *torch.randn(2, TOKENS, 8), torch.randn(8, 8) / 3, torch.randn(16, 8) / 3, torch.rand(8)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (feed_forward, dict(add_product=2, product=1, rms_norm=1)),
        (with_experts, dict(add_product=1, rms_norm=1, add_and_norm=1)),
        (products_read_twice, dict(product=2, silu_and_mul=1, fused_add_rms_norm=1)),
        (a_norm_read_twice, dict(rms_norm=1, product=1)),
        (inputs_overwritten, dict(rms_norm=1, product=1, fused_add_rms_norm=1)),
        (a_product_of_the_residual, dict(product=1, fused_add_rms_norm=1)),
        (two_norms, dict(rms_norm=1, product=1)),
        (a_norm_of_part_of_a_row, dict(rms_norm=1, product=1)),
    ],
)
def test_products(function, expected):
    assert fused_steps(function, *operands()) == expected


def test_another_provider_keeps_its_norms():
    with ir.ops.fused_add_rms_norm.set_priority(["native"]):
        assert fused_steps(feed_forward, *operands()) == dict(product=3, fused_add_rms_norm=2)


@pytest.fixture
def attend(config):
    """A layer of attention over one prompt."""
    layer = Attention(HEADS, SIZE, 0.3, KV_HEADS, prefix="layer", attn_backend=InfiniOpsBackend)
    layer.kv_cache = torch.zeros(InfiniOpsBackend.get_kv_cache_shape(2, 16, KV_HEADS, SIZE))
    count = TOKENS - 1  # The last is padding.
    batch = Batch(count, int32([0, count]), int32([count]), count, count, int32([[1]]), True)
    slots = {"layer": 16 + torch.arange(count)}

    def run(q, k, v):
        return layer(q, k, v)[:count]

    with set_forward_context({"layer": batch}, config, slot_mapping=slots):
        yield run


FUSED = dict(infiniops_rotary_and_cache=1)
APART = dict(rotated=1, unified_kv_cache_update=1)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("plain", FUSED),
        ("interleaved", FUSED),
        ("head norms", FUSED),
        ("another back end", FUSED),
        ("two epsilons", FUSED | dict(rms_norm=2)),
        ("row norms", FUSED | dict(rms_norm=2)),
        ("norms of shared rows", FUSED | dict(rms_norm=2)),
        ("scaled queries", APART),
        ("keys as values", APART),
        ("one piece", APART),
    ],
)
def test_cache_writes(attend, case, expected, monkeypatch):
    rotary = get_rope(SIZE, 64, case != "interleaved", {}, dtype=torch.float32)
    has_head_norms = case in ("head norms", "another back end", "two epsilons") or "shared" in case
    if case == "another back end":
        monkeypatch.setattr("infiniops.vllm.fusions.cache_writes.PagedAttention", Batch)

    def function(positions, x, scales):
        qkv = 2 * x
        q, k, v = qkv.split([HEADS * SIZE, KV_HEADS * SIZE, KV_HEADS * SIZE], -1)
        if has_head_norms:
            eps = 0.5 if case == "two epsilons" else 0.1
            q = norm(q.view(-1, HEADS, SIZE), scales[0, :SIZE], 0.1).view(q.shape)
            k = norm(k.view(-1, KV_HEADS, SIZE), scales[1, :SIZE], eps).view(k.shape)
        if case == "row norms":
            q, k = norm(q, scales[0], 0.1), norm(k, scales[1, : k.shape[1]], 0.1)
        q, k = rotary(positions, q, k)
        result = attend(3 * q if case == "scaled queries" else q, k, k if "keys" in case else v)
        return (result, qkv + 1) if "shared" in case else result

    tensors = torch.randperm(TOKENS), torch.randn(TOKENS, 8 * SIZE), torch.rand(2, HEADS * SIZE)
    splitting_ops = [] if case == "one piece" else PIECEWISE
    assert fused_steps(function, *tensors, splitting_ops=splitting_ops) == expected
