platforms: [cpu]
implementations:
  - operator: moe_align_block_size
    slot: 0
    symbol: cpu::MoeAlignBlockSize
    sources: [moe_align_block_size.cc]
  - operator: moe_sum
    slot: 0
    symbol: cpu::{isa}::MoeSum
    simd_sources: [moe_sum.cc]
