platforms: [cuda]
implementations:
  - operator: moe_align_block_size
    slot: 0
    symbol: cuda::MoeAlignBlockSize
    sources: [moe_align_block_size.cu]
  - operator: moe_sum
    slot: 0
    symbol: cuda::MoeSum
    sources: [moe_sum.cu]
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
