signature: argmax(Tensor input, int? dim, bool keepdim) -> Tensor out
doc: |
  Finds the first maximum along `dim`, or in the flattened input, as int64. NaN is the largest.
