transport: tvm_ffi
platforms: [nvidia]
implementations:
  - operator: top_k_top_p_sampling_from_logits
    slot: 16
    library: flashinfer_sampling
    symbol: linked::flashinfer::TopKTopPSamplingFromLogits
    sources: [top_k_top_p_sampling_from_logits.cu]
    required_symbols:
      - __tvm_ffi_softmax
      - __tvm_ffi_top_k_mask_logits
      - __tvm_ffi_top_k_top_p_sampling_from_probs
      - __tvm_ffi_top_p_sampling_from_probs
