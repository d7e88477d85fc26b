"""Configuring and building the project afresh."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TESTED_IN_CPP = (
    "add,cast,cat,embedding,flash_attn_varlen_func,flash_attn_with_kvcache,gemm,linear,mul,rms_norm,"
    "scaled_dot_product_attention,silu_and_mul,softmax"
)
_TOOLS = Path(sys.executable).parent


def run(*command, check=True, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def cmake(*arguments, check=True, **options):
    return run(_TOOLS / "cmake", *arguments, check=check, **options)


def configure(folder, *, source=ROOT, check=True, env=None, **options):
    """For the CPU's baseline and unoptimized, which is quick."""
    defaults = {
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_MAKE_PROGRAM": _TOOLS / "ninja",
        "INFINI_OPS_ISAS": "baseline",
        "Python_EXECUTABLE": sys.executable,
        "WITH_NVIDIA": "OFF",
    }
    definitions = [f"-D{name}={value}" for name, value in (defaults | options).items()]
    return cmake("-S", source, "-B", folder, "-G", "Ninja", *definitions, check=check, env=env)
