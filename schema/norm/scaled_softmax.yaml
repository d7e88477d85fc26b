signature: scaled_softmax(Tensor input, float scale) -> Tensor out
aliasing: {out: [input]}
doc: |
  Deprecated: use `softmax`. Computes the softmax of input * scale along the last dimension.
