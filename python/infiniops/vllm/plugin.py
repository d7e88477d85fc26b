"""Installs all the chosen parts, or none."""

import importlib
from typing import Any

from vllm import __version__, envs
from vllm.logger import init_logger
from vllm.platforms import current_platform

from infini import ops
from infini.ops import _core
from infiniops.vllm import SWITCH
from infiniops.vllm.switch import chosen_parts

RELEASES = ("0.24", "0.36")
RELEASE = ".".join(__version__.split(".")[:2])

_logger = init_logger("vllm.infiniops")  # vLLM prints only the loggers under its own.


def _obstacle() -> str | None:
    if RELEASE not in RELEASES:
        return f"it supports vLLM {' and '.join(RELEASES)}, and this is {__version__}"
    if not (current_platform.is_cuda() or current_platform.is_cpu()):
        return "it serves vLLM only on NVIDIA GPUs and on CPUs"
    if (platform := "nvidia" if current_platform.is_cuda() else "cpu") not in _core.platforms():
        return f"it was built without the platform {platform}"
    if envs.VLLM_BATCH_INVARIANT:
        return "VLLM_BATCH_INVARIANT is set, and its products' bits depend on the batch"
    return None


def _announce(summary: str) -> None:
    """As an engine is configured: vLLM 0.36 loads plug-ins before it sets up its log."""
    platform = type(current_platform)
    apply_theirs = platform.apply_config_platform_defaults

    def apply(vllm_config: Any) -> None:
        _logger.info_once(summary)
        apply_theirs(vllm_config)

    platform.apply_config_platform_defaults = staticmethod(apply)


def install(setting: str) -> None:
    parts = chosen_parts(setting)
    if obstacle := _obstacle():
        _logger.warning("InfiniOps is not in use: %s.", obstacle)
        return
    modules = [importlib.import_module(f"infiniops.vllm.{part}") for part in parts]
    ops.register_with_torch()  # A graph from the compile cache names operators that nothing traced.
    for module in modules:
        module.install()
    summary = f"InfiniOps {ops.__version__} is in use for: {', '.join(parts) or 'nothing'}."
    # vLLM keys its compile cache by the variables that it knows, and copies them to Ray's workers.
    envs.environment_variables[SWITCH] = lambda: summary
    _announce(summary)
