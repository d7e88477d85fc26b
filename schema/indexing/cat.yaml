signature: cat(Tensor[] tensors, int dim=0) -> Tensor out
outputs: by_hand
doc: |
  Joins tensors of one dtype along `dim`. One of shape [0] is skipped.
