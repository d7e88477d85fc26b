platforms: [cpu]
implementations:
  - operator: gemm
    slot: 0
    symbol: cpu::{isa}::Gemm
    simd_sources: [gemm.cc, multiply.cc]
  - operator: linear
    slot: 0
    symbol: cpu::{isa}::Linear
    simd_sources: [linear.cc, multiply.cc]
  - operator: matmul
    slot: 0
    symbol: cpu::{isa}::Matmul
    simd_sources: [matmul.cc, multiply.cc]
  - operator: fused_linear
    slot: 0
    symbol: cpu::{isa}::FusedLinear
    simd_sources: [fused_linear.cc]
    calls: [add, linear, rms_norm, silu_and_mul]
