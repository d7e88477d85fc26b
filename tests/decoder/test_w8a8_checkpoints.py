"""fp8 and W8A8 checkpoints, against transformers with dequantized weights and rounded inputs."""

import json
import re
from functools import partial
from types import SimpleNamespace

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from infiniops.cli import main
from infiniops.decoder import Checkpoint, Model, memory_on
from support.activations import E4M3, by_channel, dequantized, quantized
from support.compressed import edit, linear_modules, written_by_compressed_tensors
from support.models import (
    MIXTURE,
    TINY,
    assert_logits,
    logits_of_ranks,
    random_model,
    random_sequences,
    reference_logits,
)
from support.targets import GPU, needs_gpu

# Two ranks cut each product's inputs in halves. Keys and values fill no block of rows.
SIZES = TINY | dict(
    hidden_size=256, intermediate_size=512, num_key_value_heads=2, num_attention_heads=8
)
SIZES |= dict(initializer_range=0.04)
DOWN = "model.layers.1.mlp.down_proj"


def layers_of(model):
    return {name: x for name, x in linear_modules(model).items() if name != "lm_head"}


def in_blocks(weight, height, width):
    """The codes, their scales, and the weight that they stand for."""
    (n, k), magnitudes = weight.shape, weight.abs()[None]
    scales = torch.nn.functional.max_pool2d(magnitudes, (height, width), ceil_mode=True)[0] / 448
    each = by_channel(by_channel(scales, width, k).T, height, n).T
    codes = (weight / each).to(E4M3)
    return codes, scales, codes.float() * each


def save_fp8(folder, family="llama", names=None, sizes=None, **config):
    """Gives the dequantized model, whose layers have their static `input_scale`, or None."""
    model = random_model(family, **SIZES | (sizes or {}))
    model.config.quantization_config = dict(quant_method="fp8", **config)
    model.config.save_pretrained(folder)
    block = config.get("weight_block_size")
    of_weight, of_input = names or ("weight_scale_inv" if block else "weight_scale", "input_scale")
    tensors = {name: each.clone() for name, each in model.state_dict().items()}
    for index, (name, module) in enumerate(layers_of(model).items()):
        codes, scales, weight = in_blocks(module.weight, *(block or module.weight.shape))
        module.weight.copy_(weight)
        tensors[f"{name}.weight"] = codes
        tensors[f"{name}.{of_weight}"] = scales if block else scales.squeeze()
        if config.get("activation_scheme") == "static":
            # The first layer's query, key and value differ, so that they cannot be joined.
            module.input_scale = torch.tensor(0.01 + 0.001 * min(index, 3))
            tensors[f"{name}.{of_input}"] = module.input_scale
    save_file(tensors, folder / "model.safetensors")
    return model


def round_inputs(model, ranks=1, **scheme):
    def round_input(module, inputs, parts):
        scale, group_size = getattr(module, "input_scale", None), scheme.get("group_size", 0)
        pieces = [quantized(x, scale, **scheme) for x in inputs[0].chunk(parts, -1)]
        return torch.cat([dequantized(*each, group_size) for each in pieces], -1).float()

    for name, module in layers_of(model).items():
        parts = ranks if name.endswith(("o_proj", "down_proj")) else 1
        module.register_forward_pre_hook(partial(round_input, parts=parts))


def assert_logits_with_rounded_inputs(folder, reference, ranks=1, **options):
    """Float32's own error moves the odd input to the next code, and its sequence with it."""
    sequences = random_sequences([3] * 12, TINY["vocab_size"])
    expected = reference_logits(reference, sequences, 1)
    for logits in logits_of_ranks(folder, sequences, 1, "cpu", ranks, **options):
        errors = (logits - expected).abs().amax([1, 2])
        assert errors.median() < 1e-4
        assert errors.max() < 0.3


BLOCKS = dict(weight_block_size=[128, 128])
STATIC = dict(activation_scheme="static")


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    ("family", "config", "scheme"),
    [
        ("llama", {}, {}),
        ("qwen2", STATIC, {}),
        ("phi3", STATIC | dict(names=("weight_scale_inv", "activation_scale")), {}),
        ("qwen3", BLOCKS, dict(group_size=128)),
        ("phi3", BLOCKS | dict(scale_fmt="ue8m0"), dict(group_size=128, ue8m0=True)),
        ("qwen2", dict(weight_block_size=[32, 128]), dict(group_size=128)),
    ],
)
def test_fp8_checkpoints(family, config, scheme, ranks, tmp_path):
    reference = save_fp8(tmp_path, family, **config)
    round_inputs(reference, ranks, **scheme)
    assert_logits_with_rounded_inputs(tmp_path, reference, ranks)


