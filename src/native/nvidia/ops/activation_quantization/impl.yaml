platforms: [nvidia]
shared_sources: [src/native/shared/temporaries.cc]
implementations:
  - operator: quantize
    slot: 0
    symbol: nvidia::Quantize
    sources:
      - quantize.cu
      - src/native/shared/ops/activation_quantization/quantize.cu
  - operator: rms_norm_quantize
    slot: 0
    symbol: nvidia::RmsNormQuantize
    sources:
      - rms_norm_quantize.cu
      - src/native/shared/ops/activation_quantization/rms_norm_quantize.cc
    calls: [add, quantize, rms_norm]
  - operator: silu_and_mul_quantize
    slot: 0
    symbol: nvidia::SiluAndMulQuantize
    sources:
      - silu_and_mul_quantize.cu
      - src/native/shared/ops/activation_quantization/silu_and_mul_quantize.cc
    calls: [quantize, silu_and_mul]
