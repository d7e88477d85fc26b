"""vLLM's own layers with our kernels in them, against float64."""

import re
from types import SimpleNamespace

import pytest
import torch
from engines import IS_0_24
from torch._dynamo.backends.common import aot_autograd
from torch.utils._pytree import tree_leaves
from vllm import _custom_ops, ir
from vllm.model_executor.kernels.linear import MPLinearLayerConfig
from vllm.model_executor.layers import activation, fused_moe, layernorm
from vllm.model_executor.layers.linear import ReplicatedLinear
from vllm.model_executor.layers.quantization import get_quantization_config
from vllm.model_executor.layers.rotary_embedding import get_rope
from vllm.scalar_type import scalar_types
from vllm.utils.torch_utils import set_default_torch_dtype

from infiniops.vllm.experts import InfiniOpsExperts
from infiniops.vllm.fp8 import InfiniOpsFp8BlockKernel, InfiniOpsFp8Kernel
from infiniops.vllm.packed import InfiniOpsPackedKernel
from infiniops.vllm.sampler import _draw
from support.accuracy import assert_rounded
from support.quantized import Integers

N, K = 256, 384
E4M3 = torch.float8_e4m3fn
UNGATED = dict(activation="relu2_no_mul", ckpt_names=("up", "down", None))
OTHER_GATE = dict(activation="swiglustep") if IS_0_24 else UNGATED  # What its CPU takes.
FusedMoE = fused_moe.FusedMoE if IS_0_24 else fused_moe.FusedMoEFactory


@pytest.fixture(autouse=True)
def _in_float16(config):
    config.model_config = SimpleNamespace(dtype=torch.float16)
    torch.manual_seed(0)
    with set_default_torch_dtype(torch.float16), torch.no_grad():
        yield


def compressed(form, weights, inputs=None):
    group = dict(targets=["Linear"], weights=weights, input_activations=inputs)
    return dict(quant_method="compressed-tensors", format=form, config_groups={"all": group})


def loaded(description, stored):
    """The layer, and the kernel that vLLM chose for it."""
    method = get_quantization_config(description["quant_method"]).from_config(description)
    layer = ReplicatedLinear(K, N, quant_config=method, prefix="proj", return_bias=False)
    for name, parameter in layer.named_parameters():
        parameter.data.copy_(torch.randn(N) if name == "bias" else stored[name])
    layer.quant_method.process_weights_after_loading(layer)
    owner = getattr(layer, "scheme", layer.quant_method)
    return layer, getattr(owner, "kernel", None) or owner.fp8_linear


def assert_product(layer, x, weight):
    expected = x.double() @ weight.double().T + layer.bias.double()
    torch.compiler.reset()
    for form in layer, torch.compile(layer, fullgraph=True, dynamic=True, backend="aot_eager"):
        assert_rounded(form(x), expected, absolute=2e-3)


