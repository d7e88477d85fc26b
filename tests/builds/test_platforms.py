"""The other accelerators, against stand-ins for their SDKs and torches."""

import json
import os
import shlex

import pytest

from support.builds import ROOT, cmake, configure, run
from support.sdks import COMPILERS, NVCC, TORCH, VARIABLES, create, make_sdk, make_torches

pytestmark = pytest.mark.skipif(not NVCC, reason="the stand-ins need nvcc")
OBJECTS = "CMakeFiles/infiniops.dir/src/native/cuda"
BRIDGE = "CMakeFiles/infiniops_torch_bridge.dir/src/torch/bridge"
ABI_FLAG = "-D_GLIBCXX_USE_CXX11_ABI=1"
TORCH_LIBRARIES = (
    *(f"-L{TORCH}/lib", f"-Wl,-rpath,{TORCH}/lib", "-lc10", "-lc10_cuda"),
    "-Wl,--allow-shlib-undefined",
)
SCRATCH = [
    "on one stream: reused",
    "on another, meanwhile: apart",
    "on another, later: reused",
    "in a capture: apart",
    "in the same capture: reused",
    "in another capture: apart",
    "within a call: apart",
    "after a capture: apart",
    "a full device got its idle buffers back",
]
ALLOCATOR = [
    "the workspace first",
    *("lent 100 bytes, capture 0", "freed", "then the allocator"),
    "then the library",
    *("lent 300 bytes, capture 3", "freed"),
    *("lent 400 bytes, capture 0", "freed"),
    "the handle's allocator must align memory to 256 bytes",
]
# Of float32, of float16, of float16 with a scale, and of bfloat16 with a bias.
PRODUCTS = {
    "moore": [
        "f32 to f32, float alpha 1",
        "f16 to f16, half alpha 1",
        "f32 to f32, float alpha 0.1",
        "f32 to f32, float alpha 1",
    ],
    "hygon": [
        "f32 to f32, float alpha 1",
        "f16 to f16, float alpha 1, tensor op",
        "f16 to f16, float alpha 0.1, tensor op",
        "bf16 to f32, float alpha 1, tensor op",
    ],
}
# The first two have float64 parameters, and compilers that refuse double precision.
KERNELS = {
    "iluvatar": ["indexing.embedding"],
    "moore": ["sampling.draw", "sampling.survey"],
    "hygon": ["elementwise.copy_tensor"],
}
OPERATORS = {"iluvatar": "embedding", "moore": "top_k_top_p_sampling_from_logits"}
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


def test_another_vendor_is_detected_before_nvidia(tmp_path):
    create(tmp_path / "dev/nvidia0")
    assert "Platforms: cpu;nvidia\n" in choose(tmp_path, f"CMAKE_CUDA_COMPILER={NVCC}")
    create(tmp_path / "dev/iluvatar0")
    make_sdk("iluvatar", tmp_path / "usr/local/corex")
    assert "Platforms: cpu;iluvatar\n" in choose(tmp_path, f"CMAKE_CUDA_COMPILER={NVCC}")


def test_hygon_s_architecture_may_come_from_the_environment(tmp_path):
    environment = {"DTK_ROOT": str(make_sdk("hygon", tmp_path / "sdk")), "HYGON_ARCH": "gfx936"}
    build = tmp_path / "build"
    configure(build, env=os.environ | environment, WITH_HYGON="ON", INFINI_OPS_OPS="copy")
    assert " -arch=gfx936 " in (build / "build.ninja").read_text()


def test_a_torch_that_is_too_old_is_refused(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(make_torches(tmp_path / "site", "2.0.1+cu117"))}
    options = {"WITH_TORCH": "ON", "INFINI_OPS_OPS": "copy"}
    result = configure(tmp_path / "build", check=False, env=environment, **options)
    assert result.returncode != 0
    assert "need torch 2.1 or later" in result.stderr


@pytest.fixture(scope="module")
def exerciser(tmp_path_factory):
    path = tmp_path_factory.mktemp("exerciser") / "main.o"
    includes = f"-I{ROOT}/src", f"-I{TORCH}/include"
    run("c++", "-std=c++20", *includes, "-c", ROOT / "tests/builds/stream_adapter.cc", "-o", path)
    return path


