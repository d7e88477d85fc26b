"""The standard cases for each kind of device. Data is bf16 unless a name says otherwise."""

from collections.abc import Mapping
from typing import Any

import torch

from infiniops.bench import (
    attention,
    experts,
    latent,
    linear_attention,
    llama_cpp,
    matrices,
    models,
    moe,
    rowwise,
    rowwise_variants,
    sampling,
    serving_sampler,
    w8a8,
)
from infiniops.bench.case import Case, installed

_VOCABULARY = 151936
_EXPANDED_LATENTS = attention.Heads(16, 16, 192, 128)


def _patched(name: str, architecture: Mapping[str, Any], prompt: int) -> list[Case]:
    cases = [models.patched(name, architecture, 1, tokens) for tokens in (None, prompt)]
    return cases if installed("transformers") else []


def _quantized(name: str, architecture: Mapping[str, Any]) -> list[Case]:
    cases = [
        models.quantized(name, architecture, scheme, tokens)
        for scheme in ("Q4_0", "Q4_K_M", "Q8_0")
        for tokens in (None, 512)
    ]
    return cases if llama_cpp.is_available() else []


def gpu_cases() -> list[Case]:
    heads = attention.Heads()
    other_heads = [attention.Heads(*each) for each in ((28, 4), (16, 8), (32, 8, 64), (16, 8, 256))]
    weights = [(4096, 1024), (1024, 3072), (4096, 4096), (28672, 4096), (4096, 14336)]
    architectures = [("Qwen3-0.6B", models.QWEN3_0_6B), ("Llama-3.1-8B", models.LLAMA_3_1_8B)]
    mixture = "Qwen3-30B-A3B", models.QWEN3_30B_A3B
    prefills = [(32, 512), (8, 2048), (2, 8192), (1, 16384)]
    batches = 1, 4, 16, 64
    decodes = [(1, 1024), (1, 32768), (16, 4096), (64, 4096), (256, 1024)]
    return [
        rowwise.small_call(),
        *(rowwise.rms_norm(rows, 4096) for rows in (1, 64, 16384)),
        rowwise.rms_norm(262144, 128),
        *(rowwise.fused_add_rms_norm(rows, 4096) for rows in (1, 16384)),
        *(rowwise.silu_and_mul(rows, 14336) for rows in (1, 64, 8192)),
        *(rowwise.rotary_embedding(tokens) for tokens in (1, 16384)),
        *(rowwise.rotary_and_cache(tokens) for tokens in (1, 256, 16384)),
        *(each for rows in (1, 8192) for each in rowwise_variants.cases(rows)),
        *(each for size in ((1, 8192), (1, 1), (64, 1)) for each in linear_attention.cases(*size)),
        *(sampling.sampling(rows, _VOCABULARY) for rows in (1, 64)),
        *(sampling.sampling(1, _VOCABULARY, k, spread=4) for k in (1000, 0)),
        sampling.sampling(1, _VOCABULARY, 0, spread=3, note=", deviation 3"),
        *(each for rows in (1, 64) for each in serving_sampler.cases(rows, 128256)),
        *(
            serving_sampler.sample_tokens(rows, 262144, serving_sampler.TOP_P, spread)
            for rows in (1, 64)
            for spread in serving_sampler.SPREADS
        ),
        *(sampling.argmax(rows, _VOCABULARY) for rows in (1, 64)),
        *(
            matrices.linear(m, n, k)
            for m in (1, 16, 64)
            for n, k in [*weights, (_VOCABULARY, 1024)]
        ),
        *(matrices.float32_fused_linear(m, 4096, 4096) for m in (1, 2048)),
        *(matrices.scaled_int8(m, 4096, 4096) for m in (32, 128, 512, 4096)),
        *(
            matrices.quantized_linear(m, *each)
            for m in (1, 16, 64, 256, 2048)
            for each in weights[2:]
        ),
        matrices.marlin_repack(4096, 4096),
        *w8a8.quantizing(2048, 4096),
        *(
            w8a8.product(m, *each, by_block=by_block)
            for by_block in (False, True)
            for m in (1, 16, 64, 256, 2048)
            for each in weights[2:]
        ),
        *moe.cases(1),
        *moe.cases(4096),
        *(
            experts.fused_moe(layer, tokens)
            for layer in (experts.QWEN3_30B, experts.MIXTRAL)
            for tokens in (1, 16, 256, 4096)
        ),
        *(
            experts.fused_moe(layer, tokens, is_skewed=True)
            for layer in (experts.QWEN3_30B, experts.MIXTRAL)
            for tokens in (256, 4096)
        ),
        *(experts.fused_moe(experts.QWEN3_30B, 16, each) for each in ("int4", "fp8", "mxfp4")),
        experts.grouped_linear(experts.QWEN3_30B, 16),
        experts.moe_wna16_gemm(experts.QWEN3_30B, 16),
        *(attention.prefill(batch, length, heads) for batch, length in prefills),
        *(attention.prefill(8, 2048, each) for each in other_heads),
        attention.paged_prefill(8, 2048, 0, heads),
        attention.paged_prefill(8, 512, 4096, heads),
        attention.ragged_prefill(64, 16, 4096, heads),
        *(attention.decode(batch, keys, heads) for batch, keys in decodes),
        *(attention.decode(16, 4096, each) for each in other_heads),
        attention.decode(16, 4096, heads, queries=8),
        attention.ragged_decode(32768, 63, 512, heads),
        *(attention.float8_decode(batch, keys, heads) for batch, keys in decodes),
        *(attention.float8_decode(16, 4096, each) for each in other_heads),
        *(
            attention.with_option(option, *shape, heads)
            for option in ("sinks", "batch_invariant")
            for shape in ((8, 2048, 2048), (1, 1, 32768), (64, 1, 4096))
        ),
        attention.mixed_step(512, 64, 4096, heads),
        attention.mixed_step(512, 4, 24000, heads),
        attention.prefill(8, 2048, _EXPANDED_LATENTS),
        *(latent.decode(64, 4096, count) for count in (16, 128)),
        latent.decode(64, 4096, 16, float8=True),
        latent.cache_write(16384),
        latent.merge(16384),
        # Before any compiled peer, whose graphs may keep their memory.
        *(models.decode(*mixture, batch, alone=True) for batch in batches),
        models.prefill(*mixture, 2048, alone=True),
        *(models.decode(*each, batch) for each in architectures for batch in batches),
        *(models.prefill(*each, 2048) for each in architectures),
        *(
            models.rounded(*architectures[1], target, batch, tokens)
            for target in ("int4", "fp8")
            for batch, tokens in (*((batch, None) for batch in batches), (1, 2048))
        ),
        *_patched(*architectures[0], 8192),
        *_patched(*architectures[1], 8192),
    ]


