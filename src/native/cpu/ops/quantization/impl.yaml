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
