platforms: [cpu, cuda]
implementations:
  - operator: rejection_sample
    slot: 0
    symbol: shared::RejectionSample
    sources: [rejection_sample.cu, ../../temporaries.cc]
