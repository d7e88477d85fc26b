signature: >-
  quantized_embedding(Tensor input, Tensor order, Tensor codes, Tensor group_scales,
  Tensor zero_points, Tensor row_scales) -> Tensor out
outputs:
  out: new([*input.shape, order.shape[0]], float32)
doc: |
  `embedding` with a packed weight [V, D], so that a tied head needs no second copy. It dequantizes
  the rows that the int32 or int64 `input` names, into [..., D]. `out` is float32 unless it is
  given as float16 or bfloat16.
example: |
  >>> packed = ops.quantize_weight(np.float32([[0, 15], [-30, 0]]), group_size=0)
  >>> ops.quantized_embedding(np.int64([1]), *packed).tolist()
  [[-30.0, 0.0]]