def check_stream_adapter(platform, adapter, exerciser, program):
    run("c++", exerciser, adapter, "-o", program, "-Wl,--gc-sections", *TORCH_LIBRARIES)
    kind = "cuda" if platform in ("metax", "iluvatar", "hygon") else "extension"
    assert run(program, kind).stdout.splitlines() == [
        "given: device 1, stream 4096",
        f"legacy: device 1, stream {1 if platform == 'cambricon' else 0}",
        f"null: device 1, stream {1 if platform == 'cambricon' else 0}",
        f"queued: {0 if platform == 'ascend' else 1}",
        "after a failure: device 0, stream 64",
    ]


def link_with(build, source, objects, *flags):
    """Builds a program of the tests' as the first of the build's `objects` is compiled."""
    objects = [*objects, "libinfiniops_rules.a"]
    objects += [f"CMakeFiles/infiniops.dir/src/core/{name}.cc.o" for name in ("device", "tensor")]
    cmake("--build", build, "--target", *objects)
    command = shlex.split(command_for(build, objects[0]))
    compiler = command[: command.index("-MD")]
    objects.sort(key=lambda name: name.endswith(".a"))
    source, program = ROOT / "tests/builds" / source, build / "program"
    run(*compiler, source, *objects, "-o", program, "-Wl,--gc-sections", *flags, cwd=build)
    return program


def command_for(build, target):
    return cmake("--build", build, "--", "-t", "commands", target).stdout.splitlines()[-1]


def check_runtime_calls(platform, build):
    names = "ops/matmul/vendor_blas", "devices", "kept_buffers", "scratch", "vendors/plain"
    program = link_with(build, "dry_runtime.cc", [f"{OBJECTS}/{name}.cc.o" for name in names])

    def lines(lanes, version, cap=""):
        environment = os.environ | {"INFINI_OPS_MAX_CUDA_ARCH": cap}
        return run(program, lanes, version, env=environment).stdout.splitlines()

    assert lines(128, 2) == ["architecture 20", *SCRATCH, *ALLOCATOR, *PRODUCTS[platform]]
    assert "the device has warps of 16" in lines(16, 2)[0]
    # Only Hopper itself may pass for 90.
    assert [lines(64, each, "90")[0] for each in (9, 10)] == ["architecture 90", "architecture 89"]


def check_ascend_storage(build):
    objects = [f"{BRIDGE}/{name}.cc.o" for name in ("tensors", "platforms/ascend")]
    program = link_with(build, "ascend_storage.cc", objects, *TORCH_LIBRARIES)
    assert run(program).stdout.splitlines() == ["torch_npu's, 24 bytes", "plain, 24 bytes"]


@pytest.mark.parametrize("platform", VARIABLES)
def test_a_platform_compiles_and_its_adapter_keeps_streams(tmp_path, platform, exerciser):
    build, selection = tmp_path / "build", tmp_path / "ops.json"
    # MetaX's is linked, too, with the kernels that NVIDIA's build does not compile.
    is_linked = platform == "metax"
    slots = {"copy": [8]} | ({"linear": [0]} if platform in COMPILERS else {})
    slots |= {OPERATORS[platform]: [0]} if platform in OPERATORS else {}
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
    options["CMAKE_CXX_FLAGS"] = f"-ffunction-sections {ABI_FLAG}"
    configure(build, env=environment, INFINI_OPS_OPS=selection, **options)
    table = (build / "generated" / "src" / "dispatch_table.cc").read_text()
    assert f"{{Device::Type::k{platform.title()}, 8, " in table

    adapter = f"{BRIDGE}/platforms/{ADAPTERS.get(platform, platform)}.cc.o"
    targets = [adapter]
    if is_linked:
        targets.append("infiniops")
    elif platform in COMPILERS:
        targets += [f"{OBJECTS}/{name}.cc.o" for name in ("devices", "ops/matmul/vendor_blas")]
        targets += [f"kernels/native.cuda.ops.{name}.cu.o" for name in KERNELS[platform]]
        assert ABI_FLAG in command_for(build, targets[-1])
    cmake("--build", build, "--target", *targets, env=environment)
    check_stream_adapter(platform, build / adapter, exerciser, tmp_path / "exercise")
    if platform in PRODUCTS:
        check_runtime_calls(platform, build)
    elif platform == "ascend":
        check_ascend_storage(build)
