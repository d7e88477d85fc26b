platforms: [nvidia]
implementations:
  - operator: moe_wna16_gemm
    slot: 0
    symbol: nvidia::MoeWna16Gemm
    sources: [moe_wna16_gemm.cu, src/native/shared/ops/moe/wna16/moe_wna16_gemm.cu]
    calls: [fill]
  - operator: moe_wna16_marlin_gemm
    slot: 0
    symbol: nvidia::MoeWna16MarlinGemm
    sources: [moe_wna16_marlin_gemm.cu]
