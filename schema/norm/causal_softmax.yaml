signature: causal_softmax(Tensor input) -> Tensor out
aliasing: {out: [input]}
doc: |
  Deprecated: use an attention operator. Row i of [..., S, T], with S <= T, becomes a softmax over
  the columns up to i + T - S, and zeros after them.
