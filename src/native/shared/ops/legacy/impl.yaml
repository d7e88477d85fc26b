platforms: [cpu, cuda]
shared_sources: [../../temporaries.cc]
implementations:
  - operator: rotary_embedding_infinilm
    slot: 0
    symbol: shared::RotaryEmbeddingInfinilm
    sources: [rotary_embedding_infinilm.cu]
    calls: [copy, rotary_embedding]
  - operator: kv_caching_infinilm
    slot: 0
    symbol: shared::KvCachingInfinilm
    sources: [kv_caching_infinilm.cu]
  - operator: paged_attention_infinilm
    slot: 0
    symbol: shared::PagedAttentionInfinilm
    sources: [paged_attention_infinilm.cc]
    calls: [cast, flash_attn_with_kvcache]
  - operator: paged_attention_prefill_infinilm
    slot: 0
    symbol: shared::PagedAttentionPrefillInfinilm
    sources: [paged_attention_prefill_infinilm.cu]
    calls: [cast, flash_attn_varlen_func]
