platforms: [cpu, cuda]
shared_sources: [../../temporaries.cc]
implementations:
  - operator: add_rms_norm
    slot: 0
    symbol: shared::AddRmsNorm
    sources: [add_rms_norm.cc]
    calls: [add, rms_norm]
  - operator: causal_softmax
    slot: 0
    symbol: shared::CausalSoftmax
    sources: [causal_softmax.cu]
    calls: [softmax]
  - operator: scaled_softmax
    slot: 0
    symbol: shared::ScaledSoftmax
    sources: [scaled_softmax.cc]
    calls: [cast, fill, mul, softmax]
  - operator: fused_qk_rms_norm
    slot: 0
    symbol: shared::FusedQkRmsNorm
    sources: [fused_qk_rms_norm.cc]
    calls: [rms_norm]
