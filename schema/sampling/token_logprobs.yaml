signature: >-
  token_logprobs(Tensor logits, Tensor tokens, int num_logprobs=0) -> Tensor logprobs,
  Tensor logprob_tokens
outputs:
  logprobs: new([logits.shape[0], 1 + num_logprobs], float32)
  logprob_tokens: new(logprobs.shape, tokens.dtype)
doc: |
  For each row of `logits` [B, V], the log-probability of its token in `tokens` [B], and then those
  of its `num_logprobs` best, best first. `logprob_tokens` names them. A token outside [0, V) has
  -inf.
example: |
  >>> logits = np.float32([[0, 50, 9]])
  >>> logprobs, tokens = ops.token_logprobs(logits, np.int32([2]), 1)
  >>> logprobs.tolist(), tokens.tolist()
  ([[-41.0, 0.0]], [[2, 1]])
