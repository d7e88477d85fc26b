platforms: [cuda]
implementations:
  - operator: causal_conv1d
    slot: 0
    symbol: shared::CausalConv1d
    sources: [causal_conv1d.cu]
  - operator: chunk_gated_delta_rule
    slot: 0
    symbol: shared::ChunkGatedDeltaRule
    sources: [chunk_gated_delta_rule.cu]
  - operator: fused_gated_delta_net_gating
    slot: 0
    symbol: shared::FusedGatedDeltaNetGating
    sources: [fused_gated_delta_net_gating.cu]
