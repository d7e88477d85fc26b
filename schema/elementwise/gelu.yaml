signature: gelu(Tensor input, str approximate="none") -> Tensor out
more_shorthands:
  - gelu(Tensor input) -> Tensor out
aliasing: {out: [input]}
doc: |
  Computes x times the normal distribution function of x: by erf if `approximate` is "none", or by
  "tanh".
