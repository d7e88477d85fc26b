signature: >-
  quantize(Tensor input, Tensor? scale, ScalarType? dtype, int group_size=0, bool per_tensor=False,
  bool ue8m0=False) -> Tensor out, Tensor scales
aliasing: {scales: [scale]}
outputs:
  out: new(input.shape, float8_e4m3fn if dtype is None else dtype)
  scales: >-
    new([1] if per_tensor
    else [*out.shape[:-1], ceil_div(out.shape[-1], group_size) if group_size > 0 else 1], float32)
doc: |
  Rounds `input` / scale to the nearest float8_e4m3fn, or with that `dtype` int8, saturating at ±448
  or ±127. There is a float32 scale for each `group_size` channels of a row, of which the last group
  may be short; with 0 or -1 for each row; or with `per_tensor` one for all. Each is the largest
  magnitude, at least 1e-10, over 448 or 127, and with `ue8m0` is rounded up to a power of two. A
  static `scale` takes their place, and is broadcast to `scales`. It must be positive, which is not
  checked.
example: |
  >>> codes, scales = ops.quantize(np.float32([[254, -100, 3]]), dtype=np.int8)
  >>> codes.tolist(), scales.tolist()
  ([[127, -50, 2]], [[2.0]])
