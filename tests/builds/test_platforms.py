"""The other accelerators, against stand-ins for their SDKs and torches."""

import json
import os

import pytest

from support.builds import ROOT, cmake, configure, run
from support.sdks import COMPILERS, NVCC, TORCH, VARIABLES, create, make_sdk, make_torches

pytestmark = pytest.mark.skipif(not NVCC, reason="the stand-ins need nvcc")
OBJECTS = "CMakeFiles/infiniops.dir/src/native/cuda"
ADAPTERS = {"metax": "cuda", "iluvatar": "cuda"}


def choose(tmp_path, *definitions, **environment):
    """Runs only the part of the configuration that picks the platforms."""
    script = tmp_path / "choose.cmake"
    script.write_text(
        "cmake_minimum_required(VERSION 3.24)\n"
        f'include("{ROOT}/cmake/Options.cmake")\ninclude("{ROOT}/cmake/Platforms.cmake")\n'
    )
    plain = {name: value for name, value in os.environ.items() if name not in VARIABLES.values()}
    result = cmake(
        *(f"-D{each}" for each in (f"INFINI_OPS_MACHINE_ROOT={tmp_path}", *definitions)),
        *("-P", script),
        check=False,
        env=plain | {name: str(value) for name, value in environment.items()},
    )
    return result.stdout + result.stderr


@pytest.mark.parametrize(("platform", "variable"), VARIABLES.items())
def test_a_missing_sdk_is_named_with_its_variable(tmp_path, platform, variable):
    option = f"WITH_{platform.upper()}"
    log = choose(tmp_path, f"{option}=ON", **{variable: "/no/where"})
    assert f"{option} is on, but /no/where has no " in log
    assert f"Set {variable} to the " in log
    assert "Platforms:" not in log


def test_a_build_has_one_accelerator(tmp_path):
    log = choose(tmp_path, "WITH_MOORE=ON", "WITH_HYGON=ON")
    assert "WITH_MOORE and WITH_HYGON cannot both be on" in log


@pytest.mark.parametrize(
    ("platform", "sign", "default"),
    [
        ("metax", "dev/mxcd", "opt/maca"),
        ("metax", "sys/bus/pci/devices/0000:01:00.0/vendor", "opt/maca"),
        ("iluvatar", "dev/iluvatar0", "usr/local/corex"),
        ("moore", "dev/mtgpu.0", "usr/local/musa"),
        ("hygon", "dev/mkfd", "opt/dtk"),
        ("cambricon", "dev/cambricon_dev0", "usr/local/neuware"),
        ("ascend", "dev/davinci0", "usr/local/Ascend/ascend-toolkit/latest"),
    ],
)
def test_a_device_with_its_sdk_is_detected(tmp_path, platform, sign, default):
    create(tmp_path / sign, "0x9999\n")
    log = choose(tmp_path)
    assert "Platforms: cpu\n" in log
    assert f"WITH_{platform.upper()} stays off" in log
    make_sdk(platform, tmp_path / default)
    assert f"Platforms: cpu;{platform}\n" in choose(tmp_path)
    for refusal in ("AUTO_DETECT_DEVICES=OFF", f"WITH_{platform.upper()}=OFF"):
        assert "Platforms: cpu\n" in choose(tmp_path, refusal)
    (tmp_path / sign).unlink()
    assert "Platforms: cpu\n" in choose(tmp_path)


@pytest.mark.parametrize(
    ("platform", "variable"), [("moore", "MUSA_HOME"), ("cambricon", "NEUWARE_HOME")]
)
def test_some_are_detected_by_their_variables(tmp_path, platform, variable):
    sdk = make_sdk(platform, tmp_path / "sdk")
    assert f"Platforms: cpu;{platform}\n" in choose(tmp_path, **{variable: sdk})


@pytest.fixture(scope="module")
def exerciser(tmp_path_factory):
    path = tmp_path_factory.mktemp("exerciser") / "main.o"
    includes = f"-I{ROOT}/src", f"-I{TORCH}/include"
    run("c++", "-std=c++20", *includes, "-c", ROOT / "tests/builds/stream_adapter.cc", "-o", path)
    return path


def check_stream_adapter(platform, adapter, exerciser, program):
    libraries = f"-L{TORCH}/lib", f"-Wl,-rpath,{TORCH}/lib", "-lc10", "-lc10_cuda"
    run("c++", exerciser, adapter, "-o", program, *libraries, "-Wl,--allow-shlib-undefined")
    kind = "cuda" if platform in ("metax", "iluvatar", "hygon") else "extension"
    assert run(program, kind).stdout.splitlines() == [
        "given: device 1, stream 4096",
        f"null: device 1, stream {1 if platform == 'cambricon' else 0}",
        f"queued: {0 if platform == 'ascend' else 1}",
        "after a failure: device 0, stream 64",
    ]


@pytest.mark.parametrize("platform", VARIABLES)
def test_a_platform_compiles_and_its_adapter_keeps_streams(tmp_path, platform, exerciser):
    build, selection = tmp_path / "build", tmp_path / "ops.json"
    # MetaX's is linked, too, with the kernels that NVIDIA's build does not compile.
    is_linked = platform == "metax"
    slots = {"copy": [8]} | ({"linear": [0]} if platform in COMPILERS else {})
    slots |= {"flash_attn_varlen_func": [0]} if is_linked else {}
    selection.write_text(
        json.dumps({name: {"implementations": each} for name, each in slots.items()})
    )
    sdk = make_sdk(platform, tmp_path / "sdk", 64 if is_linked else None)
    environment = os.environ | {
        VARIABLES[platform]: str(sdk),
        "PYTHONPATH": str(make_torches(tmp_path / "site")),
    }
    options = {f"WITH_{platform.upper()}": "ON", "WITH_CPU": "OFF", "WITH_TORCH": "ON"}
    options["INFINI_OPS_GPU_FLAGS"] = "-Xcicc -O0 -Xptxas -O0"
    configure(build, env=environment, INFINI_OPS_OPS=selection, **options)
    table = (build / "generated" / "src" / "dispatch_table.cc").read_text()
    assert f"{{Device::Type::k{platform.title()}, 8, " in table

    adapter = (
        "CMakeFiles/infiniops_torch_bridge.dir/src/torch/bridge/platforms/"
        f"{ADAPTERS.get(platform, platform)}.cc.o"
    )
    targets = [adapter]
    if is_linked:
        targets.append("infiniops")
    elif platform in COMPILERS:
        targets += [f"{OBJECTS}/{name}.cc.o" for name in ("devices", "ops/matmul/vendor_blas")]
        targets.append("kernels/native.cuda.ops.elementwise.copy_tensor.cu.o")
    cmake("--build", build, "--target", *targets, env=environment)
    check_stream_adapter(platform, build / adapter, exerciser, tmp_path / "exercise")
