"""A patched model against the same one unpatched."""

import copy
import itertools

import pytest
import torch
import transformers
from torch.testing._internal.two_tensor import TwoTensor

from infiniops.cli import DEFAULT_MODEL
from infiniops.decoder.models import FAMILIES
from infiniops.transformers import patch
from support.gpt_oss import save_mxfp4
from support.models import GRANITE, MIXTURE, OWN_OPTIONS, TINY, YARN, longrope, random_model
from support.patching import LEFT_PADDED, MASKS, SLIDING, TOKENS, assert_same_outcome, both, logits

VARIANTS = {
    "llama": dict(family="llama"),
    "qwen2": dict(family="qwen2"),
    "qwen3": dict(family="qwen3"),
    "qwen3 yarn": dict(family="qwen3", rope_parameters=YARN),
    "mistral": dict(family="mistral", sliding_window=5),
    "ministral": dict(
        family="ministral", sliding_window=16, layer_types=["sliding_attention", "full_attention"]
    ),
    "phi3": dict(family="phi3", sliding_window=64, **longrope(6, 11)),
    "deepseek_v3": dict(family="deepseek_v3"),
    "gpt_oss": dict(family="gpt_oss"),
    "gemma2": dict(family="gemma2"),
    "gemma3": dict(family="gemma3_text"),
    "qwen3_next": dict(family="qwen3_next"),
    "qwen3_5": dict(family="qwen3_5_text"),
}
# With these, no rounding can send a token to another expert.
ALL_EXPERTS = {
    "deepseek_v3": dict(num_experts_per_tok=12, topk_group=4),
    "gpt_oss": dict(num_experts_per_tok=5),
    "qwen3_next": dict(num_experts_per_tok=5),
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cache", ["dynamic", "static"])
def test_left_padded_batches_give_the_same_tokens(variant, cache, device, called):
    plain, patched = both(device=device, linear=cache == "static", **VARIANTS[variant])
    options = dict(max_new_tokens=12, do_sample=False, pad_token_id=0, disable_compile=True)
    options |= dict(attention_mask=LEFT_PADDED.long().to(device), cache_implementation=cache)
    expected = plain.generate(TOKENS.to(device), **options)
    assert not called
    assert torch.equal(patched.generate(TOKENS.to(device), **options), expected)
    gates = {"phi3": {"silu_and_mul"}, "gpt_oss": set(), "gemma2": {"geglu"}, "gemma3": {"geglu"}}
    assert called >= {"rms_norm", *gates.get(variant, {"swiglu"})}
    assert ("linear" in called) == (cache == "static")
    assert ("flash_attn_with_kvcache" in called) == (device == "cpu")


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize(
    "options",
    [{}, SLIDING, VARIANTS["deepseek_v3"], VARIANTS["gpt_oss"]],
    ids=["full", "sliding", "latent", "sinks"],
)
def test_logits_under_any_mask(mask, options):
    mask = MASKS[mask]
    real = slice(None) if mask is None else mask
    expected, actual = (each(TOKENS, mask).logits[real] for each in both(**options))
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("cache", ["dynamic", "static", "unbounded"])
@pytest.mark.parametrize("has_gradients", [False, True])
@pytest.mark.parametrize("family", ["mistral", "gpt_oss"])
def test_a_window_slides_over_chunks(family, cache, has_gradients, called):
    def outcome(model):
        model.requires_grad_(has_gradients)
        past = {
            "dynamic": transformers.DynamicCache(config=model.config),
            "static": transformers.StaticCache(model.config, 12),
            "unbounded": transformers.DynamicCache(),
        }[cache]
        chunks = [
            model(TOKENS[:, start:end], LEFT_PADDED[:, :end], past_key_values=past).logits
            for start, end in itertools.pairwise([0, 2, 7, 8, 11, 12])
        ]
        return torch.cat(chunks, 1)[LEFT_PADDED]

    assert_same_outcome(outcome, *both(family, sliding_window=4))
    assert ("flash_attn_with_kvcache" in called) != has_gradients


# Releases without them keep their own code for the recurrence.
HAS_STATE_ACCESSORS = hasattr(transformers.DynamicCache, "get_conv_state")


@pytest.mark.parametrize("has_gradients", [False, True])
@pytest.mark.parametrize("family", ["qwen3_next", "qwen3_5_text"])
def test_linear_attention_carries_its_state_over_chunks(family, has_gradients, device, called):
    def outcome(model):
        past, tokens = transformers.DynamicCache(config=model.config), TOKENS.to(device)
        mask = LEFT_PADDED.to(device)
        chunks = []
        for start, end in itertools.pairwise([0, 2, 7, 8, 11, 12]):
            # With gradients, this chunk alone runs the module's own code, on our states.
            model.requires_grad_(has_gradients and start == 7)
            logits = model(tokens[:, start:end], mask[:, :end], past_key_values=past).logits
            chunks.append(logits.detach())
            for states in (past.layers[0].conv_states, past.layers[0].recurrent_states):
                states[0] = states[0].detach()
        return torch.cat(chunks, 1)[mask]

    assert_same_outcome(outcome, *both(family, device))
    assert "gated_rms_norm" in called
    assert (called >= {"causal_conv1d", "chunk_gated_delta_rule"}) == HAS_STATE_ACCESSORS


def test_the_text_model_inside_a_multimodal_one(called):
    text = TINY | OWN_OPTIONS["qwen3_5_text"]
    vision = dict(hidden_size=8, intermediate_size=8, depth=1, num_heads=1, out_hidden_size=64)
    config = transformers.AutoConfig.for_model("qwen3_5", text_config=text, vision_config=vision)
    plain = transformers.AutoModelForImageTextToText.from_config(config).requires_grad_(False)
    patched = copy.deepcopy(plain.eval())
    patch(patched.model.language_model)
    assert_same_outcome(logits, plain, patched)
    assert "flash_attn_with_kvcache" in called
    assert ("chunk_gated_delta_rule" in called) == HAS_STATE_ACCESSORS


def test_a_window_of_one_key():
    """transformers' cache then keeps every key, and broadcasts a mask for one."""
    assert_same_outcome(
        lambda model: model.generate(
            TOKENS, attention_mask=LEFT_PADDED, max_new_tokens=6, do_sample=False, pad_token_id=0
        ),
        *both("mistral", sliding_window=1),
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_each_of_the_decoder_s_families_is_patched_whole(family, called):
    both(family, **OWN_OPTIONS.get(family, MIXTURE))[1](TOKENS)
    assert called >= {"rms_norm", "flash_attn_with_kvcache"}
    assert called & {"swiglu", "geglu", "silu_and_mul", "fused_moe"}


@pytest.mark.parametrize(
    ("family", "options", "mlps"),
    [
        ("mixtral", dict(sliding_window=5), set()),
        ("qwen3_moe", dict(mlp_only_layers=[0]), {"swiglu"}),
        ("granitemoe", GRANITE, set()),
        ("granitemoeshared", GRANITE | dict(shared_intermediate_size=48), {"silu_and_mul"}),
        ("deepseek_v3", dict(num_local_experts=12), {"swiglu"}),
        ("gpt_oss", dict(swiglu_alpha=1.0, swiglu_limit=0.5), set()),
    ],
)
def test_experts(family, options, mlps, device, called):
    assert_same_outcome(logits, *both(family, device, **MIXTURE | options))
    assert called & {"swiglu", "silu_and_mul"} == mlps
    assert "fused_moe" in called


@pytest.mark.parametrize(
    "change",
    [
        lambda experts: experts.requires_grad_(),
        lambda experts: setattr(experts, "act_fn", torch.nn.GELU()),
        lambda experts: setattr(experts, "_apply_gate", lambda both: both.chunk(2, -1)[1]),
    ],
    ids=["gradients", "another activation", "another gate"],
)
def test_experts_that_do_something_else_keep_their_code(change, called):
    def outcome(model):
        experts = model.model.layers[0].mlp.experts
        change(experts)
        x = torch.linspace(-1, 1, 128).view(2, 64)
        return experts(x, torch.tensor([[0, 3], [4, 3]]), torch.full([2, 2], 0.5))

    assert_same_outcome(outcome, *both("mixtral", **MIXTURE))
    assert not called


def test_gpt_oss_s_experts_with_another_gate_keep_their_code(called):
    def outcome(model):
        for layer in model.model.layers:
            layer.mlp.experts._apply_gate = lambda both: both[..., ::2].contiguous()
        return logits(model)

    assert_same_outcome(outcome, *both("gpt_oss"))
    assert "fused_moe" not in called


def test_gpt_oss_from_an_mxfp4_checkpoint(tmp_path, called):
    plain = save_mxfp4(tmp_path)
    assert_same_outcome(logits, plain, patch(copy.deepcopy(plain)))
    assert called >= {"fused_moe", "flash_attn_with_kvcache"}


@pytest.mark.parametrize("asked_in", ["call", "config"])
def test_gpt_oss_still_gives_its_attention_weights(asked_in):
    options = dict(output_attentions=True)
    in_config, in_call = (options, {}) if asked_in == "config" else ({}, options)
    assert_same_outcome(
        lambda model: torch.stack(model(TOKENS, **in_call).attentions),
        *both("gpt_oss", **in_config),
    )


def test_a_window_over_packed_sequences():
    positions = torch.tensor([[*range(7), *range(5)]] * 3)
    assert_same_outcome(
        lambda model: model(TOKENS, position_ids=positions, use_cache=False).logits,
        *both("mistral", sliding_window=4),
    )


@pytest.mark.parametrize("variant", ["qwen3", "mistral", "phi3", "deepseek_v3", "gpt_oss"])
def test_half_precision_is_as_accurate_as_before(variant, device, called):
    inputs = TOKENS.to(device), LEFT_PADDED.to(device)
    plain, patched = both(device=device, **VARIANTS[variant], **ALL_EXPERTS.get(variant, {}))
    exact = plain(*inputs).logits
    before, after = (
        (each.bfloat16()(*inputs).logits - exact)[inputs[1]].norm() for each in (plain, patched)
    )
    assert after < 1.25 * before
    assert "flash_attn_with_kvcache" in called


@pytest.mark.parametrize("family", ["qwen3", "phi3", "gpt_oss"])
def test_gradients_still_flow(family):
    gradients = []
    for model in both(family, linear=True):
        model.requires_grad_()(TOKENS, LEFT_PADDED).logits[LEFT_PADDED].sum().backward()
        gradients.append([each.grad for each in model.parameters()])
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"family": "phi3", "sliding_window": 4},
        *({"family": each} for each in ("gpt_oss", "gemma2", "qwen3_5_text")),
    ],
)
def test_a_patched_model_compiles(options):
    plain, patched = both(**options)
    compiled = torch.compile(patched, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(TOKENS).logits, plain(TOKENS).logits, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("where", ["modules", "config", "call"])
def test_attention_that_is_not_causal(where, mask, device):
    def outcome(model):
        if where == "config":
            model.config.is_causal = False
        for layer in model.model.layers:
            layer.self_attn.is_causal = where != "modules"
        padding = None if mask == "none" else MASKS[mask].to(device)
        options = {"is_causal": False} if where == "call" else {}
        result = model(TOKENS.to(device), padding, **options).logits
        return result if padding is None else result[padding]

    assert_same_outcome(outcome, *both(device=device))


@pytest.mark.parametrize("cache", ["dynamic", "static"])
def test_unpadded_prompts_give_the_same_tokens(cache, device):
    options = dict(max_new_tokens=6, do_sample=False, disable_compile=True, pad_token_id=0)
    assert_same_outcome(
        lambda model: model.generate(TOKENS.to(device), cache_implementation=cache, **options),
        *both(device=device),
    )


def test_heads_too_large_for_flash_attention():
    plain = random_model("llama", **TINY, head_dim=264)
    assert_same_outcome(logits, plain, patch(copy.deepcopy(plain)))


def test_eager_attention_keeps_its_weights(called):
    plain, _ = both(attn_implementation="eager")
    assert_same_outcome(
        lambda model: torch.stack(model(TOKENS, output_attentions=True).attentions),
        plain,
        patch(copy.deepcopy(plain)),
    )
    assert "rms_norm" in called


def test_autocast(device):
    with torch.autocast(device, torch.bfloat16):
        expected, actual = map(logits, both(device=device, linear=True))
    assert actual.dtype == expected.dtype
    assert (actual - expected).norm() < 0.02 * expected.norm()


def test_float64():
    plain = both()[0].double()
    assert torch.equal(logits(patch(copy.deepcopy(plain), linear=True)), logits(plain))


def test_weights_of_a_tensor_subclass():
    def outcome(model):
        weight = model.lm_head.weight.data
        model.lm_head.weight = torch.nn.Parameter(TwoTensor(weight, -weight), requires_grad=False)
        return logits(model).b

    assert_same_outcome(outcome)


def test_generate_batch(called):
    def outcome(model):
        generation = transformers.GenerationConfig(max_new_tokens=4, eos_token_id=-1)
        batching = transformers.ContinuousBatchingConfig(num_blocks=8, max_batch_tokens=64)
        results = model.generate_batch(TOKENS.tolist(), generation, batching, progress_bar=False)
        return torch.tensor([each.generated_tokens for each in results.values()])

    plain, patched = both(linear=True)
    assert_same_outcome(outcome, plain, patched)
    assert "rms_norm" in called
    assert patched.config._attn_implementation == "infiniops"


def test_a_real_checkpoint():
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    batch = tokenizer(["Hi", "The capital of France is"], padding=True, return_tensors="pt")
    expected = model.generate(**batch, max_new_tokens=8)
    assert torch.equal(patch(model).generate(**batch, max_new_tokens=8), expected)


def test_another_architecture_is_refused():
    with pytest.raises(ValueError, match="cannot patch a 'gemma' model"):
        patch(random_model("gemma", **TINY))
