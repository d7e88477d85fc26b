platforms: [cpu, cuda]
implementations:
  - operator: topk_softmax
    slot: 0
    symbol: shared::TopkSoftmax
    sources: [topk_softmax.cc, route.cu]
  - operator: topk_sigmoid
    slot: 0
    symbol: shared::TopkSigmoid
    sources: [topk_sigmoid.cc, route.cu]
  - operator: grouped_topk
    slot: 0
    symbol: shared::GroupedTopk
    sources: [grouped_topk.cu]
  - operator: get_cutlass_moe_mm_data
    slot: 0
    symbol: shared::GetCutlassMoeMmData
    sources: [get_cutlass_moe_mm_data.cu, ../../temporaries.cc]
    calls: [moe_align_block_size]
