signature: cat(Tensor[] tensors, int dim) -> Tensor out
doc: |
  Joins tensors of one dtype along `dim`. One of shape [0] is skipped.
