signature: >-
  add_rms_norm(Tensor input, Tensor residual, Tensor weight, float32? eps) -> Tensor out,
  Tensor residual_out
shorthands:
  - add_rms_norm(Tensor input, Tensor residual, Tensor weight) -> Tensor out, Tensor residual_out
aliasing: {out: [input, residual, weight], residual_out: [input, residual]}
doc: |
  Deprecated: use `fused_add_rms_norm`. Stores input + residual in `residual_out`, and the
  `rms_norm` of that rounded sum in `out`. `eps` is 1e-6 if left out.
