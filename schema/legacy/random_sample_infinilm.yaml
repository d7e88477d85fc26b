signature: >-
  random_sample_infinilm(Tensor logits, float32 random_val, float32 topp, int topk, float32
  temperature) -> Tensor out
outputs:
  out: new([], int64)
doc: |
  Deprecated: use `top_k_top_p_sampling_from_logits`. With c the descending cumulative softmax of
  the vector `logits` over `temperature`, picks the first token whose c reaches random_val *
  min(topp, c at rank `topk`). It is the best token if any of the floats is 0.
