platforms: [nvidia]
shared_sources:
  - multiply.cu
  - plan.cc
  - thin.cu
  - ../../cublaslt.cc
  - ../../../cuda/ops/elementwise/copy_tensor.cu
implementations:
  - operator: gemm
    slot: 0
    symbol: nvidia::Gemm
    sources: [gemm.cc]
  - operator: gemm  # The slot that callers know as cuBLASLt's.
    slot: 1
    symbol: nvidia::Gemm
    sources: [gemm.cc]
  - operator: linear
    slot: 0
    symbol: nvidia::Linear
    sources: [linear.cc]
  - operator: matmul
    slot: 0
    symbol: nvidia::Matmul
    sources: [matmul.cc]
  - operator: fused_linear
    slot: 0
    symbol: nvidia::FusedLinear
    sources: [fused_linear.cc]
    calls: [add, linear, rms_norm, silu_and_mul]
