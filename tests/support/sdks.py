"""Stand-ins for the vendors' SDKs and torches, laid out as the real ones are.

`python -m support.sdks PLATFORM FOLDER WARP_SIZE` makes an SDK whose kernels run on CUDA.
"""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

from support.builds import ROOT, run

STAND_INS = ROOT / "tests" / "builds" / "stand_ins"
NVCC = shutil.which("nvcc", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
TORCH = Path(importlib.util.find_spec("torch").origin).parent

VARIABLES = {
    "metax": "MACA_PATH",
    "iluvatar": "COREX_HOME",
    "moore": "MUSA_ROOT",
    "hygon": "DTK_ROOT",
    "cambricon": "NEUWARE_HOME",
    "ascend": "ASCEND_HOME_PATH",
}
# Where each is, and the flags without which it refuses to work.
COMPILERS = {
    "metax": ("mxgpu_llvm/bin/mxcc", "-x maca"),
    "iluvatar": ("bin/clang++", "-x ivcore --cuda-gpu-arch=ivcore20"),
    "moore": ("bin/mcc", "-x musa --offload-arch=mp_22 --offload-arch=mp_31"),
    "hygon": ("cuda/cuda-12/bin/nvcc", "-arch=gfx928"),
}
_RENAMED = {
    "metax": ("mcr/mc_runtime.h", "mcruntime", "mcblas"),
    "moore": ("musa_runtime.h", "musart", "mublas"),
}
_TORCH_FILES = (
    *(f"torch/lib/lib{name}.so" for name in ("c10", "c10_cuda", "c10_hip")),
    *(f"torch/lib/lib{name}.so" for name in ("torch", "torch_cpu", "torch_cuda", "torch_hip")),
    "torch_musa/lib/libmusa_python.so",
    *(f"torch_{name}/__init__.py" for name in ("musa", "mlu", "npu")),
)
_TORCH_MODULE = """
from .version import __version__
class _C:
    _GLIBCXX_USE_CXX11_ABI = True
"""


def create(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def make_sdk(platform, folder, warp_size=None):
    """Its libraries link only if a `warp_size` is given for them to report."""
    if (STAND_INS / platform).exists():
        shutil.copytree(STAND_INS / platform, folder)
    link(folder / "include" / "stand_in", STAND_INS / "common")
    if platform not in COMPILERS:
        return folder
    cuda = Path(NVCC).resolve().parents[1]
    compiler, flags = COMPILERS[platform]
    link(folder / compiler, STAND_INS / "common" / "compiler")
    create(folder / f"{compiler}.flags", f"{flags}\n")
    create(folder / f"{compiler}.nvcc", NVCC)
    if platform not in _RENAMED:
        toolkit = (folder / compiler).parents[1]
        link(toolkit / "lib64", cuda / "lib64")
        for header in (cuda / "include").iterdir():
            link(toolkit / "include" / header.name, header)
        return folder
    header, runtime, blas = _RENAMED[platform]
    link(folder / "tools" / "cu-bridge" / "include", cuda / "include")
    # These are linker scripts.
    create(
        folder / "lib" / f"lib{runtime}.so",
        f'INPUT("{folder}/{runtime}.o" "{cuda}/lib64/libcudart.so")',
    )
    create(folder / "lib" / f"lib{blas}.so", f'INPUT("{cuda}/lib64/libcublas.so")')
    create(folder / "lib" / "libruntime_cu.so")
    if warp_size:
        run(
            *(folder / compiler, *flags.split(), f"-I{folder}/include", "-include", header),
            *(f"-DSTAND_IN_WARP_SIZE={warp_size}", "-c", STAND_INS / "common" / "runtime.cu"),
            *("-o", folder / f"{runtime}.o"),
        )
    return folder


def make_torches(site, version="2.4.0+vendor"):
    """Enough of every vendor's to configure and compile against."""
    shutil.copytree(STAND_INS / "packages", site)
    create(site / "torch" / "__init__.py", _TORCH_MODULE)
    create(site / "torch" / "version.py", f"__version__ = {version!r}\n")
    link(site / "torch" / "include", TORCH / "include")
    for name in _TORCH_FILES:
        create(site / name)
    return site


if __name__ == "__main__":
    make_sdk(sys.argv[1], Path(sys.argv[2]).resolve(), int(sys.argv[3]))
