platforms: [nvidia]
sm90a_sources: [sm90/packed_bfloat16.cu, sm90/packed_float16.cu, sm90/plain.cu, ../../tensor_map.cc]
shared_sources:
  - choice.cc
  - kernels.cc
  - sort.cu
  - thin/packed.cu
  - thin/plain.cu
  - ../moe_tiles/grouped_product.cu
  - src/native/cuda/ops/experts/grouped_product.cu
  - src/native/shared/temporaries.cc
implementations:
  - operator: fused_moe
    slot: 0
    symbol: nvidia::FusedMoe
    sources: [fused_moe.cc, sum.cu, thin/down_and_sum.cu, src/native/cuda/ops/experts/fused_moe.cu]
    calls: [moe_align_block_size]
  - operator: grouped_linear
    slot: 0
    symbol: nvidia::GroupedLinear
    sources: [grouped_linear.cc]
    calls: [moe_align_block_size]
