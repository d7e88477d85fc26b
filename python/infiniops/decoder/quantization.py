"""A checkpoint's `quantization_config`.

Each module's own tensors show whether it is quantized, and its bits and groups. So the keys that
list modules, or vary the scheme among them, are not read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from infiniops.decoder.options import Options
from infiniops.errors import UsageError

Method = Literal["gptq", "gptq_v2", "awq", "compressed-tensors", "fp8", "gguf", "mxfp4"]
# What plain weights can be rounded to as they load.
Target = Literal["int4", "int8", "fp8"]
TARGETS: tuple[Target, ...] = get_args(Target)
# The channels, and the rows, of a block that `cutlass_scaled_mm` gives one scale.
SCALE_BLOCK = 128

_COMPRESSED_FORMATS = (
    *("pack-quantized", "int-quantized", "float-quantized", "naive-quantized"),
    *("nvfp4-pack-quantized", "mxfp4-pack-quantized", "mixed-precision"),
)
_FP8 = {"num_bits": 8, "type": "float"}
_BY_TOKEN = {"num_bits": 8, "strategy": "token", "dynamic": True}
_W8A8 = {"weights": {"num_bits": 8, "strategy": "channel"}, "input_activations": _BY_TOKEN}
# compressed-tensors' presets, by what their tensors cannot show.
_PRESETS: dict[str, object] = {
    "W4A16": {"weights": {"num_bits": 4}},
    "W4A16_ASYM": {"weights": {"symmetric": False}},
    "W8A16": {"weights": {"num_bits": 8}},
    "MXFP4A16": {"weights": {"num_bits": 4}},
    "NVFP4A16": {"weights": {"strategy": "tensor_group"}},
    "W8A8": _W8A8,
    "INT8": _W8A8,
    "FP8": dict.fromkeys(["weights", "input_activations"], _FP8 | {"strategy": "tensor"}),
    "FP8_DYNAMIC": {
        "weights": _FP8 | {"strategy": "channel"},
        "input_activations": _BY_TOKEN | _FP8,
    },
    "FP8_BLOCK": {
        "weights": _FP8 | {"strategy": "block", "block_structure": [128, 128]},
        "input_activations": _FP8 | {"strategy": "group", "group_size": 128, "dynamic": True},
    },
}


@dataclass(frozen=True)
class Activations:
    """How the inputs of 8-bit weights are quantized, to their dtype. By default, by token."""

    group_size: int = 0
    per_tensor: bool = False
    ue8m0: bool = False
    is_static: bool = False
    scale: float | None = None  # A module's own, if they are static.


@dataclass(frozen=True)
class Quantization:
    method: Method
    # Tensors that every quantized module must have, though the format does without them.
    required: frozenset[str] = frozenset()
    # Those that it names. Where a module's last group is short, its tensors do not show the size.
    group_sizes: frozenset[int] = frozenset()
    # Likewise the rows that share a scale, where they go by blocks.
    block_heights: frozenset[int] = frozenset()
    activations: Activations | None = None
    # Why its activations cannot be quantized as it asks. Its weights can still run alone.
    refusal: str | None = None

    def with_activations(self, read: Callable[[], Activations | None]) -> "Quantization":
        try:
            return replace(self, activations=read())
        except UsageError as error:
            return replace(self, refusal=str(error))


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


def _block_of(options: Options, key: str) -> list[int]:
    """Its rows and channels, or nothing."""
    block = options.take_list(key)
    if block and (len(block) != 2 or not all(type(x) is int and 0 < x < 2**31 for x in block)):
        raise options.error(key, "two positive whole numbers")
    return block


def _fp8_activations(options: Options, block: list[int]) -> Activations:
    is_static = options.take_choice("activation_scheme", "dynamic", "static") == "static"
    ue8m0 = options.take_choice("scale_fmt", "float", "ue8m0") == "ue8m0"
    if block and block[1] != SCALE_BLOCK:
        raise options.unsupported("weight_block_size", f"a block must be {SCALE_BLOCK} wide")
    group_size = SCALE_BLOCK if block else 0
    return Activations(group_size, ue8m0=ue8m0 and not is_static, is_static=is_static)


def _fp8(options: Options) -> Quantization:
    options.take_choice("fmt", "e4m3")
    options.take_choice("expert_dtype", "fp8")
    block = _block_of(options, "weight_block_size")
    weights = Quantization("fp8", frozenset(), frozenset(block[1:]), frozenset(block[:1]))
    return weights.with_activations(lambda: _fp8_activations(options, block))


def _group_of(groups: Options, name: str) -> Options:
    if not isinstance(groups.take_any(name), list):  # Or else the targets of a preset.
        return groups.take_object(name)
    if name.upper() not in _PRESETS:
        raise groups.unsupported(name, f"the presets are {', '.join(_PRESETS)}")
    return Options(_PRESETS[name.upper()], groups.where)


def _activations_of(group: Options) -> Activations | None:
    if group.take_any("output_activations"):
        raise group.unsupported("output_activations", "only weights and inputs may be quantized")
    if not group.take_any("input_activations"):
        return None
    weights, inputs = group.take_object("weights"), group.take_object("input_activations")
    if weights.take_any("num_bits") != 8:
        raise group.unsupported("input_activations", "they are quantized only for 8-bit weights")
    inputs.take_choice("num_bits", 8)
    inputs.take_choice("type", weights.take_any("type", "int"))
    inputs.take_choice("symmetric", True)
    if not inputs.take_choice("dynamic", False, True):
        inputs.take_choice("strategy", "tensor")
        return Activations(is_static=True)
    strategy = inputs.take_choice("strategy", "token", "tensor", "group")
    if strategy == "group":
        inputs.take_choice("group_size", SCALE_BLOCK)
        return Activations(SCALE_BLOCK)
    return Activations(per_tensor=strategy == "tensor")


def _common_activations(groups: Sequence[Options]) -> Activations | None:
    """A module's tensors show its bits, but not which group it is in."""
    where = {
        inputs: group.where
        for group in groups
        if (inputs := _activations_of(group))
        or group.take_object("weights").take_any("num_bits") == 8
    }
    if len(where) > 1:
        first, second, *_ = where.values()
        raise UsageError(
            f"{first} and {second} have 8-bit weights, but differ in input_activations"
        )
    return next(iter(where), None)


