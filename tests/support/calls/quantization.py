import torch

from infini import ops
from support.quantized import PACKED, Integers


def _packed(make, function, **arguments):
    tensors = function(**arguments)
    return {name: each.to(make.device) for name, each in zip(PACKED, tensors, strict=True)}


def _layer():
    generator = torch.Generator().manual_seed(0)
    return Integers.random(generator, 64, 512, 4, 4, torch.bfloat16, shuffled=True)


def samples(make):
    if not hasattr(ops, "pack_gptq"):  # In a trimmed build.
        return {}
    x, t = make.floats, make.tokens
    return {
        "quantized_linear": dict(
            input=x(t, 512),
            **_packed(make, ops.pack_gptq, **_layer().gptq(1)),
            norm_weight=x(512),
            residual=x(t, 32),
            gated=True,
            out=x(t, 32),
        ),
    }


def variations(make, like):
    if not hasattr(ops, "pack_gptq"):
        return {}

    def packing(function, stored):
        on_device = {name: each.to(make.device) for name, each in stored.items()}
        return on_device | _packed(make, function, **stored)

    layer = _layer()
    return {
        "pack_gptq": packing(ops.pack_gptq, layer.gptq(1)),
        "pack_awq": packing(ops.pack_awq, layer.awq()),
        "pack_compressed": packing(ops.pack_compressed, layer.compressed()),
        "quantize_weight": packing(ops.quantize_weight, dict(weight=layer.weight().float())),
    }
