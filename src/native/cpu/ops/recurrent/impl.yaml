platforms: [cpu]
implementations:
  - operator: causal_conv1d
    slot: 0
    symbol: cpu::{isa}::CausalConv1d
    simd_sources: [causal_conv1d.cc]
  - operator: chunk_gated_delta_rule
    slot: 0
    symbol: cpu::{isa}::ChunkGatedDeltaRule
    simd_sources: [chunk_gated_delta_rule.cc]
  - operator: fused_gated_delta_net_gating
    slot: 0
    symbol: cpu::{isa}::FusedGatedDeltaNetGating
    simd_sources: [fused_gated_delta_net_gating.cc]
