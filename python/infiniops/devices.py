"""Choosing the device that a command runs on."""

import importlib.util
import sys

from infini.ops import _core
from infiniops.errors import UsageError

_TORCH_NAMES = {"cpu": "cpu", "moore": "musa", "cambricon": "mlu", "ascend": "npu"}


def _in_torch_spelling(device: str) -> str:
    kind, _, index = device.lower().partition(":")
    if kind in _core.platforms():
        kind = _TORCH_NAMES.get(kind, "cuda")
    return kind if kind == "cpu" and index in ("", "0") else f"{kind}:{index or 0}"


def present_devices() -> dict[str, str]:
    """Their descriptions, by their names in torch."""
    return {_in_torch_spelling(name): description for name, description in _core.devices()}


def is_hopper(device: str) -> bool:
    return "sm_90" in present_devices()[device].split(", ")


def choose_device(requested: str | None) -> str:
    """Returns the device in torch's spelling, such as "cpu" or "cuda:0"."""
    present = present_devices()
    if requested is None:
        gpus = [name for name in present if name != "cpu"]
        if gpus and importlib.util.find_spec("torch"):
            return gpus[0]
        if gpus:
            print("infiniops: using the CPU; install torch to use the GPU", file=sys.stderr)
        requested = "cpu"
    device = _in_torch_spelling(requested)
    if device not in present:
        raise UsageError(
            f"the device {requested!r} is not available. This build is for "
            f"{' and '.join(_core.platforms())}, and finds: {', '.join(present) or 'no device'}"
        )
    return device
