"""Writing and editing quantized checkpoints."""

import torch
from safetensors.torch import load_file, save_file

from support.models import random_model


def linear_modules(model):
    return {name: x for name, x in model.named_modules() if isinstance(x, torch.nn.Linear)}


def _ranges(weight, shape):
    rows, groups = shape if len(shape) == 2 else (1, 1)
    blocks = weight.reshape(rows, -1, groups, weight.shape[1] // groups)
    return blocks.amin([1, 3]).view(shape), blocks.amax([1, 3]).view(shape)


def written_by_compressed_tensors(folder, weights, sizes):
    """Gives the model that the package's own decompression makes."""
    from compressed_tensors import quantization
    from compressed_tensors.compressors import ModelCompressor
    from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam

    model, reference = (random_model("llama", **sizes) for _ in range(2))
    if isinstance(weights, str):
        scheme = quantization.preset_name_to_scheme(weights, ["Linear"])
    else:
        scheme = quantization.QuantizationScheme(targets=["Linear"], weights=weights)
    config = quantization.QuantizationConfig(config_groups={"all": scheme}, ignore=["lm_head"])
    quantization.apply_quantization_config(model, config)
    layers = {name: x for name, x in linear_modules(model).items() if name != "lm_head"}
    for module in layers.values():
        least, most = _ranges(module.weight, module.weight_scale.shape)
        if (divisor := getattr(module, "weight_global_scale", None)) is not None:
            divisor.copy_(generate_gparam(least.min(), most.max()))
        scale, zero_point = calculate_qparams(least, most, scheme.weights, divisor)
        module.weight_scale.copy_(scale)
        if hasattr(module, "weight_zero_point"):
            module.weight_zero_point.copy_(zero_point)
        if hasattr(module, "input_scale"):
            module.input_scale.fill_(0.01)
    compressor = ModelCompressor.from_pretrained_model(model)
    compressor.compress_model(model)
    model.save_pretrained(folder)
    compressor.update_config(folder)
    compressor.decompress_model(model)
    for name, module in layers.items():
        reference.get_submodule(name).weight.copy_(module.weight)
        if hasattr(module, "input_scale"):
            reference.get_submodule(name).input_scale = module.input_scale.data
    return reference


def edit(folder, change):
    path = folder / "model.safetensors"
    tensors = load_file(path)
    save_file(
        {
            k: x.contiguous().clone()
            for k, x in (tensors | change(tensors)).items()
            if x is not None
        },
        path,
    )
