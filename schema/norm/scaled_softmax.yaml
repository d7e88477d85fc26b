signature: scaled_softmax(Tensor input, float scale) -> Tensor out
aliasing: exact
doc: |
  Deprecated: use `softmax`. Computes the softmax of input * scale along the last dimension.
