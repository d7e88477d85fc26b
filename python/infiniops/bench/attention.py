"""Prefill and decode attention. Where ours reads shuffled pages, torch's keys are not paged."""

import random as seeded
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from infini import ops
from infiniops.bench.case import OURS, Call, Case, Contenders, on_gpu, random

_PAGE_SIZE = 16
_NO_WINDOW = (-1, -1)
_DECODER = "flash_attn_with_kvcache"


@dataclass(frozen=True)
class Heads:
    query: int = 32
    kv: int = 8
    size: int = 128
    narrower_values: int | None = None

    @property
    def value_size(self) -> int:
        return self.narrower_values or self.size

    def __str__(self) -> str:
        values = f"/{self.narrower_values}" if self.narrower_values else ""
        return f"{self.query}/{self.kv} heads of {self.size}{values}"


class Batch:
    """Sequences end to end. The queries are the last tokens of each."""

    def __init__(
        self, queries: Sequence[int], keys: Sequence[int], heads: Heads, causal: bool = True
    ) -> None:
        self.queries, self.keys, self.causal = queries, keys, causal
        sizes = heads.size, heads.value_size
        self.q, self.out = (random(sum(queries), heads.query, size) for size in sizes)
        self.k, self.v = (random(sum(keys), heads.kv, size) for size in sizes)
        self.offsets = [
            torch.tensor([0, *accumulate(each)], dtype=torch.int32) for each in (queries, keys)
        ]

    def pages(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        k, v = (tensor.unflatten(0, (-1, _PAGE_SIZE)) for tensor in (self.k, self.v))
        rows = torch.randperm(len(k), dtype=torch.int32).split(
            [each // _PAGE_SIZE for each in self.keys]
        )
        return k, v, torch.nn.utils.rnn.pad_sequence(list(rows), batch_first=True)

    def prefill(self, *, paged: bool, **options: Any) -> Call:
        k, v, table = self.pages() if paged else (self.k, self.v, None)
        starts, ends = self.offsets
        longest = max(self.queries), max(self.keys)
        return lambda: ops.flash_attn_varlen_func(
            self.q,
            k,
            v,
            starts,
            ends,
            None,
            table,
            *longest,
            0.0,
            None,
            self.causal,
            _NO_WINDOW,
            0.0,
            False,
            False,
            out=self.out,
            **options,
        )

    def decode(self, cache: str = "auto", **options: Any) -> Call:
        k, v, table = self.pages()
        scale = torch.ones(1, dtype=torch.float32)
        if cache != "auto":
            k, v = (tensor.to(torch.float8_e4m3fn) for tensor in (k, v))
        q, out = (tensor.unflatten(0, (len(self.keys), -1)) for tensor in (self.q, self.out))
        lengths = torch.tensor(self.keys, dtype=torch.int32)
        return lambda: ops.flash_attn_with_kvcache(
            q,
            k,
            v,
            cache_seqlens=lengths,
            block_table=table,
            causal=True,
            window_size=_NO_WINDOW,
            softcap=0.0,
            rotary_interleaved=False,
            num_splits=0,
            return_softmax_lse=False,
            k_scale=scale,
            v_scale=scale,
            kv_cache_dtype=cache,
            out=out,
            **options,
        )

    def peers(self) -> Contenders:
        if self.v.shape != self.k.shape:  # torch's flash attention does not take these.
            if on_gpu():
                return {"cuDNN": self._sdpa(SDPBackend.CUDNN_ATTENTION)}
            return {"torch": self._sdpa(SDPBackend.MATH)}
        is_even = len({*self.queries}) == len({*self.keys}) == 1
        if is_even and self.queries[0] in (1, self.keys[0]):
            if not on_gpu():
                return {"torch": self._sdpa(SDPBackend.FLASH_ATTENTION)}
            return {
                "FA2": self._sdpa(SDPBackend.FLASH_ATTENTION),
                "cuDNN": self._sdpa(SDPBackend.CUDNN_ATTENTION),
            }
        arguments = self.q, self.k, self.v, *self.offsets, max(self.queries), max(self.keys)
        return {
            "FA2": lambda: torch.ops.aten._flash_attention_forward(*arguments, 0.0, True, False)
        }

    def _sdpa(self, backend: SDPBackend) -> Call:
        q, k, v = (
            each.unflatten(0, (len(self.keys), -1)).transpose(1, 2)
            for each in (self.q, self.k, self.v)
        )
        causal = self.causal and self.queries[0] > 1

        def call() -> object:
            with sdpa_kernel(backend):
                return F.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)

        return call


def _prefill(name: str, queries: Sequence[int], prefix: int, heads: Heads, paged: bool) -> Case:
    keys = [prefix + each for each in queries]

    def prepare() -> Contenders:
        batch = Batch(queries, keys, heads)
        contenders = {OURS: batch.prefill(paged=paged)}
        return contenders | (
            {"ours unpaged": batch.prefill(paged=False)} if paged else batch.peers()
        )

    channels = heads.size + heads.value_size
    operations = sum(each * (each + 2 * prefix) for each in queries) * heads.query * channels
    footprint = 2 * (sum(queries) * heads.query + sum(keys) * heads.kv) * channels
    return Case(
        f"attention prefill {name}, {heads}",
        prepare,
        "compute",
        operations,
        footprint if on_gpu() else 0,
        operator="flash_attn_varlen_func",
    )


def prefill(batch: int, length: int, heads: Heads) -> Case:
    return _prefill(f"{batch}x{length}", [length] * batch, 0, heads, paged=False)


def paged_prefill(batch: int, length: int, prefix: int, heads: Heads) -> Case:
    return _prefill(
        f"{batch}x{length} after {prefix}, paged", [length] * batch, prefix, heads, paged=True
    )


def ragged_prefill(batch: int, shortest: int, longest: int, heads: Heads) -> Case:
    generator = seeded.Random(0)
    lengths = [generator.randint(shortest, longest) for _ in range(batch)]
    return _prefill(f"{batch}x({shortest} to {longest})", lengths, 0, heads, paged=False)


def _decode(name: str, keys: Sequence[int], queries: int, heads: Heads) -> Case:
    def prepare() -> Contenders:
        batch = Batch([queries] * len(keys), keys, heads)
        return {OURS: batch.decode(), **batch.peers()}

    size = 4 * sum(keys) * heads.kv * heads.size
    return Case(f"attention decode {name}, {heads}", prepare, "read", size, size, operator=_DECODER)


def decode(batch: int, keys: int, heads: Heads, queries: int = 1) -> Case:
    name = f"{batch}x{keys}" + (f" of {queries} tokens" if queries > 1 else "")
    return _decode(name, [keys] * batch, queries, heads)


def float8_decode(batch: int, keys: int, heads: Heads) -> Case:
    def prepare() -> Contenders:
        data = Batch([1] * batch, [keys] * batch, heads)
        return {OURS: data.decode("fp8_e4m3"), "ours in bf16": data.decode()}

    size = 2 * batch * keys * heads.kv * heads.size
    return Case(
        f"attention decode {batch}x{keys} in fp8, {heads}",
        prepare,
        "read",
        size,
        size,
        operator=_DECODER,
    )


def ragged_decode(longest: int, others: int, keys: int, heads: Heads) -> Case:
    lengths = [keys] * others
    lengths.insert(others // 2, longest)
    return _decode(f"{longest} among {others}x{keys}", lengths, 1, heads)


def with_option(
    option: Literal["sinks", "batch_invariant"], batch: int, queries: int, keys: int, heads: Heads
) -> Case:
    """What the option costs."""
    is_decode = queries == 1

    def prepare() -> Contenders:
        data = Batch([queries] * batch, [keys] * batch, heads)

        def call(**options: Any) -> Call:
            return data.decode(**options) if is_decode else data.prefill(paged=True, **options)

        value = random(heads.query) if option == "sinks" else True
        return {OURS: call(**{option: value}), "ours without": call()}

    return Case(
        f"attention {'decode' if is_decode else 'prefill'} {batch}x{keys} with {option}, {heads}",
        prepare,
        footprint=4 * batch * keys * heads.kv * heads.size if is_decode else 0,
        operator=_DECODER if is_decode else "flash_attn_varlen_func",
    )


def mixed_step(chunk: int, decodes: int, keys: int, heads: Heads, prefix: int = 0) -> Case:
    """A chunk of a prompt, after `prefix` tokens, and some decodes, in one call."""

    def prepare() -> Contenders:
        both = Batch([chunk] + [1] * decodes, [prefix + chunk] + [keys] * decodes, heads)
        counts = torch.tensor(both.keys, dtype=torch.int32)
        first = Batch([chunk], [prefix + chunk], heads).prefill(paged=True)
        second = Batch([1] * decodes, [keys] * decodes, heads).decode()
        return {
            OURS: both.prefill(paged=True, seqused_k=counts),
            "ours in two calls": lambda: (first(), second()),
        }

    after = f" after {prefix}" if prefix else ""
    name = f"attention step of {chunk} tokens{after} and {decodes}x{keys}, {heads}"
    size = 4 * (prefix + decodes * keys) * heads.kv * heads.size
    return Case(name, prepare, footprint=size if on_gpu() else 0, operator="flash_attn_varlen_func")
