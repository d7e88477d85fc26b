signature: sigmoid_infinilm(Tensor input) -> Tensor out
adapts: sigmoid
aliasing: {out: [input]}
doc: |
  Deprecated: use `sigmoid`.
