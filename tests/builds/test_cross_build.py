"""The NEON kernels, cross-compiled and emulated."""

import shutil

import pytest

from support.builds import TESTED_IN_CPP, cmake, configure

COMPILER = "aarch64-linux-gnu-g++"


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
        CMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;/usr/aarch64-linux-gnu",
        INFINI_OPS_BUILD_TESTS="ON",
        INFINI_OPS_OPS=TESTED_IN_CPP,
    )
    cmake("--build", tmp_path)
    result = cmake("--build", tmp_path, "--target", "test")
    assert "100% tests passed" in result.stdout
    assert "simd_baseline" in result.stdout
