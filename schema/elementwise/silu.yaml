signature: silu(Tensor input) -> Tensor out
aliasing: {out: [input]}
doc: |
  Computes x * sigmoid(x).
