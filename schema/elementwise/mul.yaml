signature: mul(Tensor input, Tensor other) -> Tensor out
aliasing: exact
doc: |
  Computes input * other. The inputs broadcast to `out` and share its dtype.
