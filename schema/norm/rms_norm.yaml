signature: >-
  rms_norm(Tensor input, Tensor weight, float32 eps=1e-6, float32 weight_offset=0.0) -> Tensor out
shorthands:
  - rms_norm(Tensor input, Tensor weight) -> Tensor out
  - rms_norm(Tensor input, Tensor weight, float32 eps=1e-6) -> Tensor out
aliasing: {out: [input, weight]}
doc: |
  Computes x * weight / sqrt(mean(x^2) + eps) over the last dimension, in float32, rounded once.
  `weight` may have another float dtype than `input`. `weight_offset` is added to it in float32,
  so 1 gives the 1 + w of Gemma and Qwen3-Next.
example: |
  >>> ops.rms_norm(np.float32([[4, -4]]), np.float32([1, 2])).round(3).tolist()
  [[1.0, -2.0]]
