platforms: [cpu]
implementations:
  - operator: add
    slot: 0
    symbol: cpu::{isa}::Add
    simd_sources: [add.cc]
  - operator: mul
    slot: 0
    symbol: cpu::{isa}::Mul
    simd_sources: [mul.cc]
  - operator: cast
    slot: 0
    symbol: cpu::{isa}::Cast
    simd_sources: [cast.cc, cast_tensor.cc]
    sources: [convert.cc]
  - operator: copy
    slot: 0
    symbol: cpu::Copy
    sources: [copy.cc]
  - operator: silu_and_mul
    slot: 0
    symbol: cpu::{isa}::SiluAndMul
    simd_sources: [silu_and_mul.cc]
  - operator: relu
    slot: 0
    symbol: cpu::{isa}::Relu
    simd_sources: [relu.cc]
  - operator: sigmoid
    slot: 0
    symbol: cpu::{isa}::Sigmoid
    simd_sources: [sigmoid.cc]
  - operator: silu
    slot: 0
    symbol: cpu::{isa}::Silu
    simd_sources: [silu.cc]
  - operator: gelu
    slot: 0
    symbol: cpu::{isa}::Gelu
    simd_sources: [gelu.cc]
  - operator: swiglu
    slot: 0
    symbol: cpu::{isa}::Swiglu
    simd_sources: [swiglu.cc]
  - operator: fill
    slot: 0
    symbol: cpu::Fill
    sources: [fill.cc]
  - operator: geglu
    slot: 0
    symbol: cpu::{isa}::Geglu
    simd_sources: [geglu.cc]
  - operator: swigluoai_and_mul
    slot: 0
    symbol: cpu::{isa}::SwigluoaiAndMul
    simd_sources: [swigluoai_and_mul.cc]
  - operator: quick_gelu
    slot: 0
    symbol: cpu::{isa}::QuickGelu
    simd_sources: [quick_gelu.cc]
  - operator: softcap
    slot: 0
    symbol: cpu::{isa}::Softcap
    simd_sources: [softcap.cc]
  - operator: mul_scalar
    slot: 0
    symbol: cpu::{isa}::MulScalar
    simd_sources: [mul_scalar.cc]
