signature: scaled_softmax_infinilm(Tensor input, float scale) -> Tensor out
adapts: scaled_softmax
aliasing: {out: [input]}
doc: |
  Deprecated: use `scaled_softmax`.
