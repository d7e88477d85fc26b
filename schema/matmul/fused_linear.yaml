signature: >-
  fused_linear(Tensor input, Tensor weight, Tensor? bias, Tensor? norm_weight, Tensor? residual,
  float32 eps=1e-6, bool gated=False, float32 norm_offset=0.0) -> Tensor out
shorthands:
  - >-
    fused_linear(Tensor input, Tensor weight, Tensor? bias, Tensor? norm_weight, Tensor? residual,
    float32 eps=1e-6, bool gated=False) -> Tensor out
aliasing: {out: [residual]}
outputs:
  out: new([*input.shape[:-1], weight.shape[0] // (2 if gated else 1)])
doc: |
  Computes `linear`, with the steps that surround it in a transformer. With `norm_weight` [K],
  `rms_norm` comes first, with `norm_offset` as its `weight_offset`. With `gated`, `silu_and_mul`
  follows, so `weight` [2H, K] gives [..., H]. Last, `residual` is added; it may be `out` itself.
  A step may skip its rounding to the dtype.
example: |
  >>> x, weight = np.float32([[3, 4]]), np.float32([[0, 1], [1, 0]])
  >>> ops.fused_linear(x, weight, residual=x).tolist()
  [[7.0, 7.0]]
