signature: rms_norm(Tensor input, Tensor weight, float32 eps) -> Tensor out
shorthands:
  - signature: rms_norm(Tensor input, Tensor weight) -> Tensor out
    fills: {eps: 1.0e-6}
aliasing: exact
doc: |
  Computes x * weight / sqrt(mean(x^2) + eps) over the last dimension, in float32, rounded once.
  `weight` may have another float dtype than `input`. `eps` is 1e-6 if left out.
