signature: >-
  filter_logits(Tensor logits, Tensor|float? temperature, Tensor|int? top_k, Tensor|float? top_p,
  Tensor|float? min_p, bool return_probs=False) -> Tensor out
host_tensors: [temperature, top_k, top_p, min_p]
aliasing: {out: [logits]}
outputs:
  out: new(logits.shape, float32)
doc: |
  Divides `logits` [B, V] by `temperature`, and gives -inf to the tokens that the filters drop, in
  float32. `min_p` keeps those at least that share as likely as the best, `top_k` the k best of
  them, and `top_p` the fewest of the rest that hold that share of their mass. A temperature of 0
  keeps the best alone. Where dividing a row's best logit would overflow, it is first subtracted
  from the row. Each parameter is a number or [B]. With `return_probs`, it gives the
  probabilities by which `sample_tokens` draws.
example: |
  >>> logits = np.float32([[3, 3, 1, 0]])
  >>> ops.filter_logits(logits, min_p=0.5, return_probs=True).tolist()
  [[0.5, 0.5, 0.0, 0.0]]
