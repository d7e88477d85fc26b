platforms: [portable]
shared_sources:
  - multiply.cu
  - vendor_blas.cc
  - ../elementwise/cast_tensor.cu
  - ../elementwise/copy_tensor.cu
implementations:
  - operator: gemm
    slot: 0
    symbol: cuda::Gemm
    sources: [gemm.cc]
  - operator: linear
    slot: 0
    symbol: cuda::Linear
    sources: [linear.cc]
  - operator: matmul
    slot: 0
    symbol: cuda::Matmul
    sources: [matmul.cc]
  - operator: fused_linear
    slot: 0
    symbol: cuda::FusedLinear
    sources:
      - fused_linear.cc
      - long_sums.cu
      - src/native/shared/ops/matmul/fused_linear.cc
      - src/native/shared/temporaries.cc
    calls: [add, linear, rms_norm, silu_and_mul]
