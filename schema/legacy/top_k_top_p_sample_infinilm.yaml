signature: >-
  top_k_top_p_sample_infinilm(Tensor logits, Tensor(int)? k, Tensor(float)? p, uint64 seed,
  uint64 offset) -> Tensor out
adapts: top_k_top_p_sampling_from_logits
host_tensors: [k, p]
doc: |
  Deprecated: use `top_k_top_p_sampling_from_logits`. This is `top_k_top_p_sampler` with a seed.
