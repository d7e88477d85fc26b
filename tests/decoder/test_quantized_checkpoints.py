"""Quantized checkpoints, against transformers on their dequantized weights."""

import functools
import json
import re

import pytest
import torch
from safetensors.torch import save_file

from infini import ops
from infiniops.cli import main
from infiniops.decoder import Checkpoint, Model, memory_on
from support.compressed import edit, linear_modules, written_by_compressed_tensors
from support.models import (
    TINY,
    assert_logits,
    random_model,
)
from support.quantized import Integers

SIZES = TINY | dict(hidden_size=128, intermediate_size=320, initializer_range=0.05)
CONFIGS = {
    "gptq": dict(quant_method="gptq", bits=4),
    "gptq_v2": dict(quant_method="gptq", bits=4, checkpoint_format="gptq_v2"),
    "awq": dict(quant_method="awq", bits=4, version="gemm", zero_point=True),
    "compressed": dict(quant_method="compressed-tensors", format="pack-quantized"),
}
DOWN = "model.layers.1.mlp.down_proj"


def stored_tensors(layer, method, shuffled):
    if method != "compressed":
        return layer.awq() if method == "awq" else layer.gptq(1 if method == "gptq" else 2)
    tensors = layer.compressed() | {"weight_shape": torch.tensor(layer.codes.shape)}
    tensors["weight_packed"] = tensors.pop("weight")
    return {name: x for name, x in tensors.items() if shuffled or name != "weight_g_idx"}


def save(folder, method, scheme_of, family="llama", **sizes):
    """Gives the dequantized model. A module's scheme is None to leave it plain."""
    model = random_model(family, **SIZES | sizes)
    model.config.quantization_config = CONFIGS[method]
    model.config.save_pretrained(folder)
    tensors = {name: each.clone() for name, each in model.state_dict().items()}
    for index, (name, module) in enumerate(linear_modules(model).items()):
        if (scheme := scheme_of(name)) is None:
            continue
        (n, k), scheme = module.weight.shape, dict(bits=4, group=64, shuffled=False) | scheme
        groups = k // (scheme.pop("group") or k)
        generator = torch.Generator().manual_seed(index)
        order_seed = scheme.pop("order_seed", 0)
        layer = Integers.random(generator, n, k, groups, dtype=torch.float16, spread=0.08, **scheme)
        if scheme["shuffled"]:  # Modules with one input have one order.
            order = torch.randperm(k, generator=generator.manual_seed(order_seed))
            layer.group_of = order // (k // groups)
        module.weight.copy_(layer.weight())
        del tensors[f"{name}.weight"]
        stored = stored_tensors(layer, method, scheme["shuffled"])
        tensors |= {f"{name}.{key}": each.contiguous() for key, each in stored.items()}
    save_file(tensors, folder / "model.safetensors")
    return model


def in_layers(**scheme):
    return lambda name: None if name == "lm_head" else scheme


def mixed(name):
    schemes = {"q_proj": {}, "k_proj": dict(bits=8), "gate_proj": dict(group=32), "o_proj": {}}
    return schemes.get(name.rpartition(".")[2])


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize(
    ("method", "family", "scheme_of"),
    [
        ("gptq", "llama", in_layers(symmetric=True)),
        ("gptq", "qwen2", in_layers(shuffled=True, group=32)),
        ("gptq", "llama", mixed),
        ("gptq", "llama", lambda name: dict(shuffled=True, order_seed=len(name))),
        ("gptq_v2", "phi3", in_layers(bits=8, group=None)),
        ("awq", "qwen3", in_layers()),
        ("awq", "phi3", lambda _: dict(group=32)),
        ("compressed", "qwen2", in_layers(shuffled=True)),
        ("compressed", "phi3", lambda _: dict(bits=8)),
    ],
)
def test_integer_checkpoints(method, family, scheme_of, ranks, device, tmp_path):
    assert_logits(tmp_path, save(tmp_path, method, scheme_of, family), device, ranks)


def unpack_fp4_exactly(monkeypatch):
    # The package's own decompression would round 4-bit floats, once scaled, to bfloat16.
    fp4 = pytest.importorskip("compressed_tensors.compressors.nvfp4.base")
    unpack = functools.partial(fp4.unpack_fp4_from_uint8, dtype=torch.float32)
    monkeypatch.setattr(fp4, "unpack_fp4_from_uint8", unpack)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    "weights",
    [
        dict(num_bits=4, group_size=32),
        dict(num_bits=4, group_size=64, symmetric=False),
        dict(num_bits=8, strategy="channel", symmetric=False),
        dict(num_bits=8, strategy="tensor"),
        dict(num_bits=8, type="float", strategy="tensor"),
        dict(num_bits=8, type="float", strategy="channel"),
        "NVFP4A16",
        "MXFP4A16",
    ],
    ids=str,
)
def test_what_compressed_tensors_writes(weights, ranks, device, tmp_path, monkeypatch):
    unpack_fp4_exactly(monkeypatch)
    reference = written_by_compressed_tensors(tmp_path, weights, SIZES)
    assert_logits(tmp_path, reference, device, ranks)


@pytest.mark.parametrize(("target", "bits"), [("int4", 4), ("int8", 8)])
@pytest.mark.parametrize("mlp_size", [320, 100])
def test_quantizing_as_it_loads(target, bits, mlp_size, tmp_path):
    model = random_model("qwen2", **SIZES | dict(intermediate_size=mlp_size))
    model.save_pretrained(tmp_path)
    for name, module in linear_modules(model).items():
        if name != "lm_head":
            k = module.in_features
            group = {128: 128, 320: 64, 100: 0}[k]
            packed = ops.quantize_weight(module.weight.data, bits, group, symmetric=bits == 8)
            module.weight.copy_(ops.quantized_linear(torch.eye(k), *packed).T)
    assert_logits(tmp_path, model, quantize=target)


