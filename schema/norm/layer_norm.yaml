signature: >-
  layer_norm(Tensor input, Tensor? weight, Tensor? bias, float32 eps=1e-5, Tensor!? residual)
  -> Tensor out
shorthands:
  - layer_norm(Tensor input, Tensor? weight, Tensor? bias, float32 eps) -> Tensor out
aliasing: {out: [input]}
doc: |
  Computes (x - mean) / sqrt(variance + eps) * weight + bias over the last dimension, in float32,
  rounded once. `weight` and `bias` share a float dtype, which may differ from that of `input`.
  With a `residual` like `input`, it first does residual += input, and norms that rounded sum.
  Pass it by name unless `out` follows.
example: |
  >>> ops.layer_norm(np.float32([[1, 5]]), np.float32([1, 2])).round(3).tolist()
  [[-1.0, 2.0]]