@needs_gpu
@pytest.mark.parametrize("length", [3, 100])
@pytest.mark.parametrize(
    ("config", "scheme"),
    [
        ({}, {}),
        (STATIC, {}),
        (BLOCKS, dict(group_size=128)),
        (BLOCKS | dict(sizes=dict(num_key_value_heads=4)), dict(group_size=128)),
    ],
    ids=str,
)
@pytest.mark.parametrize("device", [GPU])
def test_on_a_gpu_rounded_inputs_cost_what_they_must(config, scheme, length, device, tmp_path):
    """Float16 moves many inputs to the next code, so only the size of the error can agree."""
    reference = save_fp8(tmp_path, **config)
    sequences = random_sequences([length] * 6, TINY["vocab_size"])
    unrounded = reference_logits(reference, sequences, 1)
    round_inputs(reference, **scheme)
    cost = (reference_logits(reference, sequences, 1) - unrounded).norm()
    (logits,) = logits_of_ranks(tmp_path, sequences, 1, device, 1)
    assert 0.7 * cost < (logits - unrounded).norm() < 1.3 * cost


ODD_SIZES = dict(hidden_size=96, intermediate_size=328, num_attention_heads=6)


def test_partial_blocks(tmp_path):
    reference = save_fp8(tmp_path, sizes=ODD_SIZES, **BLOCKS)
    round_inputs(reference, group_size=128)
    assert_logits_with_rounded_inputs(tmp_path, reference)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("config", [STATIC, BLOCKS, BLOCKS | dict(sizes=ODD_SIZES)], ids=str)
def test_weights_only(config, ranks, device, tmp_path):
    assert_logits(tmp_path, save_fp8(tmp_path, **config), device, ranks, weight_only=True)


def test_a_rank_that_starts_within_a_block_leaves_its_inputs(tmp_path):
    """Only the down projection is quantized, and the first rank's half of it is zeros."""
    model = random_model("llama", **SIZES | dict(intermediate_size=192))
    model.config.quantization_config = dict(quant_method="fp8", **BLOCKS)
    model.save_pretrained(tmp_path)
    down = model.get_submodule(DOWN).weight
    down[:, :96] = 0
    codes, scales, down.data = in_blocks(down, 128, 128)
    edit(tmp_path, lambda _: {f"{DOWN}.weight": codes, f"{DOWN}.weight_scale_inv": scales})
    assert_logits(tmp_path, model, ranks=2)


def test_what_transformers_writes_with_scales_of_one_byte(tmp_path):
    from transformers.integrations.finegrained_fp8 import Fp8Quantize

    config = transformers.FineGrainedFP8Config(scale_fmt="ue8m0")
    model = random_model("llama", **SIZES | dict(num_key_value_heads=4))
    model.config.quantization_config = config
    model.config.save_pretrained(tmp_path)
    weights = {f"{name}.weight": x.weight for name, x in layers_of(model).items()}
    stored = Fp8Quantize(SimpleNamespace(quantization_config=config)).convert(weights)
    save_file(model.state_dict() | stored, tmp_path / "model.safetensors")
    for name, weight in weights.items():
        scales = stored[f"{name}_scale_inv"].float()
        weight.copy_(stored[name].float() * scales.kron(torch.ones(128, 128)))
    round_inputs(model, group_size=128, ue8m0=True)
    assert_logits_with_rounded_inputs(tmp_path, model)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    ("preset", "scheme"),
    [
        ("W8A8", dict(dtype=torch.int8)),
        ("FP8", {}),
        ("FP8_DYNAMIC", {}),
        ("FP8_BLOCK", dict(group_size=128)),
    ],
)
def test_what_compressed_tensors_writes(preset, scheme, ranks, tmp_path):
    pytest.importorskip("compressed_tensors")
    sizes = SIZES | dict(num_key_value_heads=4)
    reference = written_by_compressed_tensors(tmp_path, preset, sizes)
    assert_logits(tmp_path, reference, ranks=ranks, weight_only=True)
    round_inputs(reference, ranks, **scheme)
    assert_logits_with_rounded_inputs(tmp_path, reference, ranks)
    written = Checkpoint(str(tmp_path)).config.quantization
    configure(tmp_path, compressed() | dict(config_groups={preset: ["Linear"]}))
    assert Checkpoint(str(tmp_path)).config.quantization == written


@pytest.mark.parametrize("config", [STATIC, BLOCKS], ids=str)
def test_experts_leave_their_inputs(config, device, tmp_path):
    model = random_model("qwen3_moe", **SIZES | MIXTURE | dict(moe_intermediate_size=160))
    model.save_pretrained(tmp_path)
    plain, stored = load_file(tmp_path / "model.safetensors"), {}
    for index, name in enumerate(name for name in list(plain) if ".experts." in name):
        block = config.get("weight_block_size", plain[name].shape)
        stored[name], stored[f"{name}_scale_inv"], plain[name] = in_blocks(plain[name], *block)
        stored[name.replace("weight", "input_scale")] = torch.tensor(1.0 + index)
    edit(tmp_path, lambda _: plain)
    reference = type(model).from_pretrained(tmp_path).requires_grad_(False)
    edit(tmp_path, lambda _: stored)
    model.config.quantization_config = dict(quant_method="fp8", **config)
    model.config.save_pretrained(tmp_path)
    assert_logits(tmp_path, reference, device)


