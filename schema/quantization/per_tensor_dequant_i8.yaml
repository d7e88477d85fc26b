signature: per_tensor_dequant_i8(Tensor! x, Tensor packed, Tensor scale, Tensor? zero)
doc: |
  Sets the floats `x` to (`packed` - `zero`) * `scale`, for int8 `packed` and single float32 terms.
