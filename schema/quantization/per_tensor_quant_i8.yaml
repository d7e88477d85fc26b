signature: per_tensor_quant_i8(Tensor x, Tensor! packed, Tensor! scale, Tensor? zero, bool is_static)
adapts: quantize
doc: |
  `quantize` to int8 with one `scale` [1], under the original's name. The scale is read if
  `is_static`, and otherwise chosen. A `zero` point is not supported.
