signature: >-
  topksoftmax_infinilm(Tensor input, int topk, bool norm=False) -> Tensor values, Tensor indices
adapts: topk_softmax
infers_outputs: false
doc: |
  Deprecated: use `topk_softmax`.
