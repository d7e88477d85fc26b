signature: top_k_top_p_sampler(Tensor logits, Tensor(int)? k, Tensor(float)? p) -> Tensor out
adapts: top_k_top_p_sampling_from_logits
host_tensors: [k, p]
doc: |
  Deprecated: use `top_k_top_p_sampling_from_logits`, which this is with no seed. `k` and `p` are
  [1] or [B], and None turns that filter off.
