signature: softmax_infinilm(Tensor input, int dim, ScalarType? dtype) -> Tensor out
adapts: softmax
aliasing: exact
doc: |
  Deprecated: use `softmax`.
