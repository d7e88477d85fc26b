platforms: [nvidia]
sm90a_sources: [sm90.cu, tiles/kernel.cu, ../../tensor_map.cc]
implementations:
  - operator: cutlass_scaled_mm
    slot: 0
    symbol: nvidia::CutlassScaledMm
    sources:
      - cutlass_scaled_mm.cc
      - choice.cc
      - ../../product/sm90/tiling.cc
      - sm80.cu
      - thin.cu
      - src/native/shared/ops/matmul/cutlass_scaled_mm.cu
      - src/native/shared/temporaries.cc
    calls: [cast, matmul]
