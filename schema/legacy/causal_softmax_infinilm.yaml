signature: causal_softmax_infinilm(Tensor input) -> Tensor out
adapts: causal_softmax
aliasing: {out: [input]}
doc: |
  Deprecated: use `causal_softmax`.
