platforms: [cpu]
implementations:
  - operator: argmax
    slot: 0
    symbol: cpu::{isa}::Argmax
    simd_sources: [argmax.cc]
  - operator: top_k_top_p_sampling_from_logits
    slot: 0
    symbol: cpu::{isa}::TopKTopPSamplingFromLogits
    simd_sources: [top_k_top_p_sampling_from_logits.cc]
    sources: [ranks.cc]
  - operator: random_sample_infinilm
    slot: 0
    symbol: cpu::RandomSampleInfinilm
    sources: [random_sample_infinilm.cc, ranks.cc]
