signature: sigmoid(Tensor input) -> Tensor out
aliasing: exact
doc: |
  Computes 1 / (1 + exp(-x)).
