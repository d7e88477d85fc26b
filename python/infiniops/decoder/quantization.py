"""A checkpoint's `quantization_config`.

Little of it is needed: each module's own tensors show whether it is quantized, and its bits and
groups. So the keys that list modules, or vary the scheme among them, are not read.
"""

from typing import Literal, get_args

from infiniops.decoder.options import Options

Method = Literal["gptq", "gptq_v2", "awq", "compressed-tensors"]
# What plain weights can be rounded to as they load.
Target = Literal["int4", "int8"]
TARGETS: tuple[Target, ...] = get_args(Target)

_COMPRESSED_FORMATS = (
    *("pack-quantized", "int-quantized", "float-quantized", "naive-quantized"),
    *("nvfp4-pack-quantized", "mxfp4-pack-quantized", "mixed-precision"),
)


def _gptq(options: Options) -> Method:
    options.take_choice("bits", 4, 8)
    options.take_choice("is_marlin_format", False)
    options.take_choice("pack_dtype", "int32")
    key = "format" if options.take_any("checkpoint_format") is None else "checkpoint_format"
    method: Method = options.take_choice(key, "gptq", "gptq_v2")
    return method


def _awq(options: Options) -> Method:
    options.take_choice("bits", 4)
    options.take_choice("zero_point", True)
    for key in ("version", "format"):
        options.take_choice(key, "gemm", "GEMM")
    if "llm-awq" in str(options.take_any("backend")):
        raise options.unsupported("backend", "its weights have another layout")
    return "awq"


def _compressed(options: Options) -> Method:
    options.take_choice("format", *_COMPRESSED_FORMATS)
    options.take_choice("transform_config", None, {})
    options.take_object("sparsity_config").take_choice("format", "dense")
    groups = options.take_object("config_groups")
    for group in map(groups.take_object, groups.names()):
        for key in ("input_activations", "output_activations"):
            if group.take_any(key):
                raise group.unsupported(key, "only weights may be quantized")
        weights = group.take_object("weights")
        weights.take_choice("num_bits", 4, 8)
        weights.take_choice("type", "int", "float")
        weights.take_choice("strategy", "group", "channel", "tensor", "tensor_group")
    return "compressed-tensors"


def read_method(config: Options) -> Method | None:
    if not config.take_any("quantization_config"):
        return None
    options = config.take_object("quantization_config")
    options.take("quant_method", str)
    readers = {"gptq": _gptq, "awq": _awq, "compressed-tensors": _compressed}
    return readers[options.take_choice("quant_method", *readers)](options)
