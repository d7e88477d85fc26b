platforms: [cpu, portable]
implementations:
  - operator: moe_wna16_gemm
    slot: 0
    symbol: shared::MoeWna16Gemm
    sources: [moe_wna16_gemm.cu]
    calls: [fill]
  - operator: moe_wna16_marlin_gemm
    slot: 0
    symbol: shared::MoeWna16MarlinGemm
    sources: [moe_wna16_marlin_gemm.cu]
