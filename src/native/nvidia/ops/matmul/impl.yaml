platforms: [nvidia]
sm90a_sources: [sm90.cu, ../../tensor_map.cc]
shared_sources:
  - blas.cc
  - choice.cc
  - kernels.cc
  - ../../product/sm90/tiling.cc
  - src/native/cuda/ops/matmul/multiply.cu
  - plan.cc
  - thin.cu
  - ../../cublaslt.cc
  - src/native/cuda/ops/elementwise/copy_tensor.cu
implementations:
  - operator: gemm
    slot: 0
    symbol: cuda::Gemm
    sources: [src/native/cuda/ops/matmul/gemm.cc]
  - operator: gemm  # The slot that callers know as cuBLASLt's.
    slot: 1
    symbol: cuda::Gemm
    sources: [src/native/cuda/ops/matmul/gemm.cc]
  - operator: linear
    slot: 0
    symbol: cuda::Linear
    sources: [src/native/cuda/ops/matmul/linear.cc]
  - operator: matmul
    slot: 0
    symbol: cuda::Matmul
    sources: [src/native/cuda/ops/matmul/matmul.cc]
  - operator: fused_linear
    slot: 0
    symbol: nvidia::FusedLinear
    sources:
      - fused_linear.cc
      - src/native/cuda/ops/matmul/fused_linear.cc
      - src/native/cuda/ops/matmul/long_sums.cu
      - src/native/shared/ops/matmul/fused_linear.cc
      - src/native/shared/temporaries.cc
    calls: [add, linear, rms_norm, silu_and_mul]
