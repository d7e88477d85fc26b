platforms: [cuda]
implementations:
  - operator: argmax
    slot: 0
    symbol: cuda::Argmax
    sources: [argmax.cu]
  - operator: top_k_top_p_sampling_from_logits
    slot: 0
    symbol: cuda::TopKTopPSamplingFromLogits
    sources: [top_k_top_p_sampling_from_logits.cu]
  - operator: random_sample_infinilm
    slot: 0
    symbol: cuda::RandomSampleInfinilm
    sources: [random_sample_infinilm.cu]
