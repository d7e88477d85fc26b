signature: relu_infinilm(Tensor input) -> Tensor out
adapts: relu
aliasing: any
doc: |
  Deprecated: use `relu`.
