"""Choosing the device that a command runs on."""

import importlib.util
import sys

from infini.ops import _core
from infiniops.errors import UsageError


def choose_device(requested: str | None) -> str:
    """Returns the device in torch's spelling: "cpu" or "cuda:0"."""
    present = [
        name.replace("nvidia", "cuda").replace("cpu:0", "cpu") for name, _ in _core.devices()
    ]
    if requested is None:
        gpus = [name for name in present if name != "cpu"]
        if gpus and importlib.util.find_spec("torch"):
            return gpus[0]
        if gpus:
            print("infiniops: using the CPU; install torch to use the GPU", file=sys.stderr)
        requested = "cpu"
    kind, _, index = requested.lower().replace("nvidia", "cuda").partition(":")
    device = kind if kind == "cpu" and index in ("", "0") else f"{kind}:{index or 0}"
    if device not in present:
        raise UsageError(
            f"the device {requested!r} is not available. This build is for "
            f"{' and '.join(_core.platforms())}, and finds: {', '.join(present) or 'no device'}"
        )
    return device
