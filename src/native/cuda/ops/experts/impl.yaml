platforms: [portable]
implementations:
  - operator: fused_moe
    slot: 0
    symbol: cuda::FusedMoe
    sources: [fused_moe.cu, grouped_product.cu, src/native/shared/temporaries.cc]
    calls: [moe_align_block_size]
  - operator: grouped_linear
    slot: 0
    symbol: cuda::GroupedLinear
    sources: [grouped_linear.cc, grouped_product.cu, src/native/shared/temporaries.cc]
    calls: [moe_align_block_size]
