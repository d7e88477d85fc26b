"""A bad call raises an error that names the operator and the argument, and writes nothing."""

import pytest
import torch

from infini import ops
from support.attention import int32
from support.calls import NAMES, cloned, every_call, same_tensors, sample_calls, tensors_of
from support.targets import GPU, PLATFORM, needs_gpu

VARLEN, KVCACHE = "flash_attn_varlen_func", "flash_attn_with_kvcache"
SAMPLER, WRITER = "top_k_top_p_sampling_from_logits", "reshape_and_cache_flash"
WRITTEN = (
    *("out", "y", "output", "topk_indices", "topk_ids", "logprobs"),
    *("residual", "query", "key_cache", "kv_cache", "beta_output"),
)


def assert_refused(name, call, error, *fragments):
    before = cloned(call)
    with pytest.raises(error) as raised:
        getattr(ops, name)(**call)
    message = str(raised.value)
    assert message.startswith(f"{name}: ")
    for fragment in fragments:
        assert fragment in message
    assert same_tensors(call, before)


def written_name(call):
    return next(name for name in WRITTEN if name in call)


@pytest.mark.parametrize("name", NAMES)
def test_wrong_output_shape(name, device):
    call = sample_calls(device)[name]
    written = written_name(call)
    call[written] = call[written][..., :-1].contiguous()
    assert_refused(name, call, ValueError, "must", str(list(call[written].shape)))


@pytest.mark.parametrize("name", [name for name in NAMES if name != "cast"])
def test_wrong_output_dtype(name, device):
    call = sample_calls(device)[name]
    written = written_name(call)
    call[written] = call[written].to(torch.int8)
    assert_refused(name, call, TypeError, f"`{written}` must have dtype", "got int8")


@pytest.mark.parametrize("name", NAMES)
def test_output_that_overlaps_itself(name, device):
    call = sample_calls(device)[name]
    written = written_name(call)
    call[written] = call[written][:1].expand_as(call[written])
    assert_refused(name, call, ValueError, f"`{written}` is written and must not overlap itself")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("slot", [7, 32, -1])
def test_inactive_slot(name, slot, device):
    call = sample_calls(device)[name] | {"implementation_index": slot}
    assert_refused(name, call, ValueError, "`implementation_index`", f"got {slot}")


@needs_gpu
@pytest.mark.parametrize("name", NAMES)
def test_mixed_devices(name):
    call = sample_calls(GPU)[name]
    last = list(tensors_of(call))[-1]
    call[last] = call[last].cpu()
    assert_refused(name, call, ValueError, f"`{last}` must be on {PLATFORM}:0", "got cpu:0")


