"""The platforms, and the groups of them that a manifest may name."""

from collections.abc import Iterable

# Those that run the portable GPU kernels, and no others of ours.
PORTABLE = ("metax", "iluvatar", "moore", "hygon")
CUDA = ("nvidia", *PORTABLE)
PLATFORMS = ("cpu", *CUDA, "cambricon", "ascend")

# The packages that add a device to torch. The other vendors have torches of their own.
TORCH_EXTENSIONS = {"moore": "torch_musa", "cambricon": "torch_mlu", "ascend": "torch_npu"}

_GROUPS = {"cuda": CUDA, "portable": PORTABLE}


def expand(names: Iterable[str]) -> list[str]:
    return [platform for name in names for platform in _GROUPS.get(name, [name])]
