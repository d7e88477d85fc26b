signature: mul(Tensor input, Tensor other) -> Tensor out
aliasing: {out: [input, other]}
outputs:
  out: new(broadcast(input.shape, other.shape))
doc: |
  Computes input * other. The inputs broadcast to `out` and share its dtype.