@pytest.mark.parametrize(
    ("name", "argument", "value", "error"),
    [
        ("add", "other", torch.ones(5, 64, dtype=torch.bfloat16), ValueError),
        ("add", "other", torch.ones(4, 64), TypeError),
        ("add", "other", torch.ones(4, 64, dtype=torch.complex64), TypeError),
        ("add", "other", "text", TypeError),
        ("silu_and_mul", "input", torch.ones(4, 255, dtype=torch.bfloat16), ValueError),
        ("embedding", "input", torch.ones(4), TypeError),
        ("index_select", "dim", 2, ValueError),
        ("index_select", "dim", 2**70, ValueError),
        ("index_select", "dim", 0.5, TypeError),
        ("rms_norm", "weight", torch.ones(64), ValueError),
        ("layer_norm", "bias", torch.ones(64), TypeError),
        ("layer_norm", "residual", torch.ones(3, 64, dtype=torch.bfloat16), ValueError),
        ("gated_rms_norm", "gate", torch.ones(64, dtype=torch.bfloat16), ValueError),
        ("gelu_and_mul", "approximate", "quick", ValueError),
        ("swigluoai_and_mul", "limit", -1.0, ValueError),
        ("softcap", "cap", 0.0, ValueError),
        ("mul_scalar", "alpha", 1e300, ValueError),
        ("softmax", "dim", -3, ValueError),
        ("softmax", "dtype", torch.complex64, TypeError),
        ("gemm", "b", torch.ones(63, 32, dtype=torch.bfloat16), ValueError),
        ("linear", "bias", torch.ones(31, dtype=torch.bfloat16), ValueError),
        ("fused_linear", "weight", torch.ones(63, 512, dtype=torch.bfloat16), ValueError),
        ("fused_linear", "norm_weight", torch.ones(512), TypeError),
        ("rotary_and_cache", "cos_sin_cache", torch.ones(8, 66), ValueError),
        ("rotary_embedding", "head_size", 0, ValueError),
        ("rotary_embedding", "rope_dim_offset", 1, ValueError),
        (WRITER, "kv_cache_dtype", "int4", NotImplementedError),
        (WRITER, "slot_mapping", torch.arange(5), ValueError),
        (VARLEN, "dropout_p", 0.1, NotImplementedError),
        (VARLEN, "window_size", [1], ValueError),
        (VARLEN, "cu_seqlens_k", torch.tensor([0, 4]), TypeError),
        (VARLEN, "k", torch.ones(4, 3, 64, dtype=torch.bfloat16), ValueError),
        (VARLEN, "v", torch.ones(4, 2, 72, dtype=torch.bfloat16), ValueError),
        (VARLEN, "v", torch.ones(4, 2, 0, dtype=torch.bfloat16), ValueError),
        (VARLEN, "v", torch.ones(3, 2, 64, dtype=torch.bfloat16), ValueError),
        (VARLEN, "return_attn_probs", True, ValueError),
        (KVCACHE, "cache_seqlens", 513, ValueError),
        (KVCACHE, "softcap", -1.0, ValueError),
        (KVCACHE, "alibi_slopes", torch.ones(3), ValueError),
        (KVCACHE, "k", torch.ones(4, 1, 2, 64, dtype=torch.bfloat16), ValueError),
        (SAMPLER, "filter_apply_order", "any", ValueError),
        (SAMPLER, "top_k", torch.arange(3), ValueError),
        (SAMPLER, "offset", -1, ValueError),
        (SAMPLER, "temperature", -1.0, ValueError),
        (SAMPLER, "seed", torch.arange(4), ValueError),
        ("adjust_logits", "logits", torch.ones(4, 0), ValueError),
        ("adjust_logits", "bitmask", torch.ones(4, 3, dtype=torch.int32), ValueError),
        ("adjust_logits", "bitmask", torch.ones(4, 100, dtype=torch.bool), TypeError),
        ("adjust_logits", "bias", torch.ones(3, 100), ValueError),
        ("adjust_logits", "bias_tokens", torch.arange(4), ValueError),
        ("adjust_logits", "output_tokens", None, ValueError),
        ("adjust_logits", "prompt_tokens", torch.ones(4, 2), TypeError),
        ("adjust_logits", "repetition_penalty", 0.0, ValueError),
        ("adjust_logits", "presence_penalty", float("nan"), ValueError),
        ("filter_logits", "top_p", 1.5, ValueError),
        ("filter_logits", "min_p", torch.ones(3), ValueError),
        ("sample_tokens", "min_p", -0.1, ValueError),
        ("sample_tokens", "bitmask", torch.ones(3, 4, dtype=torch.int32), ValueError),
        ("sample_tokens", "seed", torch.arange(3), ValueError),
        ("sample_tokens", "num_logprobs", 2, ValueError),
        ("sample_tokens", "processed_logprobs", True, ValueError),
        ("token_logprobs", "num_logprobs", 101, ValueError),
        ("token_logprobs", "tokens", torch.arange(3), ValueError),
        ("rejection_sample", "max_drafts", -1, ValueError),
        ("rejection_sample", "draft_probs", torch.ones(8, 99), ValueError),
        ("rejection_sample", "draft_tokens", torch.arange(7), ValueError),
        ("rejection_sample", "seed", None, ValueError),
    ],
)
def test_bad_argument(name, argument, value, error, device):
    value = value.to(device) if isinstance(value, torch.Tensor) else value
    assert_refused(name, sample_calls(device)[name] | {argument: value}, error, f"`{argument}`")


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("embedding", "input", torch.tensor([0, 1, 2, 8])),
        ("embedding", "input", torch.tensor([0, 1, 2, -1])),
        ("index_select", "index", torch.tensor([0, 1, 2, 8])),
        ("rotary_embedding", "positions", torch.tensor([0, 1, 2, 8])),
        (WRITER, "slot_mapping", torch.tensor([0, 1, 2, 8])),
        ("rotary_and_cache", "slot_mapping", torch.tensor([0, 1, 2, 8])),
        ("rotary_and_cache", "positions", torch.tensor([0, 1, 2, 8])),
        (VARLEN, "cu_seqlens_q", int32([0, 5])),
        (VARLEN, "cu_seqlens_k", int32([3, 2])),
        (VARLEN, "max_seqlen_q", 3),
        (KVCACHE, "cache_seqlens", int32([1, 1, 1, 513])),
        (KVCACHE, "block_table", int32([[0, 1]] * 3 + [[0, 4]])),
        (KVCACHE, "cache_batch_idx", int32([0, 1, 2, 4])),
        (KVCACHE, "cache_leftpad", int32([0, 0, 0, 301])),
        (SAMPLER, "indices", int32([0, 1, 2, 4])),
        ("rejection_sample", "cu_num_draft_tokens", int32([2, 1, 3, 4])),
        ("rejection_sample", "cu_num_draft_tokens", int32([3, 4, 6, 8])),
    ],
)
def test_index_out_of_range_on_the_cpu(name, argument, value):
    assert_refused(name, sample_calls("cpu")[name] | {argument: value}, ValueError, f"`{argument}`")


