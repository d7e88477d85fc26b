platforms: [cpu, cuda]
shared_sources: [../../temporaries.cc]
implementations:
  - operator: reshape_and_cache
    slot: 0
    symbol: shared::ReshapeAndCache
    sources: [reshape_and_cache.cc, store_tokens.cu]
  - operator: scaled_dot_product_attention
    slot: 0
    symbol: shared::ScaledDotProductAttention
    sources: [scaled_dot_product_attention.cc, unfused.cu]
    calls: [cast, flash_attn_with_kvcache, matmul, softmax]
  - operator: fused_qk_norm
    slot: 0
    symbol: shared::FusedQkNorm
    sources: [fused_qk_norm.cc]
    calls: [rms_norm]
  - operator: fused_qk_norm_rope
    slot: 0
    symbol: shared::FusedQkNormRope
    sources: [fused_qk_norm_rope.cc]
    calls: [rms_norm, rotary_embedding]
