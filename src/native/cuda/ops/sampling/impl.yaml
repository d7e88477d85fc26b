platforms: [cuda]
implementations:
  - operator: argmax
    slot: 0
    symbol: cuda::Argmax
    sources: [argmax.cu]
  - operator: top_k_top_p_sampling_from_logits
    slot: 0
    symbol: cuda::TopKTopPSamplingFromLogits
    sources: [top_k_top_p_sampling_from_logits.cu, draw.cu, survey.cu]
  - operator: random_sample_infinilm
    slot: 0
    symbol: cuda::RandomSampleInfinilm
    sources: [random_sample_infinilm.cu]
  - operator: adjust_logits
    slot: 0
    symbol: cuda::AdjustLogits
    sources: [adjust_logits.cu]
  - operator: filter_logits
    slot: 0
    symbol: cuda::FilterLogits
    sources: [filter_logits.cu, survey.cu]
  - operator: token_logprobs
    slot: 0
    symbol: cuda::TokenLogprobs
    sources: [token_logprobs.cc, logprobs.cu, survey.cu]
  - operator: sample_tokens
    slot: 0
    symbol: cuda::SampleTokens
    sources:
      - sample_tokens.cu
      - draw.cu
      - logprobs.cu
      - survey.cu
      - src/native/shared/ops/sampling/in_steps.cc
      - src/native/shared/temporaries.cc
    calls: [adjust_logits, filter_logits, token_logprobs]
