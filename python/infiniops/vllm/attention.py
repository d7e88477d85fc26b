"""Attention over vLLM's paged cache, and the writes to that cache."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from vllm.platforms import current_platform
from vllm.v1.attention.backend import (
    AttentionBackend,
    AttentionCGSupport,
    AttentionImpl,
    AttentionMetadataBuilder,
    MultipleOf,
)

from infini import ops
from infiniops.vllm.backends import prefer

_FLOAT8_CACHES = ("fp8", "fp8_e4m3", "fp8_e5m2")


@dataclass
class Batch:
    num_actual_tokens: int
    query_start_loc: Tensor
    seq_lens: Tensor
    max_query_len: int
    max_seq_len: int
    block_table: Tensor
    causal: bool


class BatchBuilder(AttentionMetadataBuilder):
    # The longest query picks the kernel and its grid, so a graph cannot serve a longer one.
    _cudagraph_support = AttentionCGSupport.UNIFORM_BATCH

    def __init__(
        self, kv_cache_spec: Any, layer_names: list[str], vllm_config: Any, device: torch.device
    ) -> None:
        """It is abstract in vLLM."""
        super().__init__(kv_cache_spec, layer_names, vllm_config, device)

    def build(
        self, common_prefix_len: int, common_attn_metadata: Any, fast_build: bool = False
    ) -> Batch:
        step, count = common_attn_metadata, common_attn_metadata.num_reqs
        return Batch(
            step.num_actual_tokens,
            step.query_start_loc[: count + 1],
            step.seq_lens[:count],
            step.max_query_len,
            step.max_seq_len,
            step.block_table_tensor[:count],
            step.causal,
        )


class PagedAttention(AttentionImpl):
    def __init__(
        self,
        num_heads: int,
        head_size: int,
        scale: float,
        num_kv_heads: int,
        alibi_slopes: list[float] | None,
        sliding_window: int | None,
        kv_cache_dtype: str,
        logits_soft_cap: float | None = None,
        attn_type: str = "decoder",
        kv_sharing_target_layer_name: str | None = None,
        sinks: Tensor | None = None,
    ) -> None:
        self.num_heads, self.num_kv_heads, self.head_size = num_heads, num_kv_heads, head_size
        self.scale = float(scale)
        self.kv_cache_dtype = kv_cache_dtype
        self.sliding_window = (-1, -1) if sliding_window is None else (sliding_window - 1, 0)
        self.logits_soft_cap = logits_soft_cap or 0.0
        self.sinks = sinks
        # Layers are built with their device as torch's default.
        self.alibi_slopes = (
            torch.tensor(alibi_slopes, dtype=torch.float32) if alibi_slopes else None
        )

    def cache_arguments(self, layer: Any, kv_cache: Tensor) -> dict[str, Any]:
        key_cache, value_cache = kv_cache.transpose(1, 2).chunk(2, dim=-1)
        arguments: dict[str, Any] = dict(key_cache=key_cache, value_cache=value_cache)
        if self.kv_cache_dtype in _FLOAT8_CACHES:
            scales = dict(k_scale=layer._k_scale, v_scale=layer._v_scale)
            arguments |= dict(kv_cache_dtype=self.kv_cache_dtype, **scales)
        return arguments

    def do_kv_cache_update(
        self, layer: Any, key: Tensor, value: Tensor, kv_cache: Tensor, slot_mapping: Tensor
    ) -> None:
        tokens = len(slot_mapping)  # Piecewise graphs pad the keys, but not the slots.
        cache = self.cache_arguments(layer, kv_cache)
        ops.reshape_and_cache_flash(key[:tokens], value[:tokens], slot_mapping, **cache)

    def forward(
        self,
        layer: Any,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        kv_cache: Tensor,
        attn_metadata: Batch | None,
        output: Tensor,
        output_scale: Tensor | None = None,
        output_block_scale: Tensor | None = None,
    ) -> Tensor:
        if (batch := attn_metadata) is None:  # vLLM is profiling memory, and has no cache yet.
            return output.zero_()
        cache = self.cache_arguments(layer, kv_cache)
        ops.flash_attn_varlen_func(
            query[: batch.num_actual_tokens],
            cache.pop("key_cache"),
            cache.pop("value_cache"),
            batch.query_start_loc,
            batch.query_start_loc,  # Unread, since the paged keys are counted.
            seqused_k=batch.seq_lens,
            max_seqlen_q=batch.max_query_len,
            max_seqlen_k=batch.max_seq_len,
            block_table=batch.block_table,
            softmax_scale=self.scale,
            causal=batch.causal,
            window_size=self.sliding_window,
            softcap=self.logits_soft_cap,
            alibi_slopes=self.alibi_slopes,
            sinks=self.sinks,
            out=output[: batch.num_actual_tokens],
            **cache,
        )
        return output


class InfiniOpsBackend(AttentionBackend):
    """On a GPU, it takes only what tensor cores serve."""

    forward_includes_kv_cache_update = False

    @staticmethod
    def get_name() -> str:
        return "CUSTOM"

    @staticmethod
    def get_impl_cls() -> type[PagedAttention]:
        return PagedAttention

    @staticmethod
    def get_builder_cls() -> type[BatchBuilder]:
        return BatchBuilder

    @staticmethod
    def get_kv_cache_shape(
        num_blocks: int,
        block_size: int,
        num_kv_heads: int,
        head_size: int,
        cache_dtype_str: str = "",
    ) -> tuple[int, ...]:
        """Only vLLM 0.24 asks. This is the shape that later releases give every back end."""
        return num_blocks, num_kv_heads, block_size, 2 * head_size

    @staticmethod
    def get_kv_cache_stride_order(include_num_layers_dimension: bool = False) -> tuple[int, ...]:
        """A token's heads lie together."""
        return (0, 1, 3, 2, 4) if include_num_layers_dimension else (0, 2, 1, 3)

    @staticmethod
    def get_supported_kernel_block_sizes(kv_cache_spec: Any = None) -> list[Any]:
        return [MultipleOf(16)]

    @classmethod
    def supports_head_size(cls, head_size: int) -> bool:
        return head_size <= 256 and (head_size % 8 == 0 or current_platform.is_cpu())

    @classmethod
    def supports_dtype(cls, dtype: torch.dtype) -> bool:
        return dtype in cls.supported_dtypes or (
            dtype == torch.float32 and current_platform.is_cpu()
        )

    @classmethod
    def supports_kv_cache_dtype(cls, kv_cache_dtype: str | None) -> bool:
        return kv_cache_dtype in (None, *_FLOAT8_CACHES, *cls.supported_kv_cache_dtypes)

    @classmethod
    def supports_sink(cls) -> bool:
        return True

    @classmethod
    def supports_sliding_window(cls) -> bool:
        return True

    @classmethod
    def supports_compute_capability(cls, capability: Any) -> bool:
        return capability is None or capability.major >= 8

    @classmethod
    def supports_kv_connector(cls) -> bool:
        return False


def install() -> None:
    prefer(InfiniOpsBackend)
