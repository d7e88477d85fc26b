"""Both transports from end to end, on the CPU. One test, so that one process builds."""

import json
import os
import shutil
import sys

from support.builds import ROOT, cmake, configure, run
from support.packages import (
    PROVIDERS,
    environment_with,
    gpu_adapters_on_the_cpu,
    install,
    install_stand_ins,
)
from support.processes import run_python

LINKED = [
    "flash_attn_varlen_func",
    "flash_attn_with_kvcache",
    "rms_norm",
    "silu_and_mul",
    "softmax",
    "topk_softmax",
]
CALLS = """
    import numpy as np
    from infini import ops
    x = np.zeros(8, np.float32)
    for call in (
        lambda: ops.copy(x, False),
        lambda: ops.softmax(x, 0, stream=1234),
        lambda: ops.softmax(x.reshape([1] * 8 + [8]), -1),
        lambda: ops.rms_norm(x + 3, x + 2, 0.0),
    ):
        try:
            print(call().flat[0])
        except (RuntimeError, ValueError) as error:
            print(type(error).__name__, error)
"""


def check_linkage(site):
    folder = site / "infini" / "ops" / "lib"
    wanted = {
        "softmax_kernels": ["kernels.so", "libtvm_ffi.so"],
        "vllm_cpu": ["_C_AVX2.abi3.so"],
        "flash_attn_metax": ["flash_attn_2_cuda.so", "libtorch_python.so"],
    }
    assert {path.name for path in folder.glob("*.so")} == {
        "libinfiniops.so",
        *(f"libinfiniops_{name}.so" for name in wanted),
    }
    for name, needed in wanted.items():
        dynamic = run("readelf", "-d", folder / f"libinfiniops_{name}.so").stdout
        assert all(f"Shared library: [{each}]" in dynamic for each in needed)
        assert f"{site}" in dynamic.partition("(RUNPATH)")[2].splitlines()[0]
        assert ("torch" in dynamic) == (name != "softmax_kernels")
        loading = run("ldd", "-r", folder / f"libinfiniops_{name}.so").stdout
        faults = [
            line for line in loading.splitlines() if "undefined" in line or "not found" in line
        ]
        # Where Python has no shared library, its symbols come from the process.
        assert not [line for line in faults if "libpython" in dynamic or "Py" not in line]


def check_conformance(site):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-x",
        "-k",
        "cpu-16",
        "--hypothesis-profile=seeded",
    ]
    files = [
        f"tests/operators/test_{name}.py"
        for name in ("attention", "attention_corners", "elementwise", "moe", "norms")
    ]
    report = run(*command, *files, cwd=ROOT, env=environment_with(site)).stdout
    assert int(report.splitlines()[-1].split()[0]) > 25, report


LIMITS = """
    import torch
    from infini import ops
    print(ops.softmax(torch.zeros(4), 0, stream=1234, implementation_index=17)[0].item())
    new, cache = torch.ones(1, 1, 1, 16).half(), torch.zeros(1, 8, 1, 16).half()
    for queries, positions in (1, 7), (9, 16):
        q, table = new.repeat(1, queries, 1, 1), torch.ones(positions, 8).half()
        try:
            ops.flash_attn_with_kvcache(q, cache, cache.clone(), new, new, table, table, 0)
        except NotImplementedError as error:
            print(error)
"""


def check_a_class_s_slot_and_limits(site):
    share, table, queries = run_python(LIMITS, PYTHONPATH=str(site)).stdout.splitlines()
    assert share == "0.25"
    assert "a row for each of the cache's 8 positions" in table
    assert "at most as many queries as the cache's 8 positions" in queries


def check_changed_providers(site):
    def outcomes():
        return run_python(CALLS, PYTHONPATH=str(site)).stdout.splitlines()

    assert outcomes() == ["0.0", "0.125", "ValueError softmax: too many dimensions", "2.0"]
    install(site, "vllm-cpu", "0.25.0")
    (site / "softmax_kernels" / "kernels.so").write_bytes(b"another build")
    native, replaced, _, upgraded = outcomes()
    assert native == "0.0"
    assert "softmax-kernels 1.0" in replaced
    assert "kernels.so has been replaced" in replaced
    assert "built against vllm-cpu 0.24.0" in upgraded
    assert "has vllm-cpu 0.25.0" in upgraded
    shutil.rmtree(site / "vllm")
    assert "vllm-cpu 0.24.0, but no version of it" in outcomes()[3]


def test_providers_are_linked_and_conform(tmp_path):
    site, build = tmp_path / "my site", tmp_path / "build"
    install_stand_ins(site)
    selection = tmp_path / "ops.json"
    wishes = {name: {"implementations": [16]} for name in LINKED}
    wishes |= {name: {"implementations": [0]} for name in ("copy", "reshape_and_cache_flash")}
    wishes["softmax"] = {"implementations": [16, 17]}
    selection.write_text(json.dumps(wishes))
    environment = environment_with(site)
    log = configure(
        build,
        env=environment,
        WITH_LINKED="ON",
        GENERATE_PYTHON_BINDINGS="ON",
        INFINI_OPS_OPS=selection,
        INFINI_OPS_PROVIDER_DIRS=f"{PROVIDERS};{gpu_adapters_on_the_cpu(tmp_path / 'gpu')}",
    ).stdout
    assert "Resolved 7 linked operator source(s)." in log
    os.utime(site / "softmax_kernels" / "kernels.so")
    assert "Resolved 7" in cmake("--build", build, env=environment).stdout
    cmake("--install", build, "--prefix", site)
    shutil.rmtree(build)

    info = run(sys.executable, "-m", "infiniops", "info", env=environment).stdout
    assert "| softmax | cpu | 16 | softmax-kernels | 1.0 |" in " ".join(info.split())
    check_linkage(site)
    check_conformance(site)
    check_a_class_s_slot_and_limits(site)
    check_changed_providers(site)
