"""Gemma 2 and 3, Qwen3-Next and Qwen3.5 in the decoder, against transformers."""

import json
import math
import re

import pytest
import torch
import transformers

from infini import ops
from infiniops.decoder import (
    Checkpoint,
    Config,
    Model,
    PagedCache,
    Sampler,
    generate,
    memory_on,
    steps,
)
from support.models import (
    OWN_OPTIONS,
    TINY,
    YARN,
    as_lists,
    assert_logits,
    assert_logits_of_chunks,
    decoder_logits,
    random_model,
    random_sequences,
    reference_logits,
)

FAMILIES = ["gemma2", "gemma3_text", "qwen3_next", "qwen3_5_text", "qwen3_5_moe_text"]
SCALED = {
    "full_attention": dict(rope_type="linear", factor=8.0, rope_theta=1e6),
    "sliding_attention": dict(rope_type="default", rope_theta=100.0),
}
SECTIONS = dict(mrope_section=[3, 3, 2], mrope_interleaved=True, partial_rotary_factor=0.5)
VARIANTS = {
    **{family: (family, {}) for family in FAMILIES},
    "no caps": ("gemma2", dict(attn_logit_softcapping=None, final_logit_softcapping=None)),
    "two ropes": ("gemma3_text", dict(rope_parameters=SCALED)),
    "whole windows": ("gemma3_text", dict(rope_parameters=SCALED, sliding_window=128)),
    "sections": ("qwen3_5_text", dict(rope_parameters=SECTIONS | YARN, attention_bias=True)),
    "dense layer": ("qwen3_next", dict(mlp_only_layers=[0], linear_conv_kernel_dim=2)),
}
VISION = {
    "gemma3": dict(hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1),
    "qwen3_5": dict(hidden_size=8, intermediate_size=8, depth=1, num_heads=1, out_hidden_size=64),
}


def tiny(family, **options):
    return random_model(family, **TINY | OWN_OPTIONS[family] | options)


@pytest.mark.parametrize(("family", "options"), VARIANTS.values(), ids=VARIANTS)
def test_logits(family, options, device, tmp_path):
    reference = tiny(family, **options)
    reference.save_pretrained(tmp_path)
    assert_logits(tmp_path, reference, device)


@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize("family", ["gemma2", "qwen3_next", "qwen3_5_text"])
def test_ranks_share_the_heads(family, ranks, device, tmp_path):
    reference = tiny(family)
    reference.save_pretrained(tmp_path)
    assert_logits(tmp_path, reference, device, ranks)


@pytest.mark.parametrize("family", ["gemma3_text", "qwen3_next"])
def test_chunks(family, device, tmp_path):
    assert_logits_of_chunks(tmp_path, tiny(family), device)


@pytest.mark.parametrize("family", VISION)
def test_the_text_model_of_a_multimodal_checkpoint(family, tmp_path):
    reference = tiny(f"{family}_text", tie_word_embeddings=False)
    parts = dict(text_config=reference.config.to_dict(), vision_config=VISION[family])
    config = transformers.AutoConfig.for_model(family, **parts, tie_word_embeddings=False)
    whole = transformers.AutoModelForImageTextToText.from_config(config)
    whole.model.language_model, whole.lm_head = reference.model, reference.lm_head
    whole.save_pretrained(tmp_path)
    assert_logits(tmp_path, reference)


def test_gemma_3_s_older_keys():
    older = dict(rope_local_base_freq=100.0, rope_scaling=dict(rope_type="linear", factor=8.0))
    values = {"model_type": "gemma3_text", **TINY, **older, "sliding_window_pattern": 2}
    spelled_out = transformers.AutoConfig.for_model(**json.loads(json.dumps(values))).to_dict()
    config = Config.from_json(values)
    assert config == Config.from_json(spelled_out)
    assert (config.rope.factor, config.window_rope.theta, config.windowed_layers) == (8, 100, (0,))


@pytest.mark.parametrize("family", ["gemma2", "qwen3_next", "qwen3_5_text"])
def test_packed_weights(family, tmp_path):
    reference = tiny(family, mlp_only_layers=[0, 1])
    reference.save_pretrained(tmp_path)
    for name, weight in reference.model.layers.named_parameters():
        if re.search(r"proj(_qkv|_qkvz|_z)?\.", name):
            packed = ops.quantize_weight(weight, 8, math.gcd(128, weight.shape[1]), True)
            weight.copy_(ops.quantized_linear(torch.eye(weight.shape[1]), *packed).T)
    assert_logits(tmp_path, reference, quantize="int8")


def test_quantized_inputs_keep_the_norms_offset(tmp_path):
    reference, sequences = tiny("gemma2"), random_sequences([9, 20], TINY["vocab_size"])
    reference.save_pretrained(tmp_path)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32", quantize="fp8")
    expected = reference_logits(reference, sequences, 3)
    assert 0 < (decoder_logits(model, sequences, 3) - expected).norm() / expected.norm() < 0.25


def test_greedy_tokens_as_sequences_end(device, tmp_path):
    reference = tiny("qwen3_5_text", initializer_range=0.3)
    reference.save_pretrained(tmp_path)
    dtype = "float32" if device == "cpu" else "float16"
    model = Model.load(Checkpoint(str(tmp_path)), memory_on(device), dtype)
    prompts = random_sequences([1, 126, *range(2, 9)], TINY["vocab_size"])
    for prompt, new in zip(prompts, as_lists(generate(model, prompts, 6), 9), strict=True):
        assert len(new) == min(6, 129 - len(prompt))
        logits = reference_logits(reference, [prompt + new[:-1]], len(new) - 1)[0]
        chosen = logits[range(len(new)), new]
        assert (logits.amax(1) - chosen).max() <= (1e-4 if device == "cpu" else 0.1)


def test_decode_with_no_prefill(tmp_path):
    tiny("qwen3_5_text", initializer_range=0.3).save_pretrained(tmp_path)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")
    cache = PagedCache(model.config, model.memory, "float32", 1)
    tokens = steps.decode(model, cache, Sampler(), {0: [5]}, 8, 0)
    assert [each[0] for each in tokens] == as_lists(generate(model, [[5]], 8), 1)[0]


def test_a_released_state_serves_a_new_sequence(tmp_path):
    tiny("qwen3_5_text").save_pretrained(tmp_path)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")
    cache = PagedCache(model.config, model.memory, "float32", 4, sequences=1)
    first = model.forward(cache.extend({0: [5, 6, 7]}), cache)
    with pytest.raises(ValueError, match="recurrent states for 0 more sequences, not 1"):
        cache.extend({1: [5, 6, 7]})
    cache.release(0)
    again = model.forward(cache.extend({1: [5, 6, 7]}), cache)
    assert torch.equal(torch.tensor(again), torch.tensor(first))


@pytest.mark.parametrize(
    ("family", "key", "value"),
    [
        ("gemma2", "hidden_activation", "gelu"),
        ("gemma2", "attention_bias", True),
        ("gemma3_text", "use_bidirectional_attention", True),
        ("gemma3", "architectures", ["Gemma3ForSequenceClassification"]),
        ("qwen3_next", "linear_num_key_heads", 5),
        ("qwen3_next", "linear_key_head_dim", 512),
        ("qwen3_5_text", "layer_types", ["sliding_attention"] * 32),
        ("qwen3_5_text", "layer_types", ["linear_attention"]),
    ],
)
def test_what_would_not_be_honoured_is_named(family, key, value):
    with pytest.raises(ValueError, match=f"^{key}"):
        Config.from_json({"model_type": family, key: value})
