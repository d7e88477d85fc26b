signature: add(Tensor input, Tensor other, Scalar alpha=1) -> Tensor out
shorthands:
  - add(Tensor input, Tensor other) -> Tensor out
aliasing: {out: [input, other]}
outputs:
  out: new(broadcast(input.shape, other.shape))
doc: |
  Computes input + alpha * other. The inputs broadcast to `out` and share its dtype.
  Integers need a whole `alpha`.
example: |
  >>> x = np.int64([1, 2])
  >>> ops.add(x, x, alpha=10).tolist()
  [11, 22]
  >>> ops.add(x, x, out=x)
  >>> x.tolist()
  [2, 4]
