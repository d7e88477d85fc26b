signature: softmax_infinilm(Tensor input, int dim, ScalarType? dtype) -> Tensor out
adapts: softmax
aliasing: {out: [input]}
doc: |
  Deprecated: use `softmax`.
