"""The devices and slots that a test runs on."""

import importlib
from dataclasses import dataclass

import hypothesis
import pytest
import torch

from infini import ops
from infini.ops import _core

FIRST_PROVIDER_SLOT = 16
FLOATS = [torch.float32, torch.float16, torch.bfloat16]
INTEGERS = [torch.int8, torch.int16, torch.int32, torch.int64, torch.uint8]
WIDE_UNSIGNED = [torch.uint16, torch.uint32, torch.uint64]

# The build's accelerator, and what torch calls it.
PLATFORM = next((each for each in _core.platforms() if each != "cpu"), "nvidia")
GPU = {"moore": "musa", "cambricon": "mlu", "ascend": "npu"}.get(PLATFORM, "cuda")
if GPU != "cuda":
    importlib.import_module(f"torch_{GPU}")
HAS_GPU = PLATFORM in _core.platforms() and getattr(torch, GPU).is_available()

# Empty where the GPU has no double precision.
DOUBLES = [] if PLATFORM in ("iluvatar", "moore") else [torch.float64]

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU, and a build for it")
needs_aten = pytest.mark.skipif(not hasattr(ops, "abs"), reason="needs a build with WITH_TORCH")
# In torch's slots these are ATen's own functions, so tests/aten holds them to torch's results.
ATEN_FUNCTIONS = (
    "cat",
    "convolution",
    "fill",
    "gelu",
    "relu",
    "sigmoid",
    "silu",
    "add",
    "argmax",
    "index_select",
    "linear",
    "matmul",
    "mul",
    "softmax",
)
DEVICES = ["cpu", pytest.param(GPU, marks=needs_gpu)]


@dataclass(frozen=True)
class Target:
    """Calling it calls one implementation of an operator."""

    name: str
    device: str
    slot: int

    def __call__(self, *args, **keywords):
        try:
            return getattr(ops, self.name)(*args, **keywords, implementation_index=self.slot)
        except NotImplementedError as limit:
            if self.slot < FIRST_PROVIDER_SLOT:
                raise
            # A provider is held to what it says it takes. Hypothesis fails if that is nothing.
            if hypothesis.currently_in_test_context():
                hypothesis.reject()
            pytest.skip(str(limit))


def each_target(*names, devices=("cpu", GPU), slots=range(32)):
    """Runs a test with `op` set to each implementation of the operators."""
    return pytest.mark.parametrize(
        "op",
        [
            pytest.param(
                Target(name, device, slot),
                id=f"{name}-{device}-{slot}" if len(names) > 1 else f"{device}-{slot}",
                marks=[needs_gpu] if device == GPU else [],
            )
            for name in names
            for device in devices
            for slot in _core.active_slots(name, device) or [0] * (not HAS_GPU)
            if slot in slots and not (name in ATEN_FUNCTIONS and slot in (1, 8))
        ],
    )
