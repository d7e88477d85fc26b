signature: mul_scalar(Tensor input, float alpha) -> Tensor out
aliasing: {out: [input]}
doc: |
  Computes input * alpha, for floats. `alpha` is not rounded to a half type first.
