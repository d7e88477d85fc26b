signature: >-
  rms_norm_quantize(Tensor input, Tensor weight, Tensor!? residual, float32 eps=1e-6, Tensor? scale,
  ScalarType? dtype, int group_size=0, bool per_tensor=False, bool ue8m0=False) -> Tensor out,
  Tensor scales
outputs:
  out: new(input.shape, float8_e4m3fn if dtype is None else dtype)
  scales: >-
    new([1] if per_tensor
    else [*out.shape[:-1], ceil_div(out.shape[-1], group_size) if group_size > 0 else 1], float32)
doc: |
  `quantize` of `rms_norm`'s result. A `residual` first takes in `input`, and is what is normed, as
  in `fused_add_rms_norm`; `input` stays as it is.
