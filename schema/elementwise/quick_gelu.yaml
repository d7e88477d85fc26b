signature: quick_gelu(Tensor input) -> Tensor out
aliasing: {out: [input]}
doc: |
  Computes x * sigmoid(1.702 x).
