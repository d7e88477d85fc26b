# What selections and calls written for the original assume of it.

# Its operators that we do not have. Listing one gets a warning, where any other
# unknown name is taken for a mistake.
lacking: [
  deepseek_moe, deepseek_v4_sparse_mla, deepseek_v4_store_mla, fused_marlin_moe,
  lightning_attention_infinilm, mamba_selective_scan, marlin_gemm, moe_align, moe_fused_gate,
  moe_topk_softmax, pad, paged_attention_v1, prepare_moe_input, row_l2_normalize, w4_marlin_gemm,
  w4_marlin_parameters, w4_marlin_repack,
]

# It links these into slot 16, for which we have no provider. A selection that
# asks for that slot gets slot 0, and a warning.
linked: [
  awq_marlin_repack, get_cutlass_moe_mm_data, gptq_marlin_repack, moe_wna16_gemm,
  moe_wna16_marlin_gemm,
]

# Its default slot for these is ATen's, which takes dropout, float64 and
# integers. So a call that names no slot goes there if ours refuses it.
automatic: [linear, matmul, scaled_dot_product_attention]

# What INFINI_OPS_SMOKE_BUILD selects.
smoke: [
  abs, add, cast, cat, causal_softmax, clamp, exp, gemm, linear, matmul, mul, relu, rms_norm,
  silu_and_mul, swiglu,
]

# In `ops.json`, its header `src/<folder>/.../<operator>/*.h` stands for our
# kernels of these back ends or platforms.
folders:
  native/cpu|cpu: [cpu]
  native/cuda|cuda: [nvidia, metax, iluvatar, moore, hygon]
  native/nvidia|nvidia: [nvidia]
  native/ascend|ascend: [ascend]
  native/cambricon|cambricon: [cambricon]
  torch: [torch]
  linked: [linked]

# Headers that share their folder with another slot's.
slots:
  gemm/cublas.h: 0
  gemm/cublaslt.h: 1
