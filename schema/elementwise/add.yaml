signature: add(Tensor input, Tensor other, float alpha) -> Tensor out
shorthands:
  - signature: add(Tensor input, Tensor other) -> Tensor out
    fills: {alpha: 1.0}
aliasing: exact
doc: |
  Computes input + alpha * other. The inputs broadcast to `out` and share its dtype.
  Integers need a whole `alpha`.
