"""What the decoder would not honour, it refuses by name."""

import json

import pytest
from safetensors.torch import load_file, save_file

from infiniops.decoder import Checkpoint, Config, Model, memory_on
from infiniops.decoder.rope import Rope
from support.models import TINY, random_model

LLAMA = {"model_type": "llama", **TINY}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model_type": "gpt2"}, "'gpt2' is not supported"),
        ({"architectures": ["LlamaForTokenClassification"]}, "LlamaForTokenClassification"),
        ({"hidden_act": "gelu"}, 'hidden_act = "gelu"'),
        ({"rope_scaling": {"type": "yarn", "factor": 4}}, "yarn"),
        ({"rope_parameters": {"rope_type": "dynamic"}}, "dynamic"),
        ({"rope_parameters": {"mrope_section": [1]}}, "mrope_section"),
        ({"rope_scaling": {"rope_type": "llama3", "factor": 8}}, "has no low_freq_factor"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"quantization_config": {"bits": 4}}, "quantization_config"),
        ({"model_type": "qwen2", "use_sliding_window": True}, "use_sliding_window"),
        ({"model_type": "qwen3", "layer_types": ["sliding_attention"]}, "sliding_attention"),
        ({"sliding_window": 64}, "sliding_window"),
        ({"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ({"hidden_size": "64"}, "hidden_size in config.json must be a positive whole number"),
        ({"num_attention_heads": 0}, "num_attention_heads"),
        ({"vocab_size": None}, "config.json has no vocab_size"),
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


@pytest.fixture
def folder(tmp_path):
    random_model("llama", **TINY).save_pretrained(tmp_path)
    return tmp_path


def load(folder):
    return Model.load(Checkpoint(str(folder)), memory_on("cpu"), "float32")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"num_hidden_layers": 3}, "has no tensor model.layers.2"),
        ({"num_hidden_layers": 1}, "no use to the checkpoint's tensor model.layers.1"),
        ({"intermediate_size": 95}, r"has shape \[96, 64\], but config.json implies \[95, 64\]"),
    ],
)
def test_weights_that_do_not_fit_the_config(folder, change, named):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=named):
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
