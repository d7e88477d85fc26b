"""Calls that name only what matters, and last tensors that are not outputs."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import yaml

from codegen import signature
from infini import ops
from support.attention import int32
from support.builds import ROOT
from support.calls import cloned, same_tensors, sample_calls
from support.targets import each_target, needs_aten

SAMPLER = "top_k_top_p_sampling_from_logits"
FLASH = dict(causal=False, window_size=(-1, -1), softcap=0.0)
CACHE = dict(k_scale=None, v_scale=None, kv_cache_dtype="auto")
# As flash-attn, FlashInfer, torch and vLLM have them.
DEFAULTS = {
    "add": dict(alpha=1),
    "argmax": dict(keepdim=False),
    "concat_and_cache_mla": dict(kv_cache_dtype="auto", scale=None),
    "conv1d": dict(stride=[1], dilation=[1], groups=1),
    "copy": dict(non_blocking=False),
    "embedding": dict(norm_type=2.0, scale_grad_by_freq=False, sparse=False),
    "filter_logits": dict(temperature=1, top_k=0, top_p=1, min_p=0, return_probs=False),
    "flash_attn_varlen_func": FLASH | CACHE | dict(dropout_p=0, deterministic=False),
    "flash_attn_with_kvcache": FLASH | dict(rotary_interleaved=True, num_splits=0),
    "flash_mla_with_kvcache": dict(softmax_scale=80**-0.5, causal=False, kv_cache_dtype="auto"),
    "fused_add_rms_norm": dict(epsilon=1e-6),
    "gelu": dict(approximate="none"),
    "grouped_topk": dict(renormalize=False, routed_scaling_factor=1.0, scoring_func=0),
    "reshape_and_cache": CACHE,
    "reshape_and_cache_flash": CACHE,
    "rms_norm": dict(eps=1e-6),
    "rotary_and_cache": CACHE | dict(eps=1e-6, is_neox=True),
    "rotary_embedding": dict(is_neox=True),
    "sample_tokens": dict(temperature=1, top_k=0, top_p=1, min_p=0, offset=0, presence_penalty=0),
    SAMPLER: dict(top_k=0, top_p=1, filter_apply_order="top_k_first", check_nan=False),
    "topk_sigmoid": dict(renormalize=False, routed_scaling_factor=1.0),
    "topk_softmax": dict(renormalize=False),
}


@pytest.mark.parametrize("name", DEFAULTS)
def test_an_attribute_left_out_has_its_usual_value(name, device):
    spelled = sample_calls(device)[name] | DEFAULTS[name]
    for left_out in [DEFAULTS[name], *([each] for each in DEFAULTS[name])]:
        full, short = cloned(spelled), cloned(spelled)
        getattr(ops, name)(**full)
        getattr(ops, name)(**{key: short[key] for key in short if key not in left_out})
        assert same_tensors(short, full)


@needs_aten
def test_aten_s_defaults_are_those_of_torch_s_schemas():
    for text in yaml.safe_load((ROOT / "schema" / "aten.yaml").read_text()):
        function = signature.parse(text)
        if not torch._C._dispatch_has_kernel(f"aten::{function.name}"):
            continue
        schema = torch._C._get_schema(*f"aten::{function.name}".split("."))
        theirs = {each.name: each.default_value for each in schema.arguments}
        for each in function.parameters:
            default = list(each.default) if isinstance(each.default, tuple) else each.default
            assert default == theirs[each.name], text


@needs_aten
@pytest.mark.parametrize(
    ("name", "more", "reference"),
    [
        ("addmm", lambda x: (x, x), torch.addmm),
        ("argsort", lambda x: (), torch.argsort),
        ("avg_pool2d", lambda x: ([2, 2],), F.avg_pool2d),
        ("huber_loss", lambda x: (2 * x,), F.huber_loss),
        ("leaky_relu", lambda x: (), F.leaky_relu),
        ("quantile", lambda x: (0.3,), torch.quantile),
        ("std", lambda x: ([0],), torch.std),
        ("sum", lambda x: (), torch.sum),
        ("tensordot", lambda x: (x,), torch.tensordot),
    ],
)
def test_aten_functions_with_defaults(name, more, reference, device):
    x = torch.randn(4, 4, generator=torch.Generator().manual_seed(0)).to(device)
    x = x[None] if name == "avg_pool2d" else x
    expected = reference(x, *more(x))
    getattr(ops, name)(x, *more(x), out=(out := torch.empty_like(expected)))
    torch.testing.assert_close(out, expected)


def test_flash_attn_s_own_spellings(device):
    call = sample_calls(device)["flash_attn_varlen_func"]
    ops.flash_attn_varlen_func(**call)
    q, k, v, ends = (call[each] for each in ("q", "k", "v", "cu_seqlens_q"))
    assert torch.equal(
        ops.flash_attn_varlen_func(q, k, v, ends, ends, 4, 4, causal=True), call["out"]
    )
    last = ops.flash_attn_with_kvcache(q[None, 2:3], k[None], v[None], cache_seqlens=3, causal=True)
    torch.testing.assert_close(last[0, 0], call["out"][2], atol=2e-2, rtol=2e-2)


def test_an_output_may_follow_the_input_directly():
    x, out, index = torch.tensor([1.0, 3.0, 2.0]), torch.zeros(3), torch.tensor(0)
    assert ops.gelu(x, out) is ops.argmax(x, index) is None
    torch.testing.assert_close(out, F.gelu(x))
    assert index == 1


@each_target(SAMPLER)
def test_numbers_serve_for_top_k_and_top_p(op):
    logits = torch.randn(64, 100, generator=torch.Generator().manual_seed(0)).to(op.device)
    k, p = torch.full([64], 9), torch.full([64], 0.7, dtype=torch.float64)
    expected = op(logits, k, p, seed=1)
    for filters in [(9, 0.7), (k, 0.7), (np.int32(9), p)]:
        assert torch.equal(op(logits, *filters, seed=1), expected)
    assert torch.equal(op(logits, None, p, seed=1), op(logits, 0 * k, p, seed=1))
    assert torch.equal(ops.top_k_top_p_sampler(logits, 1, 0.5), logits.argmax(1).int())


@each_target("reshape_and_cache_flash")
@pytest.mark.parametrize("scale", [None, 0.3, torch.tensor([0.3])])
def test_a_float8_cache_s_scale_may_be_a_number_or_on_the_host(op, scale):
    key = torch.randn(4, 2, 8, generator=torch.Generator().manual_seed(0))
    caches = torch.zeros(2, 1, 4, 2, 8, dtype=torch.uint8, device=op.device)
    tokens, slots = key.to(op.device), torch.arange(4, device=op.device)
    op(tokens, tokens, slots, scale, None, "fp8", *caches)
    expected = torch.stack([key / torch.tensor(1 if scale is None else 0.3), key])
    assert torch.equal(caches[:, 0].cpu(), expected.to(torch.float8_e4m3fn).view(torch.uint8))


@needs_aten
def test_an_overload_that_needs_no_default_wins():
    """Each of these also fits one that does, and fits it with no conversion."""
    x, out = torch.tensor([[1.0, 2.0, 6.0]]), torch.empty(1)
    ops.std(x, [1], 1, keepdim=0, out=out)
    torch.testing.assert_close(out, x.std(1))
    values, indices = torch.empty_like(x), torch.empty(1, 3, dtype=torch.int64)
    ops.sort(x, 0, True, False, values, indices)  # Stable, along dimension 1.
    assert indices.tolist() == [[0, 1, 2]]
    assert ops.sub(x, torch.ones(3), torch.tensor(2.0)) is None  # In place, with an alpha.
    assert x.tolist() == [[-1, 0, 4]]


@needs_aten
def test_no_default_makes_a_call_work_in_place():
    x = torch.ones(2, 2)
    for call in (lambda: ops.sub(x, x), lambda: ops.addmm(x, x, x)):
        with pytest.raises(TypeError):
            call()
    assert x.eq(1).all()


def test_torch_ops_keep_their_names():
    """Exported programs hold them."""
    ops.register_with_torch()
    for function, count in [
        (torch.ops.infini.gelu.default, 3),
        (torch.ops.infini.argmax.default, 4),
        (torch.ops.infini.reshape_and_cache_flash.default, 8),
        (torch.ops.infini.flash_attn_varlen_func.v2, 19),
        (torch.ops.infini.flash_attn_with_kvcache.v8, 24),
        (torch.ops.infini.rotary_and_cache.default, 12),
        (getattr(torch.ops.infini, SAMPLER).v5, 11),
    ]:
        assert sum(not each.kwarg_only for each in function._schema.arguments) == count


def last_tensor_calls(device):
    """The leading arguments, and the last one with its name."""
    generator = torch.Generator().manual_seed(0)

    def x(*shape):
        return torch.randn(shape, generator=generator).to(device)

    attention = x(2, 4, 8), x(2, 4, 8), x(2, 4, 4)
    sampling = x(3, 50), 0, 1.0, None, "top_k_first", True, False, 1, 0
    return {
        "a bool mask": ("scaled_dot_product_attention", attention, "attn_mask", x(2, 4, 4) > -1),
        "a small mask": ("scaled_dot_product_attention", attention, "attn_mask", x(4, 4)),
        "an expanded mask": (
            "scaled_dot_product_attention",
            attention,
            "attn_mask",
            x(4, 4).expand(2, 4, 4),
        ),
        "temperatures": (SAMPLER, sampling, "temperature", x(3).abs()),
        "ids": ("moe_sum", (x(2, 2, 2),), "topk_ids", int32([[0, -1], [1, 2]], device)),
        "a bias": ("gemm", (x(2, 3), x(3, 4)), "c", x(4)),
    }


@pytest.mark.parametrize("compiles", [False, True])
@pytest.mark.parametrize("case", last_tensor_calls("cpu"))
def test_a_last_tensor_that_cannot_be_the_output_is_an_input(case, compiles, device):
    name, leading, keyword, last = last_tensor_calls(device)[case]
    function, before = getattr(ops, name), last.clone()
    expected = function(*leading, **{keyword: last})
    call = lambda *values: function(*values)  # noqa: E731
    if compiles:
        torch.compiler.reset()
        call = torch.compile(call, fullgraph=True, backend="aot_eager")
    assert torch.equal(call(*leading, last), expected)
    assert torch.equal(last, before)
    out = torch.zeros_like(expected)
    assert call(*leading, out) is None
    assert torch.equal(out, function(*leading))


def test_a_last_tensor_that_is_neither_is_refused_as_both():
    q = torch.ones(4, 8)
    with pytest.raises(TypeError, match=r"`out` must have dtype.*\n.*`attn_mask` must broadcast"):
        ops.scaled_dot_product_attention(q, q, q, torch.ones(3, 3, dtype=torch.bool))
    with pytest.raises(ValueError, match="must not overlap"):
        ops.gemm(q[:, :4], q[:, :4], q[:, :4])
    with pytest.raises(ValueError, match="must broadcast"):
        ops.add(q, q, torch.ones(1))  # Not an alpha.
