signature: >-
  adjust_logits(Tensor logits, Tensor? bitmask, Tensor? bitmask_rows, Tensor? bias,
  Tensor? bias_tokens, Tensor? prompt_tokens, Tensor? output_tokens,
  Tensor|float? repetition_penalty, Tensor|float? frequency_penalty,
  Tensor|float? presence_penalty) -> Tensor out
host_tensors: [repetition_penalty, frequency_penalty, presence_penalty]
aliasing: {out: [logits]}
outputs:
  out: new(logits.shape, float32)
doc: |
  Applies a grammar's mask, a bias and penalties to `logits` [B, V], in float32. A token whose bit
  is clear in the int32 `bitmask` [B, ceil(V / 32)] gets -inf; with `bitmask_rows` [M], the mask has
  M rows, for those rows of `logits`. `bias` is [V] or [B, V], or [B, L] for `bias_tokens` [B, L].
  A token of `prompt_tokens` or `output_tokens` [B, any] is then divided by `repetition_penalty`, or
  multiplied if it is negative. One that is n > 0 times in `output_tokens` loses
  n * frequency_penalty + presence_penalty. Tokens outside [0, V) are padding. A penalty is a number
  or [B].
example: |
  >>> logits, history = np.float32([[2, -2, 1]]), np.int32([[0, 0, 1, 1]])
  >>> ops.adjust_logits(
  ...     logits, output_tokens=history, repetition_penalty=2).tolist()
  [[1.0, -4.0, 1.0]]
