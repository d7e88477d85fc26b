"""Latent attention at DeepSeek-V3's sizes, and merging the states of attention in two parts."""

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, random

_RANK, _ROTARY = 512, 64
_ENTRY = _RANK + _ROTARY
_PAGE_SIZE = 64
_SCALE = 192**-0.5


def decode(batch: int, keys: int, heads: int, float8: bool = False) -> Case:
    """Ours reads shuffled pages, and torch's latents are not paged."""

    def prepare() -> Contenders:
        q, latents = random(batch, 1, heads, _ENTRY), random(batch, keys, _ENTRY)
        pages, out = latents.view(-1, _PAGE_SIZE, _ENTRY), random(batch, 1, heads, _RANK)
        table = torch.randperm(len(pages), dtype=torch.int32).view(batch, -1)
        lengths = torch.full([batch], keys, dtype=torch.int32)

        def ours(cache: torch.Tensor, dtype: str) -> object:
            return ops.flash_mla_with_kvcache(
                q, cache, table, lengths, _RANK, _SCALE, kv_cache_dtype=dtype, out=out
            )

        if float8:
            codes = pages.to(torch.float8_e4m3fn)
            return {OURS: lambda: ours(codes, "fp8"), "ours in bf16": lambda: ours(pages, "auto")}
        return {
            OURS: lambda: ours(pages, "auto"),
            "torch": lambda: (q[:, 0] @ latents.mT * _SCALE).softmax(-1) @ latents[..., :_RANK],
        }

    return Case(
        f"latent decode {batch}x{keys}{' in fp8' if float8 else ''}, {heads} heads",
        prepare,
        "compute",
        2 * batch * keys * heads * (_ENTRY + _RANK),
        footprint=(1 if float8 else 2) * batch * keys * _ENTRY,
        operator="flash_mla_with_kvcache",
    )


def cache_write(tokens: int) -> Case:
    def prepare() -> Contenders:
        parts, slots = (random(tokens, _RANK), random(tokens, _ROTARY)), torch.randperm(tokens)
        cache = random(tokens // _PAGE_SIZE, _PAGE_SIZE, _ENTRY)
        return {
            OURS: lambda: ops.concat_and_cache_mla(*parts, cache, slots),
            "torch": lambda: cache.view(tokens, -1).index_copy_(0, slots, torch.cat(parts, 1)),
        }

    moved = 4 * tokens * _ENTRY
    return Case(f"concat_and_cache_mla {tokens}x{_ENTRY}", prepare, "copy", moved, moved)


def merge(tokens: int, heads: int = 16, size: int = 128) -> Case:
    def prepare() -> Contenders:
        prefix, suffix, out = (random(tokens, heads, size) for _ in range(3))
        first, second, lse = (random(heads, tokens, dtype=torch.float32) for _ in range(3))

        def in_torch() -> object:
            share = (second - first).sigmoid().T[..., None].to(out.dtype)
            return torch.lerp(prefix, suffix, share, out=out), torch.logaddexp(first, second)

        return {
            OURS: lambda: ops.merge_attn_states(prefix, first, suffix, second, out, lse),
            "torch": in_torch,
        }

    moved = 6 * tokens * heads * size
    return Case(f"merge_attn_states {tokens}x{heads}x{size}", prepare, "copy", moved, moved)
