platforms: [cpu]
implementations:
  - operator: argmax
    slot: 0
    symbol: cpu::{isa}::Argmax
    simd_sources: [argmax.cc]
  - operator: top_k_top_p_sampling_from_logits
    slot: 0
    symbol: cpu::{isa}::TopKTopPSamplingFromLogits
    simd_sources: [top_k_top_p_sampling_from_logits.cc, ranks.cc]
  - operator: random_sample_infinilm
    slot: 0
    symbol: cpu::{isa}::RandomSampleInfinilm
    simd_sources: [random_sample_infinilm.cc, ranks.cc]
  - operator: adjust_logits
    slot: 0
    symbol: cpu::{isa}::AdjustLogits
    simd_sources: [adjust_logits.cc]
  - operator: filter_logits
    slot: 0
    symbol: cpu::{isa}::FilterLogits
    simd_sources: [filter_logits.cc, ranks.cc]
  - operator: token_logprobs
    slot: 0
    symbol: cpu::{isa}::TokenLogprobs
    simd_sources: [token_logprobs.cc, ranks.cc]
  - operator: sample_tokens
    slot: 0
    symbol: cpu::{isa}::SampleTokens
    simd_sources: [sample_tokens.cc, ranks.cc]
    sources:
      - src/native/shared/ops/sampling/in_steps.cc
      - src/native/shared/temporaries.cc
    calls: [adjust_logits, filter_logits, token_logprobs]
