"""A checkpoint gives transformers' logits, or is refused by name."""

from dataclasses import replace

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from infiniops.decoder import Checkpoint, Config, Model, memory_on
from infiniops.decoder.models import FAMILIES
from infiniops.decoder.rope import Rope
from support.models import (
    TINY,
    YARN,
    decoder_logits,
    random_model,
    random_sequences,
    reference_logits,
)
from support.vocabularies import write_files

LLAMA = {"model_type": "llama", **TINY}
EMBEDDING, HEAD, NORM = "model.embed_tokens.weight", "lm_head.weight", "model.norm.weight"
WHOLE, INDEX = "model.safetensors", "model.safetensors.index.json"
BAND = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
WINDOW = {"use_sliding_window": True, "sliding_window": 8}
PHI3 = {"model_type": "phi3", "pad_token_id": 0}
FACTORS = {"type": "longrope", "short_factor": [1.5] * 8, "long_factor": list(range(2, 10))}
ALTERNATING = {"layer_types": ["full_attention", "sliding_attention"], "sliding_window": 8}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model_type": "gpt2"}, "'gpt2' is not supported"),
        ({"architectures": ["LlamaForTokenClassification"]}, "LlamaForTokenClassification"),
        ({"hidden_act": "gelu"}, 'hidden_act = "gelu"'),
        ({"rope_scaling": YARN | {"attn_factor": 0.9}}, "attn_factor = 0.9"),
        ({"rope_scaling": YARN | {"beta_fast": "32"}}, "beta_fast in rope_scaling"),
        ({"rope_scaling": YARN, "rope_theta": 1}, "rope_theta"),
        ({"rope_scaling": FACTORS}, 'type = "longrope"'),
        (PHI3 | {"rope_scaling": {"type": "linear", "factor": 2}}, 'type = "linear"'),
        (PHI3 | {"rope_scaling": FACTORS | {"long_factor": [1]}}, "long_factor .* a list of 8"),
        (PHI3 | {"rope_scaling": FACTORS | {"short_factor": [0] * 8}}, "short_factor .* positive"),
        (PHI3 | {"rope_scaling": FACTORS | {"long_mscale": 1.2}}, "long_mscale"),
        (PHI3 | {"partial_rotary_factor": 1.5}, "partial_rotary_factor .* from 1/16 to 1"),
        (PHI3 | {"hidden_act": "gelu"}, "hidden_act"),
        (PHI3 | ALTERNATING, "layer_types"),
        ({"model_type": "mistral", "sliding_window": 0}, "sliding_window .* positive"),
        ({"model_type": "mistral", "partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"model_type": "mistral", "layer_types": ["chunked_attention"]}, "chunked_attention"),
        (ALTERNATING, "sliding_window"),
        ({"rope_parameters": {"rope_type": "dynamic"}}, "dynamic"),
        ({"rope_parameters": {"mrope_section": [1]}}, "mrope_section"),
        ({"rope_scaling": {"rope_type": "llama3", "factor": 8}}, "has no low_freq_factor"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"model_type": "qwen2", **ALTERNATING}, "needs use_sliding_window"),
        ({"model_type": "qwen3", "layer_types": ["sliding_attention"]}, "sliding_attention"),
        ({"sliding_window": 64}, "sliding_window"),
        ({"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ({"hidden_size": "64"}, "hidden_size in config.json must be a positive whole number"),
        ({"num_attention_heads": 0}, "num_attention_heads"),
        ({"vocab_size": None}, "config.json has no vocab_size"),
        ({"num_key_value_heads": 3}, r"num_key_value_heads in config.json must be a divisor.*\(4"),
        ({"head_dim": 15}, "head_dim in config.json must be even"),
        ({"head_dim": 288}, "head_dim in config.json must be even and at most 256, got 288"),
        ({"hidden_size": 4 * 288}, "hidden_size in config.json must be .* up to 256"),
        ({"rms_norm_eps": -1e-6}, "rms_norm_eps in config.json must be 0, or a positive"),
        ({"hidden_size": 2}, "hidden_size in config.json"),
        ({"rope_theta": 10**400}, "rope_theta in config.json must be a positive number"),
        ({"rope_scaling": "linear"}, "rope_scaling in config.json must be an object"),
        ({"rope_scaling": BAND | {"type": "llama3", "low_freq_factor": 5}}, "high_freq_factor"),
        ({"rope_parameters": {"full_attention": {"rope_theta": 5}}}, "full_attention"),
        ({"layer_types": 2}, "layer_types in config.json must be a list"),
        ({"model_type": "qwen2", **WINDOW, "max_window_layers": "1"}, "max_window_layers"),
        ({"is_causal": False}, "is_causal = false"),
        ({"attention_chunk_size": 8}, "attention_chunk_size"),
        ({"torch_dtype": ["int8"]}, "torch_dtype"),
    ],
)
def test_unsupported_config(change, named):
    with pytest.raises(ValueError, match=named):
        Config.from_json(LLAMA | change)


def test_the_older_spelling_of_llama_3_rope():
    scaling = {
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 8192,
        "rope_type": "llama3",
    }
    config = Config.from_json(LLAMA | {"rope_theta": 500000, "rope_scaling": scaling})
    assert config.rope == Rope(5e5, 8, (1, 4), 8192)


def test_yarn_extends_the_context():
    assert Config.from_json(LLAMA | {"rope_scaling": YARN | {"factor": 8}}).context == 256
    assert Config.from_json(LLAMA | {"rope_scaling": YARN | {"factor": 2}}).context == 128


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    "given", [{}, {"num_attention_heads": 64}, {"use_sliding_window": True}], ids=str
)
def test_a_family_s_defaults(family, given, tmp_path):
    write_files(tmp_path, {"config.json": {"model_type": family, **given}})
    ours, theirs = Checkpoint(str(tmp_path)), transformers.AutoConfig.from_pretrained(tmp_path)
    spelled_out = Config.from_json(theirs.to_dict())
    assert replace(ours.config, windowed_layers=tuple(ours.config.windowed_layers)) == replace(
        spelled_out, windowed_layers=tuple(spelled_out.windowed_layers)
    )
    assert ours.stop_tokens() == {theirs.eos_token_id} - {None}


