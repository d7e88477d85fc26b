signature: sigmoid(Tensor input) -> Tensor out
aliasing: {out: [input]}
doc: |
  Computes 1 / (1 + exp(-x)).
