signature: linear(Tensor input, Tensor weight, Tensor? bias) -> Tensor out
doc: |
  Computes `input` [..., K] times the transpose of `weight` [N, K], plus `bias` [N].
