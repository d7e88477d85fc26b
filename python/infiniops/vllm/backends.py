"""Putting an attention back end ahead of vLLM's.

Its registry can only replace a back end, which would leave none for the layers that ours refuses.
"""

from typing import Any

from vllm.config import get_current_vllm_config
from vllm.logger import init_logger
from vllm.platforms import current_platform

_logger = init_logger("vllm.infiniops")


def _refusals(backend: Any, layer: Any) -> list[str]:
    reasons: list[str] = backend.validate_configuration(
        device_capability=current_platform.get_device_capability(), **layer._asdict()
    )
    config = get_current_vllm_config()
    parallel = config.parallel_config
    if parallel.decode_context_parallel_size * parallel.prefill_context_parallel_size > 1:
        reasons.append("context parallelism not supported")
    if config.model_config is not None and config.model_config.is_diffusion:
        reasons.append("diffusion not supported")
    if layer.kv_cache_dtype in {"float16", "bfloat16"} - {str(layer.dtype).removeprefix("torch.")}:
        reasons.append("a 16-bit cache must have the model's dtype")
    return reasons


def prefer(backend: Any) -> None:
    """It takes the layers of its kind that it can serve, unless the user has named a back end."""
    platform = type(current_platform)
    choose_theirs = platform.get_attn_backend_cls

    def choose(named: Any, attn_selector_config: Any, num_heads: int | None = None) -> Any:
        if named is None and attn_selector_config.use_mla == backend.is_mla():
            if not (reasons := _refusals(backend, attn_selector_config)):
                return ".".join(backend.full_cls_name())
            _logger.info_once("InfiniOps leaves attention layers to vLLM: %s.", "; ".join(reasons))
        return choose_theirs(named, attn_selector_config, num_heads)

    platform.get_attn_backend_cls = staticmethod(choose)
