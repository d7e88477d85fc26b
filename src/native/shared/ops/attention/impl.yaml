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
