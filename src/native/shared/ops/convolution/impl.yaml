platforms: [cuda]
shared_sources: [../../temporaries.cc]
implementations:
  - operator: convolution
    slot: 0
    symbol: shared::Convolution
    sources: [convolution.cu]
    calls: [copy, matmul]
