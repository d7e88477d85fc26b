import torch

from infini import ops
from support.quantized import PACKED, Integers, gguf_blocks


def _packed(make, function, **arguments):
    tensors = function(**arguments)
    return {name: each.to(make.device) for name, each in zip(PACKED, tensors, strict=True)}


def _layer():
    generator = torch.Generator().manual_seed(0)
    return Integers.random(generator, 64, 512, 4, 4, torch.bfloat16, shuffled=True)


def _blocks():
    return dict(weight=gguf_blocks(0, "Q4_K", 24, 256)[0], type="Q4_K")


def samples(make):
    if not hasattr(ops, "pack_gptq"):  # In a trimmed build.
        return {}
    x, t = make.floats, make.tokens
    e4m3 = dict(dtype=torch.float8_e4m3fn)
    return {
        "quantize": dict(
            input=x(t, 256), group_size=128, out=x(t, 256, **e4m3), scales=x(t, 2).float()
        ),
        "rms_norm_quantize": dict(
            input=x(t, 256),
            weight=x(256),
            residual=x(t, 256),
            out=x(t, 256, **e4m3),
            scales=x(t, 1).float(),
        ),
        "silu_and_mul_quantize": dict(
            input=x(t, 256), out=x(t, 128, **e4m3), scales=x(t, 1).float()
        ),
        "quantized_linear": dict(
            input=x(t, 512),
            **_packed(make, ops.pack_gptq, **_layer().gptq(1)),
            norm_weight=x(512),
            residual=x(t, 32),
            gated=True,
            out=x(t, 32),
        ),
        "quantized_embedding": dict(
            input=make.ids(),
            **_packed(make, ops.pack_gguf, **_blocks()),
            out=x(t, 256, dtype=torch.float32),
        ),
    }


def variations(make, like):
    if not hasattr(ops, "pack_gptq"):
        return {}

    def packing(function, stored):
        on_device = {name: x.to(make.device) for name, x in stored.items() if torch.is_tensor(x)}
        return stored | on_device | _packed(make, function, **stored)

    def repacking(stored, **more):
        sizes = dict(size_k=512, size_n=64, num_bits=4, is_a_8bit=False)
        words = stored["qweight"].to(make.device)
        return dict(b_q_weight=words, **more, **sizes, out=make.integers(32, 128))

    layer = _layer()
    order = layer.group_of.argsort().to(make.device, torch.int32)
    codes, one = make.integers(4, 256, dtype=torch.int8), make.fractions(1).float()
    by_row = make.fractions(4, 1).float()
    return {
        "quantize/static": like(
            "quantize", scale=make.fractions(4, 2).float(), dtype=torch.int8, out=codes
        ),
        "silu_and_mul_quantize/whole": like("silu_and_mul_quantize", per_tensor=True, scales=one),
        "per_channel_quant_i8": dict(x=make.floats(4, 256), packed=codes, scale=by_row),
        "per_tensor_quant_i8": dict(
            x=make.floats(4, 256), packed=codes, scale=one, zero=None, is_static=False
        ),
        "per_tensor_dequant_i8": dict(x=make.floats(4, 256), packed=codes, scale=one, zero=None),
        "gptq_marlin_repack": repacking(layer.gptq(1), perm=order),
        "awq_marlin_repack": repacking(layer.awq()),
        "pack_gptq": packing(ops.pack_gptq, layer.gptq(1)),
        "pack_awq": packing(ops.pack_awq, layer.awq()),
        "pack_compressed": packing(ops.pack_compressed, layer.compressed()),
        "pack_gguf": packing(ops.pack_gguf, _blocks()),
        "quantized_linear/int8": like("quantized_linear", int8_input=True),
        "quantize_weight": packing(ops.quantize_weight, dict(weight=layer.weight().float())),
    }
