platforms: [cuda]
implementations:
  - operator: fused_gated_delta_net_gating
    slot: 0
    symbol: shared::FusedGatedDeltaNetGating
    sources: [fused_gated_delta_net_gating.cu]
