"""Prefill and decode attention. Our decode reads shuffled pages; torch's has no paging."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from infini import ops
from infiniops.bench.case import OURS, Call, Case, Contenders, on_gpu, random

_PAGE_SIZE = 16
_NO_WINDOW = (-1, -1)


@dataclass(frozen=True)
class Heads:
    query: int = 32
    kv: int = 8
    size: int = 128

    def __str__(self) -> str:
        return f"{self.query}/{self.kv} heads of {self.size}"


def _torch_peers(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> Contenders:
    """The tensors are [batch, tokens, heads, size]."""
    q, k, v = (tensor.transpose(1, 2) for tensor in (q, k, v))

    def through(backend: SDPBackend) -> Call:
        def call() -> object:
            with sdpa_kernel(backend):
                return F.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)

        return call

    flash = through(SDPBackend.FLASH_ATTENTION)
    return (
        {"FA2": flash, "cuDNN": through(SDPBackend.CUDNN_ATTENTION)}
        if on_gpu()
        else {"torch": flash}
    )


def prefill(batch: int, length: int, heads: Heads) -> Case:
    def prepare() -> Contenders:
        counts = heads.query, heads.kv, heads.kv
        tensors = [random(batch, length, count, heads.size) for count in counts]
        q, k, v = (tensor.flatten(0, 1) for tensor in tensors)
        out = torch.empty_like(q)
        offsets = torch.arange(batch + 1, dtype=torch.int32) * length
        sizes = offsets, offsets, None, None, length, length
        return {
            OURS: lambda: ops.flash_attn_varlen_func(
                q, k, v, *sizes, 0.0, None, True, _NO_WINDOW, 0.0, False, False, out
            ),
            **_torch_peers(tensors[0], tensors[1], tensors[2], causal=True),
        }

    operations = 2 * batch * length**2 * heads.query * heads.size
    footprint = 4 * batch * length * (heads.query + heads.kv) * heads.size if on_gpu() else 0
    name = f"attention prefill {batch}x{length}, {heads}"
    return Case(name, prepare, "compute", operations, footprint)


def decode(batch: int, keys: int, heads: Heads) -> Case:
    def prepare() -> Contenders:
        q, out = (random(batch, 1, heads.query, heads.size) for _ in range(2))
        k, v = (random(batch, keys, heads.kv, heads.size) for _ in range(2))
        k_pages, v_pages = (tensor.view(-1, _PAGE_SIZE, heads.kv, heads.size) for tensor in (k, v))
        table = torch.randperm(len(k_pages), dtype=torch.int32).view(batch, -1)
        lengths = torch.full([batch], keys, dtype=torch.int32)
        return {
            OURS: lambda: ops.flash_attn_with_kvcache(
                q,
                k_pages,
                v_pages,
                cache_seqlens=lengths,
                block_table=table,
                causal=False,
                window_size=_NO_WINDOW,
                softcap=0.0,
                rotary_interleaved=False,
                num_splits=0,
                return_softmax_lse=False,
                out=out,
            ),
            **_torch_peers(q, k, v, causal=False),
        }

    size = 4 * batch * keys * heads.kv * heads.size
    return Case(f"attention decode {batch}x{keys}, {heads}", prepare, "read", size, size)
