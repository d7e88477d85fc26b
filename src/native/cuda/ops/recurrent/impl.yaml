platforms: [cuda]
implementations:
  - operator: causal_conv1d
    slot: 0
    symbol: cuda::CausalConv1d
    sources: [causal_conv1d.cu]
  - operator: fused_gated_delta_net_gating
    slot: 0
    symbol: cuda::FusedGatedDeltaNetGating
    sources: [fused_gated_delta_net_gating.cu]
