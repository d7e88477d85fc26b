"""Latent attention (MLA): decode and the cache's writes. Prefill stays with vLLM."""

from typing import Any

import torch
from torch import Tensor
from vllm.model_executor.layers.attention.mla_attention import (
    MLACommonBackend,
    MLACommonImpl,
    MLACommonMetadataBuilder,
)
from vllm.platforms import current_platform
from vllm.v1.attention.backend import AttentionCGSupport, MultipleOf

from infini import ops
from infiniops.vllm.backends import prefer


class LatentBatchBuilder(MLACommonMetadataBuilder):
    _cudagraph_support = AttentionCGSupport.UNIFORM_SINGLE_TOKEN_DECODE


class LatentAttention(MLACommonImpl):
    def do_kv_cache_update(
        self,
        kv_c_normed: Tensor,
        k_pe: Tensor,
        kv_cache: Tensor,
        slot_mapping: Tensor,
        *_: Any,
        **__: Any,
    ) -> None:
        if kv_cache.numel() == 0:  # vLLM is profiling memory.
            return
        tokens = slot_mapping.numel()  # Piecewise graphs pad the latents, but not the slots.
        ops.concat_and_cache_mla(
            kv_c_normed[:tokens], k_pe[:tokens, 0], kv_cache, slot_mapping.flatten()
        )

    def forward_mqa(
        self,
        q: Tensor | tuple[Tensor, Tensor],
        kv_c_and_k_pe_cache: Tensor,
        attn_metadata: Any,
        layer: Any,
    ) -> tuple[Tensor, None]:
        queries = q if isinstance(q, Tensor) else torch.cat(q, dim=-1)
        decode = attn_metadata.decode
        out = ops.flash_mla_with_kvcache(
            queries.unsqueeze(1),
            kv_c_and_k_pe_cache,
            decode.block_table,
            decode.seq_lens,
            self.kv_lora_rank,
            softmax_scale=self.scale,
        )
        return out.squeeze(1), None


class InfiniOpsLatentBackend(MLACommonBackend):
    @staticmethod
    def get_name() -> str:
        return "CUSTOM"

    @staticmethod
    def get_impl_cls() -> type[LatentAttention]:
        return LatentAttention

    @staticmethod
    def get_builder_cls() -> type[LatentBatchBuilder]:
        return LatentBatchBuilder

    @staticmethod
    def get_supported_kernel_block_sizes(kv_cache_spec: Any = None) -> list[Any]:
        return [MultipleOf(16)]

    @classmethod
    def get_supported_head_sizes(cls) -> list[int]:
        return [256 + 64, 512 + 64]

    @classmethod
    def supports_kv_connector(cls) -> bool:
        return False


def install() -> None:
    if current_platform.is_cuda():  # The prefill that it inherits has no CPU kernels.
        prefer(InfiniOpsLatentBackend)
