signature: gelu(Tensor input, str approximate) -> Tensor out
aliasing: exact
doc: |
  Computes x times the normal distribution function of x: by erf if `approximate` is "none", or by
  "tanh".