def test_a_config_made_by_hand_runs_its_own_layers():
    reference = random_model("qwen3", **TINY, head_dim=16)
    weights = {name: tensor.numpy() for name, tensor in reference.state_dict().items()}
    config = Config(211, 64, 96, 2, 4, 2, 16, 128, qk_norm=True)
    assert config == Config.from_json(reference.config.to_dict())
    model = Model(config, lambda name, _: weights[name], memory_on("cpu"), "float32")
    assert_same_logits(model, reference)


@pytest.fixture
def folder(tmp_path):
    random_model("llama", **TINY).save_pretrained(tmp_path)
    return tmp_path


def load(folder, dtype="float32"):
    return Model.load(Checkpoint(str(folder)), memory_on("cpu"), dtype)


def from_pretrained(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def assert_same_logits(model, reference):
    sequences = random_sequences([40], TINY["vocab_size"])
    expected = reference_logits(reference.requires_grad_(False), sequences, 2)
    torch.testing.assert_close(decoder_logits(model, sequences, 2), expected, rtol=0, atol=1e-4)


def edit_tensors(folder, edit):
    tensors = {name: each.clone() for name, each in edit(load_file(folder / WHOLE)).items()}
    save_file(tensors, folder / WHOLE)


def without(tensors, name):
    return {key: tensor for key, tensor in tensors.items() if key != name}


@pytest.mark.parametrize(
    "change",
    [
        {"max_sequence_length": 9, "output_attentions": False, "return_dict": True, "a note": [1]},
        {"architectures": ["LLaMAForCausalLM"], "pad_token_id": -1, "pretraining_tp": 2},
        {"id2label": {"0": "x"}, "temperature": 0.6, "quantization_config": None},
        {"torch_dtype": "half", "num_key_value_heads": 2, "head_dim": None, "rope_scaling": None},
        {"torch_dtype": "auto", "rms_norm_eps": 0.0, "layer_types": ["attention"] * 2},
        {
            "model_type": "qwen3",
            **WINDOW,
            "layer_types": ["attention", "sliding_attention"],
            "rms_norm_eps": 0.0,
        },
        {"dtype": "float64", "torch_dtype": "int8", "sliding_window": 128},
        {"rope_theta": 50, "rope_scaling": {"type": "linear", "factor": 2.0, "finetuned": True}},
        {"rope_theta": 50, "rope_parameters": {"rope_theta": 70.0, "factor": 2.0}},
        {"rope_parameters": {"rope_theta": 70.0}, "rope_scaling": {"type": "linear", "factor": 2}},
        {"rope_scaling": {"type": "yarn", "rope_type": "linear", "factor": 2.0}},
        {"rope_scaling": BAND | {"rope_type": "llama3"}},
        {
            "rope_scaling": BAND | {"type": "llama3", "original_max_position_embeddings": 64},
            "original_max_position_embeddings": 16,
        },
        {"model_type": "qwen2", **WINDOW, "use_sliding_window": False, "attention_bias": False},
        {"model_type": "qwen2", **WINDOW, "max_window_layers": 2, "mlp_bias": True},
        {"model_type": "qwen2", **WINDOW, "max_window_layers": 0, "sliding_window": 128},
        {"model_type": "qwen3", **WINDOW, "max_window_layers": 0, "sliding_window": None},
        {"model_type": "qwen3", **WINDOW, "layer_types": ["full_attention"] * 2},
        {"model_type": "qwen3", **WINDOW, **ALTERNATING, "max_window_layers": 0},
        {"model_type": "mistral", "sliding_window": None, "head_dim": None, "attention_bias": True},
        {"model_type": "mistral", "sliding_window": 1, "use_sliding_window": False},
        {"model_type": "mistral", **ALTERNATING, "head_dim": 16},
        {"rope_scaling": {"type": "yarn", "factor": 2}},
        {"rope_scaling": YARN | {"factor": None, "mscale": 0.7, "mscale_all_dim": 0}},
        {"rope_scaling": YARN | {"mscale": 0.7, "mscale_all_dim": 1.3, "beta_fast": 2}},
        {"rope_scaling": YARN | {"truncate": False, "beta_slow": 0.1, "attention_factor": 0.8}},
        {"rope_scaling": YARN | {"original_max_position_embeddings": 5}, "rope_theta": 3},
        PHI3 | {"resid_pdrop": 0.1, "embd_pdrop": 0.1, "partial_rotary_factor": 0.7},
        PHI3 | {"rope_scaling": FACTORS | {"type": "su"}, "original_max_position_embeddings": 16},
        PHI3 | {"rope_scaling": FACTORS | {"type": "yarn", "original_max_position_embeddings": 16}},
        PHI3 | {"rope_scaling": FACTORS | {"factor": 9.0}, "sliding_window": 262144},
        PHI3 | {"rope_parameters": FACTORS | {"attention_factor": 1.3, "rope_theta": 70.0}},
    ],
)
def test_spellings_of_the_config(change, tmp_path):
    config = LLAMA | change
    random_model(config["model_type"], **TINY).save_pretrained(tmp_path)
    write_files(tmp_path, {"config.json": config})
    assert_same_logits(load(tmp_path), from_pretrained(tmp_path))


TENSOR_FORMS = {
    "a head of its own": lambda x: x,
    "a copy as the head": lambda x: x | {HEAD: x[EMBEDDING]},
    "only the head": lambda x: without(x, EMBEDDING),
    "no prefix": lambda x: {k.removeprefix("model."): v for k, v in without(x, HEAD).items()},
    "spare tensors": lambda x: (
        x
        | dict.fromkeys(["v_head.summary.weight", "model.mtp_layers.0.weight"], x[NORM].long())
        | {f"model.layers.0.self_attn.rotary_emb.{k}": x[NORM] for k in ("inv_freq", "cos_cached")}
    ),
    "a layer that predicts further tokens": lambda x: (
        x
        | {k.replace(".1.", ".2."): v for k, v in x.items() if ".1." in k}
        | {"model.layers.2.eh_proj.weight": x[HEAD]}
    ),
    "scales for a quantized cache": lambda x: (
        x | {f"model.layers.0.self_attn.{k}_scale": x[NORM][0] for k in ("k", "v_proj.v", "kv")}
    ),
    "mixed dtypes": lambda x: (
        x | {EMBEDDING: x[EMBEDDING].bfloat16(), HEAD: x[HEAD].half(), NORM: x[NORM].double()}
    ),
}


@pytest.mark.parametrize("form", TENSOR_FORMS)
def test_forms_of_a_tied_models_tensors(folder, form):
    write_files(folder, {"config.json": LLAMA | {"tie_word_embeddings": True}})
    edit_tensors(folder, TENSOR_FORMS[form])
    model, reference = load(folder), from_pretrained(folder)
    assert_same_logits(model, reference)
    is_shared = reference.lm_head.weight is reference.model.embed_tokens.weight
    assert model.config.tied_embedding == is_shared


@pytest.mark.parametrize("stale", ["a.safetensors", "c.safetensors"])
def test_the_index_decides_between_copies(folder, stale):
    reference, tensors = from_pretrained(folder), load_file(folder / WHOLE)
    save_file(without(tensors, HEAD), folder / "b.safetensors")
    save_file({HEAD: tensors[HEAD], NORM: -tensors[NORM]}, folder / stale)
    (folder / WHOLE).unlink()
    # It need not list them all.
    write_files(folder, {INDEX: {"weight_map": {NORM: "b.safetensors", HEAD: stale}}})
    assert_same_logits(load(folder), reference)


def test_a_stale_index_beside_the_whole_model(folder):
    write_files(folder, {INDEX: {"weight_map": {NORM: "model-00001-of-00002.safetensors"}}})
    assert_same_logits(load(folder), from_pretrained(folder))


def test_weights_that_the_config_names(folder):
    (folder / WHOLE).rename(folder / "own.safetensors")
    write_files(folder, {"config.json": LLAMA | {"transformers_weights": "own.safetensors"}})
    assert_same_logits(load(folder), from_pretrained(folder))


@pytest.mark.parametrize(
    ("weight_map", "named"),
    [
        (None, f"weight_map in {INDEX} must be an object"),
        (["x"], f"weight_map in {INDEX} must be an object"),
        ({NORM: 1}, f"{NORM} in weight_map in {INDEX} must be text"),
        ({NORM: "../x.safetensors"}, "must be a file in the checkpoint's folder"),
        ({NORM: "gone.safetensors"}, "cannot read .*gone.safetensors"),
    ],
)
def test_a_malformed_index(folder, weight_map, named):
    (folder / WHOLE).unlink()
    with pytest.raises(ValueError, match="only safetensors are read"):
        load(folder)
    write_files(folder, {INDEX: {"weight_map": weight_map}})
    with pytest.raises(ValueError, match=named):
        load(folder)


@pytest.mark.parametrize(
    ("value", "stored", "cause"),
    [
        (torch.nan, torch.bfloat16, "holds NaN"),
        (-torch.nan, torch.float32, "holds NaN"),
        (-torch.inf, torch.float16, "holds an infinity"),
        (-1e5, torch.float64, "reaches 100000, which float16 cannot hold"),
    ],
)
def test_weights_that_are_not_finite(folder, value, stored, cause):
    edit_tensors(
        folder, lambda x: x | {NORM: x[NORM].index_fill(0, torch.tensor(5), value).to(stored)}
    )
    with pytest.raises(ValueError, match=f"{NORM} in {WHOLE} {cause}"):
        load(folder, "float16")


def test_stop_tokens(folder):
    write_files(folder, {"config.json": LLAMA | {"eos_token_id": [3, 4]}})
    for value, tokens in [(0, {0}), ([5, 6], {5, 6}), (None, set())]:
        write_files(folder, {"generation_config.json": {"eos_token_id": value}})
        assert Checkpoint(str(folder)).stop_tokens() == tokens
    for value in (257.0, "257", True, [[1]], {}):
        write_files(folder, {"generation_config.json": {"eos_token_id": value}})
        with pytest.raises(ValueError, match=r"eos_token_id in generation_config\.json must be"):
            Checkpoint(str(folder)).stop_tokens()
    (folder / "generation_config.json").unlink()
    assert Checkpoint(str(folder)).stop_tokens() == {3, 4}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"num_hidden_layers": 3}, "has no tensor model.layers.2"),
        ({"vocab_size": 2**31 - 1}, "embed_tokens.weight in model.safetensors has shape"),
        ({"intermediate_size": 95}, r"has shape \[96, 64\], but config.json implies \[95, 64\]"),
    ],
)
def test_weights_that_do_not_fit_the_config(folder, change, named):
    write_files(folder, {"config.json": LLAMA | change})
    with pytest.raises(ValueError, match=named):
        load(folder)


@pytest.mark.parametrize("name", ["model.layers.1.mlp.up_proj.weight_scale", "lm_head.bias"])
def test_a_spare_tensor_that_would_change_the_maths(folder, name):
    edit_tensors(folder, lambda x: x | {name: x[NORM]})
    with pytest.raises(ValueError, match=f"no use to the checkpoint's tensor {name} in {WHOLE}"):
        load(folder)


def test_quantized_weights(folder):
    path = folder / "model.safetensors"
    save_file({name: tensor.char() for name, tensor in load_file(path).items()}, path)
    with pytest.raises(ValueError, match="unsupported dtype I8"):
        load(folder)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_a_truncated_file(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(ValueError, match=f"cannot read .*{name}"):
        load(folder)
