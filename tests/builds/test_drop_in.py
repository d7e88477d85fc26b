"""The way that engines build the original: one target, installed, and linked by its name."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from support.builds import ROOT, cmake, configure, run
from support.packages import PROVIDERS, environment_with, install_stand_ins

CLIENT = ROOT / "tests" / "builds" / "client"
INFINI_RT = ROOT / "tests" / "cpp" / "stand_ins"
# `make test` puts it there.
OLDEST_CMAKE = Path(sys.prefix) / "oldest-cmake" / "cmake" / "data" / "bin" / "cmake"
SELECTION = {
    "add": {"implementations": [0, 8]},
    "expand_copy": {"implementations": "all"},
    "paged_attention_v1": {"implementations": "all"},
    "mul": {"public_api_only": True},
    "negate": [{"path": str(CLIENT / "negate.h"), "backend": "custom"}],
    "silu_and_mul": {"implementations": "all"},
    "softmax": {"implementations": [16]},
}


@pytest.mark.skipif(not OLDEST_CMAKE.exists(), reason="needs requirements/oldest-cmake.txt")
def test_an_engine_builds_and_runs(tmp_path):
    site, build, prefix = tmp_path / "site", tmp_path / "build", tmp_path / "prefix"
    install_stand_ins(site, only="softmax_kernels")
    shutil.copytree(INFINI_RT, prefix / "include")
    (tmp_path / "ops.json").write_text(json.dumps(SELECTION))
    options = {
        "AUTO_DETECT_DEVICES": "OFF",
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_INSTALL_PREFIX": prefix,
        "GENERATE_OPERATOR_CALL_INSTANTIATIONS": "ON",
        "INFINI_OPS_ISAS": "baseline",
        "INFINI_OPS_OPS": tmp_path / "ops.json",
        "INFINI_OPS_PROVIDER_DIRS": PROVIDERS,
        "INFINI_OPS_TORCH_OPS": "add,expand_copy",
        "INFINI_RT_ROOT": prefix,
        "Python_EXECUTABLE": sys.executable,
        "TORCH_CXX11_ABI": 1,
        "WITH_LINKED": "ON",
        "WITH_TORCH": "ON",
    }
    definitions = [f"-D{name}={value}" for name, value in options.items()]
    environment = environment_with(site)
    log = run(OLDEST_CMAKE, "-S", ROOT, "-B", build, *definitions, env=environment)
    assert f"-- Wrapper op allowlist: {','.join(SELECTION)}\n" in log.stdout
    assert "Skipped silu_and_mul, slot 16" in log.stdout
    assert log.stderr.count("CMake Warning") == 1
    assert 'Left out "paged_attention_v1"' in log.stderr
    run(OLDEST_CMAKE, "--build", build, "--target", "infiniops", "-j2", env=environment)
    run(OLDEST_CMAKE, "--install", build)

    engine = tmp_path / "engine"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", "-linfiniops"]
    run("c++", "-std=c++17", CLIENT / "engine.cc", "-o", engine, *flags)
    expected = ["6 6", "9 9", "3 3", "0.5 0.5", "-2 -2", "-3 -3"]
    expected.append("mul: this build has no implementation on cpu")
    assert run(engine, env={"LD_LIBRARY_PATH": build / "src"}).stdout.splitlines() == expected
    shutil.rmtree(build)
    assert run(engine, env={"LD_LIBRARY_PATH": prefix / "lib"}).stdout.splitlines() == expected


def test_a_parent_project_gets_the_abi_and_the_headers(tmp_path):
    shutil.copytree(INFINI_RT, tmp_path / "rt" / "include")
    (tmp_path / "util").mkdir()
    (tmp_path / "util" / "config.h").write_text("struct Mine {};\n")
    (tmp_path / "main.cc").write_text(
        '#include "base/add.h"\n#include "config.h"\nMine mine;\n'
        "static_assert(_GLIBCXX_USE_CXX11_ABI == 0 && sizeof(infini::rt::DataType) == 1);\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(Engine CXX)
        add_subdirectory("{ROOT}" ops)
        add_executable(engine main.cc)
        add_library(util INTERFACE)
        target_include_directories(util INTERFACE util)
        target_link_libraries(engine PRIVATE infiniops util)
    """)
    options = {"INFINI_RT_ROOT": tmp_path / "rt", "TORCH_CXX11_ABI": 0}
    log = configure(tmp_path / "build", source=tmp_path, INFINI_OPS_SMOKE_BUILD="ON", **options)
    assert "Operator selection: INFINI_OPS_SMOKE_BUILD" in log.stdout
    cmake("--build", tmp_path / "build", "--target", "CMakeFiles/engine.dir/main.cc.o")
    commands = json.loads((tmp_path / "build" / "compile_commands.json").read_text())
    assert all("-D_GLIBCXX_USE_CXX11_ABI=0" in each["command"] for each in commands)
