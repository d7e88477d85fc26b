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
  - operator: fused_moe
    slot: 0
    symbol: cpu::{isa}::FusedMoe
    simd_sources:
      - fused_moe.cc
      - grouped_product.cc
      - ../quantization/multiply.cc
      - ../quantization/int8_product.cc
    sources:
      - sorted_routes.cc
      - ../quantization/weight_tiles.cc
      - src/native/shared/temporaries.cc
    calls: [linear]
  - operator: grouped_linear
    slot: 0
    symbol: cpu::{isa}::GroupedLinear
    simd_sources:
      - grouped_linear.cc
      - grouped_product.cc
      - ../quantization/multiply.cc
      - ../quantization/int8_product.cc
    sources:
      - sorted_routes.cc
      - ../quantization/weight_tiles.cc
      - src/native/shared/temporaries.cc
    calls: [linear]
