signature: >-
  swigluoai_and_mul(Tensor input, float32 alpha=1.702, float32 limit=7.0, bool interleaved=True)
  -> Tensor out
more_shorthands:
  - swigluoai_and_mul(Tensor input) -> Tensor out
outputs:
  out: new([*input.shape[:-1], input.shape[-1] // 2])
doc: |
  gpt-oss's clamped SwiGLU, from [..., 2H] to [..., H]: (u + 1) * g * sigmoid(alpha * g), where the
  gate g is cut to at most `limit`, and u to within it. Gates are the even channels, or without
  `interleaved` the first half.
