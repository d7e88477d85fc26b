signature: fused_add_rms_norm(Tensor! input, Tensor! residual, Tensor? weight, float32 epsilon)
doc: |
  Stores input + residual in `residual`, and the `rms_norm` of that rounded sum in `input`.
  No `weight` means ones.
