platforms: [cuda]
implementations:
  - operator: causal_conv1d
    slot: 0
    symbol: cuda::CausalConv1d
    sources: [causal_conv1d.cu]
