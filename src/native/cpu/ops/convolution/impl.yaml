platforms: [cpu]
implementations:
  - operator: convolution
    slot: 0
    symbol: cpu::{isa}::Convolution
    simd_sources: [convolution.cc]
    sources: [src/native/shared/ops/convolution/convolution.cu, src/native/shared/temporaries.cc]
    calls: [copy, matmul]
