signature: scaled_softmax_infinilm(Tensor input, float scale) -> Tensor out
adapts: scaled_softmax
aliasing: exact
doc: |
  Deprecated: use `scaled_softmax`.
