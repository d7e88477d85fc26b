signature: linear(Tensor input, Tensor weight, Tensor? bias) -> Tensor out
outputs:
  out: new([*input.shape[:-1], weight.shape[0]])
doc: |
  Computes `input` [..., K] times the transpose of `weight` [N, K], plus `bias` [N].
example: |
  >>> weight, bias = np.float32([[1, 1], [1, -1]]), np.float32([10, 20])
  >>> ops.linear(np.float32([3, 2]), weight, bias).tolist()
  [15.0, 21.0]
