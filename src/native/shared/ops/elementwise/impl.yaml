platforms: [cpu, cuda]
implementations:
  - operator: gelu_and_mul
    slot: 0
    symbol: shared::GeluAndMul
    sources: [gelu_and_mul.cc]
    calls: [geglu]