def _tensors_implied(weights: Options) -> set[str]:
    weights.take_choice("num_bits", 4, 8)
    weights.take_choice("type", "int", "float")
    strategy = weights.take_choice(
        "strategy", "group", "channel", "tensor", "tensor_group", "block"
    )
    if strategy == "block" and not _block_of(weights, "block_structure"):
        raise weights.unsupported("strategy", "it needs a block_structure")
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
    named = options.take_object("config_groups")
    groups = [_group_of(named, name) for name in named.names()]
    schemes = [each.take_object("weights") for each in groups if each.take_any("weights")]
    required = set.intersection(*map(_tensors_implied, schemes)) if schemes else set()
    blocks = [block for each in schemes if (block := _block_of(each, "block_structure"))]
    return Quantization(
        "compressed-tensors",
        frozenset(required),
        _group_sizes(*schemes) | {width for _, width in blocks},
        frozenset(height for height, _ in blocks),
    ).with_activations(lambda: _common_activations(groups))


def read_quantization(config: Options, takes_mxfp4: bool = False) -> Quantization | None:
    """The method `mxfp4` is for experts that are stored as gpt-oss's are."""
    if not config.take_any("quantization_config"):
        return None
    options = config.take_object("quantization_config")
    options.take("quant_method", str)
    readers: dict[str, Callable[[Options], Quantization]]
    readers = {"gptq": _gptq, "awq": _awq, "compressed-tensors": _compressed, "fp8": _fp8}
    if takes_mxfp4:
        readers["mxfp4"] = lambda _: Quantization("mxfp4")
    return readers[options.take_choice("quant_method", *readers)](options)
