platforms: [cuda]
implementations:
  - operator: rms_norm
    slot: 0
    symbol: cuda::RmsNorm
    sources: [rms_norm.cu]
  - operator: fused_add_rms_norm
    slot: 0
    symbol: cuda::FusedAddRmsNorm
    sources: [fused_add_rms_norm.cu]
  - operator: softmax
    slot: 0
    symbol: cuda::Softmax
    sources: [softmax.cu, ../elementwise/cast_tensor.cu]
  - operator: layer_norm
    slot: 0
    symbol: cuda::LayerNorm
    sources: [layer_norm.cu]
  - operator: gated_rms_norm
    slot: 0
    symbol: cuda::GatedRmsNorm
    sources: [gated_rms_norm.cu]
