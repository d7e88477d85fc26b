platforms: [cuda]
shared_sources: [quantize_groups.cu, ../../temporaries.cc]
implementations:
  - operator: quantize
    slot: 0
    symbol: shared::Quantize
    sources: [quantize.cc]
  - operator: rms_norm_quantize
    slot: 0
    symbol: shared::RmsNormQuantize
    sources: [rms_norm_quantize.cc]
    calls: [add, rms_norm]
  - operator: silu_and_mul_quantize
    slot: 0
    symbol: shared::SiluAndMulQuantize
    sources: [silu_and_mul_quantize.cc]
    calls: [silu_and_mul]
