"""The C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer."""

import os

from support.builds import TESTED_IN_CPP, cmake, configure


def test_the_cpp_tests_are_clean(tmp_path):
    configure(
        tmp_path,
        CMAKE_CXX_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all",
        INFINI_OPS_BUILD_TESTS="ON",
        INFINI_OPS_OPS=TESTED_IN_CPP,
    )
    cmake("--build", tmp_path)
    result = cmake(
        "--build", tmp_path, "--target", "test", env=os.environ | {"CTEST_OUTPUT_ON_FAILURE": "1"}
    )
    assert "100% tests passed" in result.stdout
