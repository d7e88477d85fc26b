platforms: [cuda]
implementations:
  - operator: rotary_embedding
    slot: 0
    symbol: cuda::RotaryEmbedding
    sources: [rotary_embedding.cu]
  - operator: reshape_and_cache_flash
    slot: 0
    symbol: cuda::ReshapeAndCacheFlash
    sources: [reshape_and_cache_flash.cc, write_cache.cu, src/native/shared/ops/attention/store_tokens.cu]
  - operator: rotary_and_cache
    slot: 0
    symbol: cuda::RotaryAndCache
    sources: [rotary_and_cache.cu]
  - operator: concat_and_cache_mla
    slot: 0
    symbol: cuda::ConcatAndCacheMla
    sources: [concat_and_cache_mla.cc, write_cache.cu, src/native/shared/ops/attention/store_tokens.cu]
  - operator: merge_attn_states
    slot: 0
    symbol: cuda::MergeAttnStates
    sources: [merge_attn_states.cu]
  - operator: mrope
    slot: 0
    symbol: cuda::Mrope
    sources: [mrope.cu]
