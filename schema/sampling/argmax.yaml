signature: argmax(Tensor input, int? dim, bool keepdim=False) -> Tensor out
more_shorthands:
  - argmax(Tensor input) -> Tensor out
outputs: by_hand
doc: |
  Finds the first maximum along `dim`, or in the flattened input, as int64. NaN is the largest.
example: |
  >>> ops.argmax(np.float32([[1, 9, 9], [4, 2, 0]]), -1).tolist()
  [1, 0]