def test_the_weights_of_a_model_with_4_bit_inputs(tmp_path, monkeypatch):
    unpack_fp4_exactly(monkeypatch)
    reference = written_by_compressed_tensors(tmp_path, "NVFP4", SIZES)
    assert_logits(tmp_path, reference, weight_only=True)


def test_the_command_quantizes(capsys):
    command = "generate --device=cpu --temperature=0 --max-new-tokens=3 --raw --quantize=int8"
    main([*command.split(), "1 2 3 4"])
    out, error = capsys.readouterr()
    assert out == " 5 \n"
    assert "int8 weights" in error


def configure(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] |= changes
    (folder / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(("group", "shuffled"), [(128, False), (128, True), (256, False)])
def test_a_short_last_group(group, shuffled, ranks, tmp_path):
    model = save(tmp_path, "gptq", in_layers())
    layer = Integers.random(
        torch.Generator().manual_seed(0), 128, 320, 5, 4, torch.float16, False, spread=0.08
    )
    channels = torch.randperm(320) if shuffled else torch.arange(320)
    count = -(-320 // group)
    layer = Integers(
        4, layer.codes, layer.zeros[:, :count], layer.scales[:, :count], channels // group
    )
    model.get_submodule(DOWN).weight.copy_(layer.weight())
    stored = layer.gptq(1) | ({} if shuffled else {"g_idx": None})
    edit(tmp_path, lambda _: {f"{DOWN}.{name}": each for name, each in stored.items()})
    configure(tmp_path, group_size=group)
    assert_logits(tmp_path, model, ranks=ranks)


@pytest.mark.parametrize(
    ("method", "change", "missing"),
    [
        ("gptq", dict(desc_act=True), "g_idx"),
        ("compressed", dict(config_groups={"W4A16_ASYM": ["Linear"]}), "weight_zero_point"),
        (
            "compressed",
            dict(config_groups={"a": {"weights": {"actorder": "group"}}}),
            "weight_g_idx",
        ),
    ],
)
def test_a_tensor_that_the_scheme_implies_must_be_there(method, change, missing, tmp_path):
    reference = save(tmp_path, method, in_layers(shuffled=True))
    configure(tmp_path, **change)
    assert_logits(tmp_path, reference)
    edit(tmp_path, lambda _: {f"{DOWN}.{missing}": None})
    with pytest.raises(ValueError, match=f"no tensor {DOWN}.{missing}"):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")


def test_biases_of_zeros_in_a_model_without_any(tmp_path):
    reference = save(tmp_path, "gptq", in_layers())
    edit(tmp_path, lambda _: {f"{DOWN}.bias": torch.zeros(128).half()})
    assert_logits(tmp_path, reference)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("bias", lambda _: torch.ones(128), f"no use to the checkpoint's tensor {DOWN}.bias"),
        ("qzeros", lambda _: None, f"no tensor {DOWN}.qzeros"),
        ("qweight", lambda x: x[:30], "qweight in model.safetensors has shape .* 4 or 8 bits"),
        ("qweight", lambda x: x.float(), f"{DOWN} cannot be packed: .*`qweight` must have dtype"),
        ("scales", lambda x: x[:3], "scales in model.safetensors .* must divide 320 inputs"),
        ("scales", lambda x: x[:, :8], "scales in model.safetensors has shape"),
        ("scales", lambda x: x / 0, f"{DOWN} cannot be packed: .*`scales` must be finite"),
        ("g_idx", lambda x: x + 1, "g_idx in model.safetensors must put 64 inputs in each of 5"),
        ("g_idx", lambda x: x * 0, "g_idx in model.safetensors must put 64 inputs in each of 5"),
        ("scales", lambda x: x[0], "scales in model.safetensors .* must be a matrix"),
    ],
)
def test_a_bad_tensor_is_refused_by_name(name, change, message, tmp_path):
    save(tmp_path, "gptq", in_layers())
    edit(tmp_path, lambda x: {f"{DOWN}.{name}": change(x.get(f"{DOWN}.{name}"))})
    with pytest.raises(ValueError, match=message):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32")


@pytest.mark.parametrize(
    ("method", "change", "named"),
    [
        ("gptq", dict(quant_method="bitsandbytes"), 'quant_method = "bitsandbytes"'),
        ("gptq", dict(bits=3), "bits = 3"),
        ("gptq", dict(checkpoint_format="marlin"), 'checkpoint_format = "marlin"'),
        ("gptq", dict(rotation="hadamard"), 'rotation = "hadamard"'),
        ("compressed", dict(config_groups={"W4A8": ["Linear"]}), "the presets are"),
        ("awq", dict(version="gemv"), 'version = "gemv"'),
        ("compressed", dict(format="marlin-24"), 'format = "marlin-24"'),
        ("compressed", dict(transform_config={"config_groups": 1}), "transform_config"),
        ("compressed", dict(config_groups={"a": {"weights": {"strategy": "block"}}}), '"block"'),
    ],
)
def test_other_schemes_are_refused_by_name(method, change, named, tmp_path):
    config = dict(model_type="llama", quantization_config=CONFIGS[method] | change)
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match=re.escape(named)):
        Checkpoint(str(tmp_path))


def test_a_checkpoint_is_quantized_only_once(tmp_path):
    save(tmp_path, "awq", in_layers())
    with pytest.raises(ValueError, match="quantized already, by awq"):
        Model.load(Checkpoint(str(tmp_path)), memory_on("cpu"), "float32", quantize="int4")
