"""Mixtures of experts in the decoder, against transformers."""

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from infini import ops
from infiniops.decoder import Checkpoint, Config, Model, Shard, memory_on
from support.models import GRANITE, MIXTURE, TINY, assert_logits, decoder_logits, random_model
from support.quantized import Integers

VARIANTS = {
    "mixtral": ("mixtral", dict(sliding_window=6)),
    "qwen3_moe": ("qwen3_moe", dict(norm_topk_prob=True, head_dim=32)),
    "qwen3_moe with dense layers": (
        "qwen3_moe",
        dict(num_hidden_layers=4, decoder_sparse_step=2, mlp_only_layers=[1]),
    ),
    "qwen3_moe with a window": ("qwen3_moe", dict(use_sliding_window=True, sliding_window=5)),
    "granitemoe": ("granitemoe", GRANITE | dict(tie_word_embeddings=True, rms_norm_eps=0.1)),
    "granitemoeshared": (
        "granitemoeshared",
        GRANITE | dict(shared_intermediate_size=48, attention_bias=True),
    ),
}
EXPERT = "model.layers.1.mlp.experts.2"


def mixture(family, **options):
    return random_model(family, **TINY | MIXTURE | options)


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize(("family", "options"), VARIANTS.values(), ids=VARIANTS)
def test_logits(family, options, ranks, device, tmp_path):
    reference = mixture(family, **options)
    reference.save_pretrained(tmp_path, save_original_format=ranks != 4)
    assert_logits(tmp_path, reference, device, ranks)


@pytest.mark.parametrize("family", ["mixtral", "qwen3_moe", "granitemoe"])
def test_a_config_has_transformers_defaults(family):
    theirs = transformers.AutoConfig.for_model(family)
    assert Config.from_json({"model_type": family}) == Config.from_json(theirs.to_dict())


@pytest.mark.parametrize("family", ["mixtral", "granitemoe"])
def test_quantizing_as_it_loads(family, tmp_path):
    model = mixture(family)
    model.save_pretrained(tmp_path)
    for name, weight in model.named_parameters():
        if "proj" in name:  # Not the router.
            rows = weight.flatten(0, -2)
            packed = ops.quantize_weight(rows, 4, {64: 64, 96: 32}[rows.shape[1]])
            rows.copy_(ops.quantized_embedding(torch.arange(len(rows)), *packed))
    assert_logits(tmp_path, model, quantize="int4")


def test_a_rank_with_no_share_of_the_shared_expert_quantizes_the_rest(tmp_path):
    mixture("granitemoeshared", shared_intermediate_size=1).save_pretrained(tmp_path)
    checkpoint = Checkpoint(str(tmp_path))
    model = Model.load(checkpoint, memory_on("cpu"), "float32", Shard(0, 2), quantize="int8")
    assert decoder_logits(model, [[1, 2, 3]], 1).isfinite().all()


def test_the_manual_s_recipe_for_gpt_oss():
    model = mixture("gpt_oss", head_dim=16, intermediate_size=64, initializer_range=0.5)
    experts = model.model.layers[0].mlp.experts
    biases = experts.gate_up_proj_bias.normal_(), experts.down_proj_bias.normal_()
    x, weights, ids = torch.randn(3, 64), torch.rand(3, 2), torch.tensor([[0, 4], [2, 1], [4, 3]])
    stacks = experts.gate_up_proj.mT, experts.down_proj.mT
    out = ops.fused_moe(x, *stacks, weights, ids, *biases, activation="swigluoai", interleaved=True)
    torch.testing.assert_close(out, experts(x, ids, weights), rtol=1e-4, atol=1e-3)


def save_gptq(folder, bits_of=lambda _: 4):
    """Gives the dequantized model. A module of no bits stays plain."""
    model = mixture("qwen3_moe")
    model.save_pretrained(folder)
    tensors = load_file(folder / "model.safetensors")
    generator, plain = torch.Generator().manual_seed(0), dict(tensors)
    for name in [key.removesuffix(".weight") for key in plain if ".experts." in key]:
        if bits := bits_of(name):
            n, k = tensors.pop(f"{name}.weight").shape
            shuffled = name.endswith("down_proj")
            layer = Integers.random(generator, n, k, 2, bits, torch.half, False, shuffled, 0.1)
            plain[f"{name}.weight"] = layer.weight().float()
            tensors |= {f"{name}.{key}": each.contiguous() for key, each in layer.gptq(1).items()}
    save_file(plain, folder / "model.safetensors", {"format": "pt"})
    reference = type(model).from_pretrained(folder).requires_grad_(False)
    model.config.quantization_config = dict(quant_method="gptq", bits=4)
    model.config.save_pretrained(folder)
    save_file(tensors, folder / "model.safetensors")
    return reference


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_quantized_checkpoint(ranks, device, tmp_path):
    assert_logits(tmp_path, save_gptq(tmp_path), device, ranks)


@pytest.mark.parametrize(
    "bits_of",
    [
        lambda name: 8 if name.startswith(EXPERT) else 4,
        lambda name: 0 if name.startswith(EXPERT) else 4,
        lambda name: 8 if name == f"{EXPERT}.up_proj" else 4,
        lambda name: 0 if "layers.1" in name and name.endswith("down_proj") else 4,
    ],
)
def test_experts_that_are_quantized_in_different_ways_are_refused(bits_of, tmp_path):
    save_gptq(tmp_path, bits_of)
    with pytest.raises(ValueError, match=r"experts in model\.layers\.1 must all be quantized in"):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")


def test_a_missing_expert_is_named(tmp_path):
    mixture("qwen3_moe").save_pretrained(tmp_path)
    tensors = load_file(tmp_path / "model.safetensors")
    del tensors[f"{EXPERT}.up_proj.weight"]
    save_file(tensors, tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match=f"has no tensor {EXPERT}.up_proj.weight"):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")


def test_more_ranks_than_experts_are_refused(tmp_path):
    mixture("mixtral", num_local_experts=3).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="4 ranks cannot share 3 experts"):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32", Shard(0, 4))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (dict(num_experts_per_tok=129), "num_experts_per_tok .* at most the 128 experts"),
        (dict(num_experts=5000), "num_experts in config.json must be at most 4096"),
        (dict(num_local_experts=0), "num_local_experts .* positive"),
        (dict(mlp_only_layers=["0"]), "mlp_only_layers .* whole numbers"),
        (dict(decoder_sparse_step=0), "decoder_sparse_step .* positive"),
        (dict(residual_multiplier=0.5), "residual_multiplier = 0.5"),
        (dict(model_type="granitemoe", residual_multiplier=0), "residual_multiplier .* positive"),
        (dict(model_type="granitemoe", sliding_window=8), "sliding_window"),
    ],
)
def test_unsupported_config(change, named):
    with pytest.raises(ValueError, match=named):
        Config.from_json({"model_type": "qwen3_moe"} | change)
