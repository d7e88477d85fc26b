platforms: [cpu]
implementations:
  - operator: rotary_embedding
    slot: 0
    symbol: cpu::{isa}::RotaryEmbedding
    simd_sources: [rotary_embedding.cc]
  - operator: reshape_and_cache_flash
    slot: 0
    symbol: cpu::{isa}::ReshapeAndCacheFlash
    sources: [src/native/shared/ops/attention/store_tokens.cu]
    simd_sources: [reshape_and_cache_flash.cc, store_tokens.cc]
  - operator: flash_attn_varlen_func
    slot: 0
    symbol: cpu::{isa}::FlashAttnVarlenFunc
    simd_sources: [flash_attn_varlen_func.cc, attend.cc]
  - operator: flash_attn_with_kvcache
    slot: 0
    symbol: cpu::{isa}::FlashAttnWithKvcache
    simd_sources: [flash_attn_with_kvcache.cc, attend.cc]
  - operator: rotary_and_cache
    slot: 0
    symbol: cpu::RotaryAndCache
    sources: [rotary_and_cache.cc]
    calls: [reshape_and_cache_flash, rms_norm, rotary_embedding]
  - operator: concat_and_cache_mla
    slot: 0
    symbol: cpu::{isa}::ConcatAndCacheMla
    sources: [src/native/shared/ops/attention/store_tokens.cu]
    simd_sources: [concat_and_cache_mla.cc, store_tokens.cc]
  - operator: flash_mla_with_kvcache
    slot: 0
    symbol: cpu::{isa}::FlashMlaWithKvcache
    simd_sources: [flash_mla_with_kvcache.cc]
  - operator: merge_attn_states
    slot: 0
    symbol: cpu::{isa}::MergeAttnStates
    simd_sources: [merge_attn_states.cc]
  - operator: mrope
    slot: 0
    symbol: cpu::Mrope
    sources: [mrope.cc, src/native/shared/temporaries.cc]
    calls: [copy, rotary_embedding]
