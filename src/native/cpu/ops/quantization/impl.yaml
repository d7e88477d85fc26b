platforms: [cpu]
implementations:
  - operator: quantized_linear
    slot: 0
    symbol: cpu::{isa}::QuantizedLinear
    simd_sources: [quantized_linear.cc, multiply.cc, int8_product.cc]
    sources:
      - weight_tiles.cc
      - src/native/shared/ops/quantization/in_steps.cu
      - src/native/shared/ops/matmul/fused_linear.cc
      - src/native/shared/temporaries.cc
    calls: [add, fused_linear, linear, rms_norm, silu_and_mul]
  - operator: quantize
    slot: 0
    symbol: cpu::{isa}::Quantize
    simd_sources: [quantize.cc, quantize_rows.cc]
  - operator: rms_norm_quantize
    slot: 0
    symbol: cpu::{isa}::RmsNormQuantize
    simd_sources: [rms_norm_quantize.cc, quantize_rows.cc]
    sources: [src/native/shared/temporaries.cc]
  - operator: silu_and_mul_quantize
    slot: 0
    symbol: cpu::{isa}::SiluAndMulQuantize
    simd_sources: [silu_and_mul_quantize.cc, quantize_rows.cc]
    sources: [src/native/shared/temporaries.cc]
