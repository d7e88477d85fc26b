"""The NEON kernels, cross-compiled and emulated."""

import shutil

import pytest

from support.builds import TESTED_IN_CPP, cmake, configure, run

COMPILER = "aarch64-linux-gnu-g++"
EMULATOR = "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"


@pytest.mark.skipif(
    not (shutil.which(COMPILER) and shutil.which("qemu-aarch64")),
    reason=f"needs {COMPILER} and qemu-user",
)
def test_the_cpp_tests_pass_on_aarch64(tmp_path):
    configure(
        tmp_path,
        CMAKE_SYSTEM_NAME="Linux",
        CMAKE_SYSTEM_PROCESSOR="aarch64",
        CMAKE_CXX_COMPILER=COMPILER,
        CMAKE_CROSSCOMPILING_EMULATOR=";".join(EMULATOR),
        INFINI_OPS_BUILD_TESTS="ON",
        INFINI_OPS_OPS=f"{TESTED_IN_CPP},pack_gguf,quantized_embedding,quantized_linear",
    )
    cmake("--build", tmp_path)
    result = cmake("--build", tmp_path, "--target", "test")
    assert "100% tests passed" in result.stdout
    assert "simd_baseline" in result.stdout
    # The emulator's own CPU has dot products of bytes, and this one has none.
    run(*EMULATOR, "-cpu", "cortex-a53", tmp_path / "tests/cpp/quantized_test")
