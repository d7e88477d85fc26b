platforms: [nvidia]
sm90a_sources: [sm90_bfloat16.cu, sm90_float16.cu, ../../tensor_map.cc]
implementations:
  - operator: quantized_linear
    slot: 0
    symbol: nvidia::QuantizedLinear
    sources:
      - quantized_linear.cc
      - choice.cc
      - dequantize.cu
      - thin.cu
      - ../../product/sm90/packed_tiling.cc
      - src/native/cuda/ops/elementwise/copy_tensor.cu
      - src/native/cuda/ops/quantization/quantized_linear.cu
      - src/native/shared/ops/quantization/in_steps.cu
      - src/native/shared/ops/matmul/fused_linear.cc
      - src/native/shared/temporaries.cc
    calls: [add, fused_linear, linear, rms_norm, silu_and_mul]
