signature: >-
  silu_and_mul_quantize(Tensor input, Tensor? scale, ScalarType? dtype, int group_size=0,
  bool per_tensor=False, bool ue8m0=False) -> Tensor out, Tensor scales
outputs:
  out: new([*input.shape[:-1], input.shape[-1] // 2], float8_e4m3fn if dtype is None else dtype)
  scales: >-
    new([1] if per_tensor
    else [*out.shape[:-1], ceil_div(out.shape[-1], group_size) if group_size > 0 else 1], float32)
doc: |
  `quantize` of `silu_and_mul`'s result.