def test_quantizing_as_it_loads(tmp_path):
    model = random_model("qwen2", **SIZES)
    model.save_pretrained(tmp_path)
    for module in layers_of(model).values():
        module.weight.copy_(dequantized(*quantized(module.weight)))
    assert_logits(tmp_path, model, quantize="fp8", weight_only=True)
    round_inputs(model)
    assert_logits_with_rounded_inputs(tmp_path, model, quantize="fp8")


@pytest.mark.parametrize(("flags", "report"), [([], ", 8-bit inputs:"), (["--weight-only"], ":")])
def test_the_command_quantizes(flags, report, capsys):
    command = "generate --device=cpu --temperature=0 --max-new-tokens=3 --raw --quantize=fp8"
    main([*command.split(), *flags, "1 2 3 4"])
    out, error = capsys.readouterr()
    assert out == " 5 \n"
    assert f"fp8 weights{report}" in error


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("weight_scale_inv", lambda x: x / 0, "weight_scale_inv in model.safetensors must be fin"),
        ("weight_scale_inv", lambda x: x.int(), "weight_scale_inv in model.safetensors"),
        ("weight_scale_inv", lambda x: x.T, "each of 256 outputs, or for each block of 128"),
        ("weight_scale_inv", lambda _: None, "holds codes, but has no weight_scale"),
        ("weight", lambda x: (x.float() / 0).to(E4M3), "weight in model.safetensors holds NaN"),
        ("weight", lambda x: x.bfloat16(), f"{DOWN} cannot be packed: .*`weight` must have dtype"),
        ("input_scale", lambda _: None, f"no tensor {DOWN}.input_scale"),
        ("input_scale", lambda x: x * 0, "input_scale in model.safetensors must be one positive"),
        ("input_scale", lambda x: x.repeat(2), "input_scale in model.safetensors must be one"),
    ],
)
def test_a_bad_tensor_is_refused_by_name(name, change, message, tmp_path):
    save_fp8(tmp_path, **BLOCKS, **STATIC)
    edit(tmp_path, lambda x: {f"{DOWN}.{name}": change(x[f"{DOWN}.{name}"])})
    with pytest.raises(ValueError, match=message):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")


def compressed(**inputs):
    group = dict(weights=dict(num_bits=8), input_activations=dict(num_bits=8) | inputs)
    return dict(quant_method="compressed-tensors", config_groups={"a": group})


def configure(folder, quantization):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"quantization_config": quantization}))


@pytest.mark.parametrize(
    ("config", "named"),
    [
        (dict(quant_method="fp8", weight_block_size=[64, 64]), "must be 128 wide"),
        (dict(quant_method="fp8", activation_scheme="none"), 'activation_scheme = "none"'),
        (compressed(symmetric=False), "symmetric = false"),
        (compressed(num_bits=4), "num_bits = 4"),
        (compressed(type="float"), 'type = "float"'),
        (compressed(strategy="token"), 'strategy = "token"'),
        (compressed(dynamic=True, strategy="group", group_size=32), "group_size = 32"),
        (compressed() | dict(config_groups={"W8A8": [], "W8A16": []}), "differ in input_act"),
        (
            compressed() | dict(config_groups={"a": {"input_activations": {"num_bits": 8}}}),
            "only for 8-bit weights",
        ),
    ],
)
def test_other_inputs_are_refused_by_name_unless_they_are_left(config, named, tmp_path):
    reference = save_fp8(tmp_path)
    configure(tmp_path, config)
    with pytest.raises(ValueError, match=f"{re.escape(named)}.*--weight-only"):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")
    assert_logits(tmp_path, reference, weight_only=True)


@pytest.mark.parametrize(("width", "channels"), [(96, 192), (160, 256), (64, 256)])
def test_groups_that_the_inputs_do_not_share_leave_them(width, channels, tmp_path):
    sizes = dict(hidden_size=channels, intermediate_size=channels)
    reference = save_fp8(tmp_path, sizes=sizes, weight_block_size=[32, width])
    config = compressed(dynamic=True, strategy="group", group_size=128)
    config["config_groups"]["a"]["weights"] |= dict(strategy="block", block_structure=[32, width])
    configure(tmp_path, config)
    assert_logits(tmp_path, reference)
    assert not Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32").quantizes_inputs


@pytest.mark.parametrize(
    ("change", "named"),
    [(dict(fmt="e5m2"), 'fmt = "e5m2"'), (dict(weight_block_size=[128]), "two positive whole")],
)
def test_other_weights_are_refused_by_name(change, named, tmp_path):
    config = dict(model_type="llama", quantization_config=dict(quant_method="fp8") | change)
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match=re.escape(named)):
        Checkpoint(str(tmp_path))
