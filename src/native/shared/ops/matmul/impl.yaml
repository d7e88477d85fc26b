platforms: [portable]
shared_sources: [../../temporaries.cc]
implementations:
  - operator: cutlass_scaled_mm
    slot: 0
    symbol: shared::CutlassScaledMm
    sources: [cutlass_scaled_mm.cu]
    calls: [cast, matmul]
