platforms: [portable]
shared_sources: [../../temporaries.cc]
implementations:
  - operator: quantize
    slot: 0
    symbol: shared::Quantize
    sources: [quantize.cu]
  - operator: rms_norm_quantize
    slot: 0
    symbol: shared::RmsNormQuantize
    sources: [rms_norm_quantize.cc]
    calls: [add, quantize, rms_norm]
  - operator: silu_and_mul_quantize
    slot: 0
    symbol: shared::SiluAndMulQuantize
    sources: [silu_and_mul_quantize.cc]
    calls: [quantize, silu_and_mul]
