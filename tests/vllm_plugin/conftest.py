import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

FOLDER = Path(tempfile.mkdtemp(prefix="infiniops-vllm-"))


def pytest_configure():
    """Before vLLM is imported, here and in the engines' processes."""
    metadata = FOLDER / "cpu_platform-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: cpu-platform\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(
        "[vllm.platform_plugins]\ncpu_platform = cpu_platform:register\n"
    )
    sys.path.append(str(FOLDER))
    os.environ.pop("INFINI_OPS_VLLM", None)
    os.environ.update(
        PYTHONPATH=os.pathsep.join([str(FOLDER), str(Path(__file__).parent)]),
        # vLLM contacts nothing.
        VLLM_NO_USAGE_STATS="1",
        VLLM_HOST_IP="127.0.0.1",
        VLLM_LOOPBACK_IP="127.0.0.1",
        GLOO_SOCKET_IFNAME="lo",
        # With no device visible, vLLM keeps its runners' Triton kernels, which are interpreted.
        CUDA_VISIBLE_DEVICES="",
        TRITON_INTERPRET="1",
        VLLM_CACHE_ROOT=str(FOLDER / "cache"),
        VLLM_ENABLE_V1_MULTIPROCESSING="0",
        VLLM_CPU_OMP_THREADS_BIND="nobind",
        OMP_NUM_THREADS="1",
    )


def pytest_unconfigure():
    shutil.rmtree(FOLDER)


@pytest.fixture(scope="session")
def _plugged_in():
    from vllm import distributed
    from vllm.config import VllmConfig, set_current_vllm_config

    from infiniops.vllm.plugin import install

    install("all")
    with set_current_vllm_config(VllmConfig()):
        distributed.init_distributed_environment(1, 0, f"file://{FOLDER}/ranks", 0, "gloo")
        distributed.initialize_model_parallel()
    yield
    distributed.cleanup_dist_env_and_memory()


@pytest.fixture
def config(_plugged_in):
    """For tests that build vLLM's layers in this process, with every part on."""
    from vllm.config import CompilationConfig, VllmConfig, set_current_vllm_config

    config = VllmConfig(compilation_config=CompilationConfig(mode=0, custom_ops=["none"]))
    with set_current_vllm_config(config):
        yield config
