# Serving operators composed from ATen. The rest of slot 8 is in schema/aten.yaml.
implementations:
  - operator: cast
    slot: 8
    symbol: aten::Cast
    sources: [cast.cc]
  - operator: copy
    slot: 8
    symbol: aten::Copy
    sources: [copy.cc]
  - operator: embedding
    slot: 8
    symbol: aten::Embedding
    sources: [embedding.cc]
  - operator: flash_attn_varlen_func
    slot: 8
    symbol: aten::FlashAttnVarlenFunc
    sources: [flash_attn_varlen_func.cc, attend.cc]
  - operator: flash_attn_with_kvcache
    slot: 8
    symbol: aten::FlashAttnWithKvcache
    sources: [flash_attn_with_kvcache.cc, attend.cc]
  - operator: fused_add_rms_norm
    slot: 8
    symbol: aten::FusedAddRmsNorm
    sources: [fused_add_rms_norm.cc]
  - operator: gemm
    slot: 2
    symbol: aten::Gemm
    sources: [gemm.cc]
  - operator: gemm
    slot: 8
    symbol: aten::Gemm
    sources: [gemm.cc]
  - operator: reshape_and_cache_flash
    slot: 8
    symbol: aten::ReshapeAndCacheFlash
    sources: [reshape_and_cache_flash.cc]
  - operator: rms_norm
    slot: 8
    symbol: aten::RmsNorm
    sources: [rms_norm.cc]
  - operator: rotary_embedding
    slot: 1
    symbol: aten::RotaryEmbedding
    sources: [rotary_embedding.cc]
  - operator: rotary_embedding
    slot: 8
    symbol: aten::RotaryEmbedding
    sources: [rotary_embedding.cc]
  - operator: silu_and_mul
    slot: 8
    symbol: aten::SiluAndMul
    sources: [silu_and_mul.cc]
  - operator: top_k_top_p_sampling_from_logits
    slot: 8
    symbol: aten::TopKTopPSamplingFromLogits
    sources: [top_k_top_p_sampling_from_logits.cc]
  - operator: fused_linear
    slot: 8
    symbol: aten::FusedLinear
    sources: [fused_linear.cc]
  - operator: rotary_and_cache
    slot: 8
    symbol: aten::RotaryAndCache
    sources: [rotary_and_cache.cc]
  - operator: reshape_and_cache
    slot: 1
    symbol: aten::ReshapeAndCache
    sources: [reshape_and_cache.cc]
  - operator: scaled_dot_product_attention
    slot: 1
    symbol: aten::ScaledDotProductAttention
    sources: [scaled_dot_product_attention.cc]
