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
  - operator: cutlass_scaled_mm
    slot: 0
    symbol: cpu::{isa}::CutlassScaledMm
    simd_sources: [cutlass_scaled_mm.cc]
    sources: [src/native/shared/temporaries.cc]
  - operator: fused_linear
    slot: 0
    symbol: shared::FusedLinear
    sources: [src/native/shared/ops/matmul/fused_linear.cc, src/native/shared/temporaries.cc]
    calls: [add, linear, rms_norm, silu_and_mul]
