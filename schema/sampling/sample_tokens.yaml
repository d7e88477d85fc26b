signature: >-
  sample_tokens(Tensor logits, Tensor|float? temperature, Tensor|int? top_k, Tensor|float? top_p,
  Tensor|float? min_p, Tensor|int? seed, Tensor|int? offset, Tensor? bitmask, Tensor? bitmask_rows,
  Tensor? bias, Tensor? bias_tokens, Tensor? prompt_tokens, Tensor? output_tokens,
  Tensor|float? repetition_penalty, Tensor|float? frequency_penalty,
  Tensor|float? presence_penalty, int? num_logprobs, bool processed_logprobs=False) -> Tensor out,
  Tensor? logprobs, Tensor? logprob_tokens
host_tensors:
  [temperature, top_k, top_p, min_p, seed, offset, repetition_penalty, frequency_penalty,
   presence_penalty]
outputs:
  out: new([logits.shape[0]], int32)
  logprobs: >-
    new([logits.shape[0], 1 + num_logprobs], float32) if num_logprobs is not None else None
  logprob_tokens: new(logprobs.shape, out.dtype) if num_logprobs is not None else None
doc: |
  Draws a token from each row of `logits` [B, V], after `adjust_logits` and `filter_logits`, or -1
  where nothing is allowed. `logits` stays as it is. Where `seed` or `offset` is [B], row b takes
  draw offset[b] of the stream of seed[b], whatever its batch; otherwise it takes draw offset + b.
  With `num_logprobs`, it also gives `token_logprobs` of `logits`, or with `processed_logprobs` of
  what it drew from.
example: |
  >>> logits = np.float32([[0, 9, 1], [8, 0, 2]])
  >>> allowed = np.int32([[0b101], [0]])
  >>> ops.sample_tokens(logits, temperature=0, bitmask=allowed).tolist()
  [2, -1]
