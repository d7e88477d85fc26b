signature: silu(Tensor input) -> Tensor out
aliasing: exact
doc: |
  Computes x * sigmoid(x).