def cpu_cases() -> list[Case]:
    heads = attention.Heads(query=16)
    return [
        rowwise.small_call(),
        rowwise.add(1 << 24),
        rowwise.cast(1 << 24),
        rowwise.rms_norm(2048, 4096),
        rowwise.fused_add_rms_norm(2048, 4096),
        rowwise.silu_and_mul(2048, 3072),
        rowwise.softmax(2048, 4096),
        rowwise.rotary_embedding(2048),
        *rowwise_variants.cases(2048),
        *(each for size in ((1, 512), (1, 1), (16, 1)) for each in linear_attention.cases(*size)),
        sampling.sampling(1, _VOCABULARY),
        *serving_sampler.cases(1, 128256),
        *(matrices.gemm(512, 1024, 1024, layout) for layout in ("NN", "NT", "TN", "TT")),
        matrices.linear(1, 3072, 1024, warm=True),
        *(matrices.linear(m, 3072, 1024) for m in (1, 2, 3, 4, 8, 16, 32)),
        *(matrices.wide_linear(512, 3072, 1024, each) for each in (torch.bfloat16, torch.float16)),
        *(
            matrices.quantized_linear(m, 3072, 1024, bits, int8_input=rounds)
            for rounds in (False, True)
            for m in (1, 512)
            for bits in (4, 8)
        ),
        *w8a8.quantizing(2048, 4096),
        *(w8a8.product(m, 3072, 1024, by_block=each) for m in (1, 512) for each in (False, True)),
        matrices.pack_gguf(3072, 1024),
        matrices.quantized_embedding(512, 32000, 1024),
        matrices.depthwise_conv2d(2000, 32),
        moe.wide_routing(64, 4000, 2000),
        *(
            experts.fused_moe(experts.GRANITE_1B, tokens, stored)
            for stored in ("bf16", "int4")
            for tokens in (1, 8, 512)
        ),
        experts.fused_moe(experts.GRANITE_1B, 512, is_skewed=True),
        experts.grouped_linear(experts.GRANITE_1B, 1),
        experts.moe_wna16_gemm(experts.GRANITE_1B, 1),
        attention.prefill(1, 2048, heads),
        attention.decode(1, 4096, heads),
        attention.float8_decode(1, 4096, heads),
        attention.with_option("sinks", 1, 1, 4096, heads),
        *(
            attention.with_option("batch_invariant", 1, *x, heads)
            for x in ((1024, 1024), (1, 4096))
        ),
        attention.mixed_step(256, 8, 2048, heads),
        attention.prefill(1, 1024, _EXPANDED_LATENTS),
        *(latent.decode(1, 4096, count) for count in (16, 128)),
        latent.decode(1, 4096, 16, float8=True),
        latent.cache_write(2048),
        latent.merge(2048),
        models.prefill("Qwen3-0.6B layer", models.QWEN3_0_6B_LAYER, 32),
        models.decode("Qwen3-0.6B layer", models.QWEN3_0_6B_LAYER),
        *(models.prefill("Qwen3-0.6B", models.QWEN3_0_6B, tokens) for tokens in (32, 512)),
        models.decode("Qwen3-0.6B", models.QWEN3_0_6B),
        *_quantized("Qwen3-0.6B", models.QWEN3_0_6B),
        *_patched("Qwen3-0.6B", models.QWEN3_0_6B, 128),
    ]
