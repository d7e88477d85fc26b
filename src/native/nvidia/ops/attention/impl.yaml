platforms: [nvidia]
shared_sources:
  - attend.cc
  - choice.cc
  - decode/bfloat16.cu
  - decode/float16.cu
  - sm80/bfloat16.cu
  - sm80/float16.cu
  - split/merge.cu
  - split/sharing.cc
  - src/native/cuda/ops/attention/portable/attend.cu
sm90a_sources:
  - cache_maps.cc
  - cluster/kernel.cu
  - latent/kernel.cu
  - sm90/bfloat16.cu
  - sm90/bfloat16_general.cu
  - sm90/float16.cu
  - sm90/float16_general.cu
  - sm90/plan.cc
  - ../../tensor_map.cc
implementations:
  - operator: flash_attn_varlen_func
    slot: 0
    symbol: cuda::FlashAttnVarlenFunc
    sources: [src/native/cuda/ops/attention/flash_attn_varlen_func.cc]
  - operator: flash_attn_with_kvcache
    slot: 0
    symbol: cuda::FlashAttnWithKvcache
    sources:
      - src/native/cuda/ops/attention/flash_attn_with_kvcache.cc
      - src/native/cuda/ops/attention/append.cu
  - operator: flash_mla_with_kvcache
    slot: 0
    symbol: cuda::FlashMlaWithKvcache
    sources: [src/native/cuda/ops/attention/flash_mla_with_kvcache.cc]
