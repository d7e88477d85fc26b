"""Tiny gpt-oss models, plain and as they were released."""

import torch
import transformers
from safetensors.torch import load_file, save_file

from support.models import GPT_OSS, TINY, random_model


def gpt_oss(**options):
    model = random_model("gpt_oss", **TINY | GPT_OSS | options)
    # transformers 5.17 saves these two options, but does not read them.
    for layer in model.model.layers:
        experts = layer.mlp.experts
        experts.alpha = options.get("swiglu_alpha", experts.alpha)
        experts.limit = options.get("swiglu_limit", experts.limit)
    return model


def save_mxfp4(folder, changes=None):
    """Gives the model as transformers dequantizes it. `changes` then spoil the named tensors."""
    model = gpt_oss()
    model.save_pretrained(folder)
    path = folder / "model.safetensors"
    tensors = load_file(path)
    for name in [each for each in tensors if each.endswith("_proj")]:
        experts, inputs, outputs = tensors.pop(name).shape
        shape = experts, outputs, inputs // 32
        tensors[f"{name}_blocks"] = torch.randint(256, [*shape, 16], dtype=torch.uint8)
        tensors[f"{name}_scales"] = torch.randint(120, 124, shape, dtype=torch.uint8)
    save_file(tensors, path, {"format": "pt"})
    model.config.quantization_config = dict(quant_method="mxfp4")
    model.config.save_pretrained(folder)
    reference = type(model).from_pretrained(
        folder, quantization_config=transformers.Mxfp4Config(dequantize=True), dtype=torch.float32
    )
    if changes:
        save_file(tensors | {name: each(tensors[name]) for name, each in changes.items()}, path)
    return reference.float().requires_grad_(False)
