import torch
from vllm.platforms.cpu import CpuPlatform


def _opaque_experts(runner):
    is_shared = runner._shared_experts is not None
    return torch.ops.vllm.moe_forward_shared if is_shared else torch.ops.vllm.moe_forward


class Platform(CpuPlatform):
    @classmethod
    def check_and_update_config(cls, vllm_config):
        """Compiles as on a GPU: piecewise, with vLLM's passes and its cache."""
        compilation = vllm_config.compilation_config
        kept = compilation.mode, compilation.ir_enable_torch_wrap
        super().check_and_update_config(vllm_config)
        compilation.mode, compilation.ir_enable_torch_wrap = kept
        compilation.compile_sizes = []
        compilation.pass_config.fuse_norm_quant = False  # The pass exists only for CUDA.
        from vllm.model_executor.layers.fused_moe.runner.moe_runner import MoERunner

        MoERunner._select_forward = _opaque_experts

    @classmethod
    def get_attn_backend_cls(cls, selected_backend, attn_selector_config, num_heads=None):
        """The plug-in offers latent attention only on a GPU, where vLLM has its prefill."""
        if not attn_selector_config.use_mla:
            return super().get_attn_backend_cls(selected_backend, attn_selector_config, num_heads)
        from vllm.model_executor.layers.attention import mla_attention

        mla_attention.get_mla_prefill_backend = lambda config: NoPrefill
        return "infiniops.vllm.latent.InfiniOpsLatentBackend"


class NoPrefill:
    """Enough for prompts of one token, which are decodes."""

    def __init__(self, **sizes):
        pass

    def clone(self):
        return self
