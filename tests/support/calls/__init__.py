"""Small, valid calls of the hand-written operators, as keyword arguments.

Each family has `samples`, which take any number of tokens, and `variations`: its remaining
operators, and other forms as `name/variation`.
"""

import importlib

import torch

from support.builds import ROOT

_SCHEMAS = sorted(ROOT.glob("schema/*/*.yaml"))
_FAMILIES = [
    importlib.import_module(f"support.calls.{name}")
    for name in dict.fromkeys(path.parent.name for path in _SCHEMAS)
]


class Maker:
    def __init__(self, device, tokens):
        self.device, self.tokens = device, tokens
        self._generator = torch.Generator().manual_seed(tokens)

    def floats(self, *shape, dtype=torch.bfloat16):
        return torch.randn(shape, generator=self._generator).to(self.device, dtype)

    def fractions(self, *shape, dtype=torch.bfloat16):
        return torch.rand(shape, generator=self._generator).to(self.device, dtype)

    def integers(self, *shape, dtype=torch.int32):
        return (self.floats(*shape).abs() * 2).to(dtype)

    def ids(self, dtype=torch.int64):
        """An index below 8 for each token."""
        return torch.arange(self.tokens, device=self.device, dtype=dtype) % 8

    def unary(self, **more):
        return dict(input=self.floats(self.tokens, 64), **more, out=self.floats(self.tokens, 64))


def sample_calls(device, tokens=4):
    make = Maker(device, tokens)
    return {name: call for each in _FAMILIES for name, call in each.samples(make).items()}


def every_call(device):
    make, samples = Maker(device, 4), sample_calls(device)

    def like(name, *dropped, **changes):
        return {key: value for key, value in samples[name].items() if key not in dropped} | changes

    return samples | {
        name: call for each in _FAMILIES for name, call in each.variations(make, like).items()
    }


HAND_WRITTEN = sorted(path.stem for path in _SCHEMAS)
NAMES = list(sample_calls("cpu"))
# Those that slot 8 must serve on any device.
SERVING = [
    *("add", "mul", "cast", "copy", "silu_and_mul", "embedding", "index_select"),
    *("rms_norm", "fused_add_rms_norm", "softmax", "gemm", "matmul", "linear", "fused_linear"),
    *("rotary_and_cache", "rotary_embedding", "reshape_and_cache_flash"),
    *("flash_attn_varlen_func", "flash_attn_with_kvcache"),
    *("argmax", "top_k_top_p_sampling_from_logits"),
]


def tensors_of(call):
    return {name: value for name, value in call.items() if isinstance(value, torch.Tensor)}


def cloned(call):
    return call | {name: tensor.clone() for name, tensor in tensors_of(call).items()}


def same_tensors(first, second):
    return all(torch.equal(tensor, second[name]) for name, tensor in tensors_of(first).items())
