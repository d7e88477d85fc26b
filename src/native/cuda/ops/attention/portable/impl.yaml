platforms: [portable]
shared_sources: [attend.cu, only_kernel.cc]
implementations:
  - operator: flash_attn_varlen_func
    slot: 0
    symbol: cuda::FlashAttnVarlenFunc
    sources: [../flash_attn_varlen_func.cc]
  - operator: flash_attn_with_kvcache
    slot: 0
    symbol: cuda::FlashAttnWithKvcache
    sources: [../flash_attn_with_kvcache.cc, ../append.cu]
  - operator: flash_mla_with_kvcache
    slot: 0
    symbol: cuda::FlashMlaWithKvcache
    sources: [../flash_mla_with_kvcache.cc]