def test_integers_need_a_whole_alpha():
    x = torch.arange(4)
    call = dict(input=x, other=x, alpha=0.5, out=x.clone())
    assert_refused("add", call, ValueError, "`alpha` must be a whole number")


def test_output_that_partly_overlaps_an_input():
    x = torch.arange(9.0)
    call = dict(input=x[:8], other=x[:8], out=x[1:])
    assert_refused("add", call, ValueError, "`out` is written and must not overlap `input`")


@pytest.mark.parametrize(("name", "keys"), [("gemm", "a b y"), ("matmul", "input other out")])
def test_a_product_cannot_be_in_place(name, keys):
    assert_refused(name, dict.fromkeys(keys.split(), torch.ones(4, 4)), ValueError, "overlap")


@pytest.mark.parametrize("eps", [-1e-6, float("-inf"), float("nan")])
@pytest.mark.parametrize(
    "name",
    [
        *("layer_norm", "gated_rms_norm", "rms_norm_quantize", "quantized_linear"),
        *("fused_qk_norm", "fused_qk_norm_rope", "fused_qk_rms_norm"),
    ],
)
def test_eps_must_be_0_or_more(name, eps):
    call = every_call("cpu")[name]
    assert_refused(name, call | {"eps": eps}, ValueError, "`eps` must be 0 or more")
    getattr(ops, name)(**call | {"eps": 0})


@pytest.mark.parametrize("name", ["rms_norm", "add_rms_norm", "fused_linear", "rotary_and_cache"])
def test_the_other_norms_take_a_negative_eps(name):
    getattr(ops, name)(**every_call("cpu")[name] | {"eps": -1e-6})


def test_rank_limit():
    x = torch.ones([1] * 17)
    assert_refused("mul", dict(input=x, other=x), ValueError, "at most 16 dimensions, got 17")
    assert ops.mul(x[0], x[0]).shape == x[0].shape


@needs_gpu
def test_gpu_attention_refuses_float32_before_appending():
    call = sample_calls(GPU)[KVCACHE]
    call |= {name: call[name].float() for name in ("q", "k_cache", "v_cache", "out")}
    call["k"] = call["v"] = torch.ones(4, 1, 2, 64, device=GPU)
    assert_refused(KVCACHE, call, NotImplementedError, "float32")


@needs_gpu
def test_only_a_single_cache_scale_may_be_on_the_host():
    call = sample_calls(GPU)[WRITER] | {"k_scale": torch.ones(2)}
    assert_refused(WRITER, call, ValueError, "`k_scale` must be on", "unless it has one element")