@pytest.mark.parametrize(
    ("method", "bits", "group", "symmetric"),
    [
        ("gptq", 4, 128, True),
        ("gptq", 4, -1, True),
        ("awq", 4, 64, False),
        ("compressed-tensors", 4, 32, False),
        ("compressed-tensors", 8, 128, True),
    ],
)
def test_packed_weights(method, bits, group, symmetric):
    groups = max(K // group, 1)
    weight = Integers.random(None, N, K, groups, bits, torch.float16, symmetric, spread=0.1)
    description = dict(quant_method=method, bits=bits, group_size=group)
    if method == "gptq":
        stored = weight.gptq(version=1)
        description |= dict(sym=True, desc_act=False, modules_in_block_to_quantize=["proj"])
    elif method == "awq":
        stored = weight.awq()
        description |= dict(zero_point=True)
    else:
        stored = weight.compressed()
        stored |= dict(weight_packed=stored["weight"], weight_shape=torch.tensor([N, K]))
        scheme = dict(num_bits=bits, strategy="group", group_size=group, symmetric=symmetric)
        description = compressed("pack-quantized", scheme)

    layer, kernel = loaded(description, stored)

    assert isinstance(kernel, InfiniOpsPackedKernel)
    assert_product(layer, torch.randn(2, 3, K), weight.weight())
    assert sum(each.nbytes for each in layer.parameters()) < 1.3 * N * K * bits / 8


@pytest.mark.parametrize(
    "change",
    [
        dict(weight_type=scalar_types.uint3b4),
        dict(zero_points=True),
        dict(act_type=torch.int8),
        dict(partition_weight_shape=(K // 2, N)),
    ],
    ids=lambda change: next(iter(change)),
)
def test_other_packed_weights_are_refused(change):
    served = dict(
        full_weight_shape=(K, N),
        partition_weight_shape=(K, N),
        weight_type=scalar_types.uint4b8,
        act_type=torch.float16,
        group_size=128,
        zero_points=False,
        **({"has_g_idx": False} if IS_0_24 else {}),
    )
    assert InfiniOpsPackedKernel.can_implement(MPLinearLayerConfig(**served))[0]
    assert not InfiniOpsPackedKernel.can_implement(MPLinearLayerConfig(**served | change))[0]


@pytest.mark.parametrize("scales_by", ["channel", "static", "block"])
def test_fp8_weights(scales_by):
    # Each group of inputs is e4m3 times a power of two, so that quantizing it is exact.
    codes = (50 * torch.randn(5, K)).to(E4M3).half()
    codes[:, ::128] = 448
    input_scales = {"channel": (5, 1), "static": (1, 1), "block": (5, K // 128)}[scales_by]
    input_scales = 2.0 ** torch.randint(-9, -6, input_scales).float()
    x = (codes * input_scales.repeat_interleave(K // input_scales.shape[1], 1)).half()
    weight = torch.randn(N, K).to(E4M3)
    if scales_by == "block":
        scales = 0.1 * torch.rand(N // 128, K // 128).float()
        description = dict(
            quant_method="fp8", activation_scheme="dynamic", weight_block_size=[128, 128]
        )
        stored, each = dict(weight_scale_inv=scales), torch.kron(scales, torch.ones(128, 128))
    else:
        each = 0.1 * torch.rand(N, 1).float()
        fp8, is_static = dict(num_bits=8, type="float"), scales_by == "static"
        inputs = dict(strategy="tensor") if is_static else dict(strategy="token", dynamic=True)
        description = compressed("float-quantized", fp8 | dict(strategy="channel"), fp8 | inputs)
        stored = dict(weight_scale=each, input_scale=input_scales[0])

    layer, kernel = loaded(description, stored | {"weight": weight})

    assert type(kernel) is (InfiniOpsFp8BlockKernel if scales_by == "block" else InfiniOpsFp8Kernel)
    assert_product(layer, x, weight.double() * each)


LLAMA_3 = dict(
    rope_type="llama3",
    factor=8.0,
    low_freq_factor=1.0,
    high_freq_factor=4.0,
    original_max_position_embeddings=32,
)


@pytest.mark.parametrize("is_neox", [True, False])
@pytest.mark.parametrize(
    "parameters",
    [{}, {"partial_rotary_factor": 0.5}, LLAMA_3, dict(rope_type="linear", factor=2.0)],
    ids=["plain", "partial", "llama3", "linear"],
)
def test_rotary_embeddings(parameters, is_neox):
    rotary = get_rope(16, 64, is_neox, parameters, dtype=torch.float32)
    positions = torch.tensor([0, 63, 7])
    q, k, _ = torch.randn(3, 128).float().split([64, 32, 32], -1)
    expected = rotary.forward_native(positions, q.clone(), k.clone())
    torch.testing.assert_close(rotary(positions, q, k), expected)
    assert type(rotary).__name__.startswith("InfiniOps")


@pytest.mark.parametrize("has_key", [True, False])
def test_a_compiled_rotation_leaves_its_inputs(has_key):
    rotary = get_rope(16, 64, True, {}, dtype=torch.float32)
    positions, qkv = torch.tensor([0, 63, 7]), torch.randn(3, 128).float()
    before, q, k = qkv.clone(), qkv[:, :64], qkv[:, 64:96] if has_key else None
    expected = rotary.forward_native(positions, q, k)
    torch.compiler.reset()
    compiled = torch.compile(rotary, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(positions, q, k), expected)
    assert torch.equal(qkv, before)


def test_a_rotary_embedding_with_code_of_its_own_stays_with_vllm():
    rotary = get_rope(16, 64, True, LLAMA_3 | {"rope_type": "deepseek_yarn"})
    assert type(rotary).__name__ == "DeepseekScalingRotaryEmbedding"


def assert_served(layer, inputs, expected, operator):
    """Eager and compiled, with `operator` of ours, or with none."""
    graphs = []

    def keep(graph, _):
        graphs.append(graph.code)
        return graph

    torch.compiler.reset()
    backend = aot_autograd(fw_compiler=keep)
    for form in layer, torch.compile(layer, fullgraph=True, dynamic=True, backend=backend):
        for result, each in zip(tree_leaves(form(*inputs)), tree_leaves(expected), strict=True):
            assert_rounded(result, each, absolute=1e-3)
    assert set(re.findall(r"ops\.infini\.(\w+)", graphs[0])) == {operator} - {None}


@pytest.mark.parametrize("axes", [(3,), ()], ids=["image", "text"])
@pytest.mark.parametrize(
    ("section", "interleaved", "is_neox"),
    [([2, 3, 3], False, True), ([2, 1, 1], True, True), ([2, 3, 3], False, False)],
)
def test_positions_on_three_axes(section, interleaved, is_neox, axes):
    parameters = dict(rope_type="default", mrope_section=section, mrope_interleaved=interleaved)
    parameters["partial_rotary_factor"] = sum(section) / 8
    rotary = get_rope(16, 64, is_neox, parameters, dtype=torch.float32)
    positions = torch.randint(64, [*axes, 5])
    q, k, _ = torch.randn(5, 128).float().split([64, 32, 32], -1)
    expected = rotary.forward_native(positions, q.double(), k.double())
    assert_served(rotary, (positions, q, k), expected, "mrope" if is_neox else None)


@pytest.mark.parametrize(
    ("kind", "arguments", "operator"),
    [
        (activation.SiluAndMul, (), "silu_and_mul"),
        (activation.GeluAndMul, ("none",), "gelu_and_mul"),
        (activation.GeluAndMul, ("tanh",), "gelu_and_mul"),
        (activation.SwigluOAIAndMul, (1.5, 3.0), "swigluoai_and_mul"),
        (activation.QuickGELU, (), "quick_gelu"),
    ],
)
def test_activations(kind, arguments, operator):
    layer, x = kind(*arguments), 3 * torch.randn(2, 3, 64)
    assert_served(layer, [x], layer.forward_native(x.double()), operator)


@pytest.mark.parametrize(
    "change", [{}, {"norm_before_gate": False}, {"activation": "sigmoid"}, {"group_size": 16}]
)
def test_the_gated_norm(change):
    layer = layernorm.RMSNormGated(64, **{"norm_before_gate": True} | change)
    layer.weight.normal_()
    x, gate = torch.randn(5, 128).chunk(2, 1)
    expected = layer.forward_native(x.double(), gate.double())
    assert_served(layer, (x, gate), expected, None if change else "gated_rms_norm")


def test_gemma_s_norm():
    layer = layernorm.GemmaRMSNorm(64)
    x, residual = torch.randint(-64, 64, [2, 5, 64]) / 8  # Their sums need no rounding.
    weight = 1 + layer.weight.normal_().double()
    total = (x + residual).double()
    expected = torch.nn.functional.rms_norm(total, [64], weight, 1e-6)
    assert_served(layer, [x + residual], expected, "rms_norm")
    assert_served(layer, [x, residual], (expected, total), "fused_add_rms_norm")


@pytest.mark.skipif(IS_0_24, reason="it has no hook for LayerNorm")
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_layer_norm(dtype):
    layer, x = layernorm.LayerNorm(64, dtype=dtype), torch.randn(5, 64)
    weight, bias = (each.normal_().double() for each in layer.parameters())
    expected = torch.nn.functional.layer_norm(x.double(), [64], weight, bias)
    assert_served(layer, [x], expected, "layer_norm")


def test_norms_that_we_lack_stay_with_vllm(config):
    x, weight = torch.randn(3, 8), torch.ones(8)
    with config.kernel_config.ir_op_priority.set_priority():
        assert ir.ops.rms_norm.dispatch(x, weight.float(), 1e-6).provider == "infiniops"
        assert ir.ops.rms_norm.dispatch(x, None, 1e-6).provider == "native"
        assert ir.ops.rms_norm.dispatch(x, weight, 1e-6, 4).provider == "native"
        assert ir.ops.fused_add_rms_norm.dispatch(x, x, weight, 1e-6).provider == "infiniops"
        assert ir.ops.fused_add_rms_norm.dispatch(x, x.float(), weight, 1e-6).provider == "native"
        assert ir.ops.fused_add_rms_norm.dispatch(x, x, weight.float(), 1e-6).provider == "native"


@pytest.mark.parametrize(
    ("options", "is_ours"),
    [({}, True), (OTHER_GATE, False), ({"swiglu_limit": 10.0}, False)],
)
def test_experts_that_we_lack_stay_with_vllm(config, options, is_ours):
    config.model_config = None
    layer = FusedMoE(num_experts=4, top_k=2, hidden_size=64, intermediate_size=32, **options)
    assert isinstance(layer.routed_experts.quant_method, InfiniOpsExperts) == is_ours


def gpt_oss_gate(hidden):
    gate, up = hidden[0::2].clamp(max=7), hidden[1::2].clamp(-7, 7)
    return (up + 1) * gate * torch.sigmoid(1.702 * gate)


def gelu_gate(hidden):
    return torch.nn.functional.gelu(hidden[:32], approximate="tanh") * hidden[32:]


@pytest.mark.parametrize(
    ("activation", "gate", "on_input"),
    [("swigluoai", gpt_oss_gate, False), ("gelu_tanh", gelu_gate, True)],
)
def test_experts_with_biases(config, activation, gate, on_input):
    config.model_config = None
    options = dict(activation=activation, apply_router_weight_on_input=on_input, has_bias=True)
    layer = FusedMoE(4, 1, 64, 32, params_dtype=torch.float32, **options).routed_experts
    for each in layer.parameters():
        each.normal_(std=0.5)
    layer.quant_method.process_weights_after_loading(layer)
    x, weights, ids = torch.randn(3, 64).float(), torch.rand(3, 1).float(), torch.tensor([3, 0, 2])

    out = layer.forward_modular(x, weights, ids[:, None].int())

    for token, expert in enumerate(ids):
        before, after = (weights[token], 1) if on_input else (1, weights[token])
        hidden = layer.w13_weight[expert].double() @ (x[token].double() * before)
        result = layer.w2_weight[expert].double() @ gate(hidden + layer.w13_bias[expert])
        assert_rounded(out[token], after * (result + layer.w2_bias[expert]), absolute=1e-4)


@pytest.mark.skipif(not IS_0_24, reason="later releases have routers of their own on the CPU")
def test_the_sigmoid_router():
    logits, bias = torch.randn(5, 8).float(), torch.randn(8).float()
    weights, (ids, sources) = torch.empty(5, 3).float(), torch.empty(2, 5, 3, dtype=torch.int32)
    _custom_ops.topk_sigmoid(weights, ids, sources, logits, True, bias)
    best = (logits.sigmoid() + bias).topk(3).indices
    scores = logits.double().sigmoid().gather(1, best)
    assert ids.tolist() == best.tolist()
    assert_rounded(weights, scores / scores.sum(1, keepdim=True))


def test_a_row_that_allows_nothing_still_gives_a_token():
    logits = torch.tensor([[-torch.inf, 0], [-torch.inf] * 2, [torch.nan] * 2])
    assert _draw(logits, seed=1).tolist() == [1, 0, 0]
