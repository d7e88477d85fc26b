"""DeepSeek-V3 in the decoder, against transformers."""

import pytest
import torch
from safetensors.torch import load_file, save_file

from infiniops.decoder import Checkpoint, Config, Model, generate, memory_on
from support.models import (
    DEEPSEEK,
    TINY,
    YARN,
    assert_logits,
    assert_logits_of_chunks,
    random_model,
    random_sequences,
    reference_logits,
)

VARIANTS = {
    "plain": {},
    "yarn": dict(rope_parameters=YARN | dict(mscale=1.0, mscale_all_dim=0.7), rms_norm_eps=0.01),
    "no query latent": dict(q_lora_rank=None, attention_bias=True, rope_interleave=False),
    "one group": dict(n_group=1, topk_group=1, norm_topk_prob=False, first_k_dense_replace=0),
    "the default KV heads": dict(num_key_value_heads=128),
    "full-sized heads": dict(
        kv_lora_rank=512,
        qk_nope_head_dim=128,
        qk_rope_head_dim=64,
        v_head_dim=128,
        initializer_range=0.04,
    ),
}


def deepseek(**options):
    return random_model("deepseek_v3", **TINY | DEEPSEEK | options)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("options", VARIANTS.values(), ids=VARIANTS)
def test_logits(options, ranks, device, tmp_path):
    reference = deepseek(**options)
    reference.save_pretrained(tmp_path, save_original_format=ranks == 1)
    assert_logits(tmp_path, reference, device, ranks)


def test_chunks_attend_to_the_cached_latents(device, tmp_path):
    assert_logits_of_chunks(tmp_path, deepseek(), device)


def test_generation_takes_the_best_tokens(device, tmp_path):
    reference = deepseek()
    reference.save_pretrained(tmp_path)
    dtype, tolerance = ("float32", 1e-4) if device == "cpu" else ("float16", 5e-2)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on(device), dtype)
    (prompt,) = random_sequences([13], TINY["vocab_size"])
    tokens = [step[0] for step in generate(model, [prompt], 9)]
    logits = reference_logits(reference, [prompt + tokens[:-1]], 8)[0]
    assert (logits.amax(1) - logits[range(9), tokens]).max() < tolerance


@pytest.mark.parametrize("ranks", [1, 2])
def test_float8_weights_by_block(ranks, device, tmp_path):
    """As it was released. Blocks of 16 rows straddle the heads."""
    model = deepseek()
    model.save_pretrained(tmp_path)
    tensors = load_file(tmp_path / "model.safetensors")
    plain = dict(tensors)
    for name in [each for each in plain if "proj" in each]:
        rows, columns = plain[name].shape
        scales = 0.001 + 0.002 * torch.rand(-(-rows // 16), -(-columns // 16))
        spread = scales.repeat_interleave(16, 0).repeat_interleave(16, 1)[:rows, :columns]
        codes = (plain[name] / spread).clamp(-448, 448).to(torch.float8_e4m3fn)
        tensors |= {name: codes, f"{name}_scale_inv": scales}
        plain[name] = codes.float() * spread
    save_file(plain, tmp_path / "model.safetensors", {"format": "pt"})
    reference = type(model).from_pretrained(tmp_path).requires_grad_(False)
    model.config.quantization_config = dict(quant_method="fp8", weight_block_size=[16, 16])
    model.config.save_pretrained(tmp_path)
    save_file(tensors, tmp_path / "model.safetensors")
    assert_logits(tmp_path, reference, device, ranks, weight_only=True)


def test_the_released_scale_of_scores():
    yarn = dict(type="yarn", factor=40, mscale=1.0, mscale_all_dim=1.0)
    config = Config.from_json({"model_type": "deepseek_v3", "rope_scaling": yarn})
    assert config.softmax_scale == pytest.approx(0.135234, abs=1e-6)
    assert config.rope.amplitude == 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (dict(kv_lora_rank=520), "kv_lora_rank in config.json must be at most 512"),
        (dict(qk_rope_head_dim=128), "kv_lora_rank in config.json must be at most 448"),
        (dict(qk_rope_head_dim=63), "qk_rope_head_dim in config.json must be even"),
        (dict(qk_nope_head_dim=200), "qk_nope_head_dim in config.json must be at most 192"),
        (dict(v_head_dim=200), "v_head_dim in config.json must be at most 192"),
        (dict(head_dim=192), "head_dim = 192"),
        (dict(n_group=7), "n_group in config.json must be a divisor of the 256 experts"),
        (dict(n_group=256), "n_group in config.json must be a divisor of the 256 experts, and"),
        (dict(topk_group=9), "topk_group in config.json must be at most 8"),
        (dict(num_experts_per_tok=129), "num_experts_per_tok in config.json must be at most 128"),
        (dict(first_k_dense_replace=-1), "first_k_dense_replace in config.json must be a whole"),
        (dict(scoring_func="softmax"), "scoring_func"),
        (dict(topk_method="greedy"), "topk_method"),
        (dict(moe_layer_freq=2), "moe_layer_freq"),
        (dict(quantization_config=dict(quant_method="mxfp4")), 'quant_method = "mxfp4"'),
    ],
)
def test_unsupported_config(change, named):
    with pytest.raises(ValueError, match=named):
        Config.from_json({"model_type": "deepseek_v3"} | change)
