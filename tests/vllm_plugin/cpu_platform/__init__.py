"""A platform plug-in that runs vLLM's own wheel, whose kernels are all for CUDA, on the CPU."""

import torch

# vLLM's compiler passes and layers look these up. With no kernels behind them, a call would raise.
_LOOKED_UP = """
    rotary_embedding rms_norm fused_add_rms_norm silu_and_mul silu_and_mul_quant fused_qk_norm_rope
    rms_norm_static_fp8_quant fused_add_rms_norm_static_fp8_quant rms_norm_dynamic_per_token_quant
    gelu_and_mul gelu_tanh_and_mul gelu_quick
"""
_library = torch.library.Library("_C", "FRAGMENT")
for name in _LOOKED_UP.split():
    _library.define(f"{name}() -> ()")
torch.ops._C.init_cpu_memory_env = lambda nodes: None


def register():
    return "cpu_platform.platform.Platform"
