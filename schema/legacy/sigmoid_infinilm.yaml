signature: sigmoid_infinilm(Tensor input) -> Tensor out
adapts: sigmoid
aliasing: exact
doc: |
  Deprecated: use `sigmoid`.
