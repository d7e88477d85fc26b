signature: >-
  fused_add_rms_norm(Tensor! input, Tensor! residual, Tensor? weight, float32 epsilon=1e-6,
  float32 weight_offset=0.0)
shorthands:
  - fused_add_rms_norm(Tensor! input, Tensor! residual, Tensor? weight, float32 epsilon=1e-6)
doc: |
  Stores input + residual in `residual`, and the `rms_norm` of that rounded sum in `input`.
  `weight` has the dtype of `input`. None means ones, and no `weight_offset`.
example: |
  >>> x, residual = np.float32([[1, -5]]), np.float32([[3, 1]])
  >>> ops.fused_add_rms_norm(x, residual)
  >>> x.round(3).tolist(), residual.tolist()
  ([[1.0, -1.0]], [[4.0, -4.0]])
