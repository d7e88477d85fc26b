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
