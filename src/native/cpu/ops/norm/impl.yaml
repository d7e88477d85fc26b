platforms: [cpu]
implementations:
  - operator: rms_norm
    slot: 0
    symbol: cpu::{isa}::RmsNorm
    simd_sources: [rms_norm.cc]
  - operator: fused_add_rms_norm
    slot: 0
    symbol: cpu::{isa}::FusedAddRmsNorm
    simd_sources: [fused_add_rms_norm.cc]
  - operator: softmax
    slot: 0
    symbol: cpu::{isa}::Softmax
    simd_sources: [softmax.cc, ../elementwise/cast_tensor.cc]
    sources: [../elementwise/convert.cc]
  - operator: layer_norm
    slot: 0
    symbol: cpu::{isa}::LayerNorm
    simd_sources: [layer_norm.cc]
  - operator: gated_rms_norm
    slot: 0
    symbol: cpu::{isa}::GatedRmsNorm
    simd_sources: [gated_rms_norm.cc]
