"""A checkpoint's `quantization_config`.

Each module's own tensors show whether it is quantized, and its bits and groups. So the keys that
list modules, or vary the scheme among them, are not read.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from infiniops.decoder.options import Options

Method = Literal["gptq", "gptq_v2", "awq", "compressed-tensors", "gguf"]
# What plain weights can be rounded to as they load.
Target = Literal["int4", "int8"]
TARGETS: tuple[Target, ...] = get_args(Target)

_COMPRESSED_FORMATS = (
    *("pack-quantized", "int-quantized", "float-quantized", "naive-quantized"),
    *("nvfp4-pack-quantized", "mxfp4-pack-quantized", "mixed-precision"),
)
# compressed-tensors' presets for weights alone, by what their tensors cannot show.
_PRESETS: dict[str, dict[str, object]] = {
    "W4A16": {},
    "W4A16_ASYM": {"symmetric": False},
    "W8A16": {},
    "MXFP4A16": {},
    "NVFP4A16": {"strategy": "tensor_group"},
}


@dataclass(frozen=True)
class Quantization:
    method: Method
    # Tensors that every quantized module must have, though the format does without them.
    required: frozenset[str] = frozenset()
    # Those that it names. Where a module's last group is short, its tensors do not show the size.
    group_sizes: frozenset[int] = frozenset()


def _group_sizes(*schemes: Options) -> frozenset[int]:
    sizes = (each.take_any("group_size") for each in schemes)
    return frozenset(size for size in sizes if type(size) is int and size > 0)


def _gptq(options: Options) -> Quantization:
    options.take_choice("bits", 4, 8)
    options.take_choice("is_marlin_format", False)
    options.take_choice("pack_dtype", "int32")
    for key in ("rotation", "adapter"):
        options.take_choice(key, None, {})
    key = "format" if options.take_any("checkpoint_format") is None else "checkpoint_format"
    required = frozenset(["g_idx"] if options.take("desc_act", bool, False) else [])
    return Quantization(
        options.take_choice(key, "gptq", "gptq_v2"), required, _group_sizes(options)
    )


def _awq(options: Options) -> Quantization:
    options.take_choice("bits", 4)
    options.take_choice("zero_point", True)
    for key in ("version", "format", "checkpoint_format"):
        options.take_choice(key, "gemm", "GEMM")
    if "llm-awq" in str(options.take_any("backend")):
        raise options.unsupported("backend", "its weights have another layout")
    return Quantization("awq", group_sizes=_group_sizes(options))


def _weights_of(groups: Options, name: str) -> Options:
    if isinstance(groups.take_any(name), list):  # The targets of a preset.
        if name.upper() not in _PRESETS:
            raise groups.unsupported(name, f"the presets are {', '.join(_PRESETS)}")
        return Options(_PRESETS[name.upper()], groups.where)
    group = groups.take_object(name)
    for key in ("input_activations", "output_activations"):
        if group.take_any(key):
            raise group.unsupported(key, "only weights may be quantized")
    return group.take_object("weights")


def _tensors_implied(weights: Options) -> set[str]:
    weights.take_choice("num_bits", 4, 8)
    weights.take_choice("type", "int", "float")
    strategy = weights.take_choice("strategy", "group", "channel", "tensor", "tensor_group")
    is_implied = {
        "weight_zero_point": not weights.take("symmetric", bool, True),
        "weight_g_idx": weights.take_any("actorder") in (True, "group", "dynamic"),
        "weight_global_scale": strategy == "tensor_group",
    }
    return {name for name, implied in is_implied.items() if implied}


def _compressed(options: Options) -> Quantization:
    options.take_choice("format", *_COMPRESSED_FORMATS)
    options.take_choice("transform_config", None, {})
    options.take_object("sparsity_config").take_choice("format", "dense")
    groups = options.take_object("config_groups")
    schemes = [_weights_of(groups, name) for name in groups.names()]
    required = set.intersection(*map(_tensors_implied, schemes)) if schemes else set()
    return Quantization("compressed-tensors", frozenset(required), _group_sizes(*schemes))


def read_quantization(config: Options) -> Quantization | None:
    if not config.take_any("quantization_config"):
        return None
    options = config.take_object("quantization_config")
    options.take("quant_method", str)
    readers = {"gptq": _gptq, "awq": _awq, "compressed-tensors": _compressed}
    return readers[options.take_choice("quant_method", *readers)](options)
