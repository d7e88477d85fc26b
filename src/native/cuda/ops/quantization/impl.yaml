platforms: [portable]
implementations:
  - operator: quantized_linear
    slot: 0
    symbol: cuda::QuantizedLinear
    sources:
      - quantized_linear.cu
      - src/native/shared/ops/quantization/in_steps.cu
      - src/native/shared/ops/matmul/fused_linear.cc
      - src/native/shared/temporaries.cc
    calls: [add, fused_linear, linear, rms_norm, silu_and_mul]
