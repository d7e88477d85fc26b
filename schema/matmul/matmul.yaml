signature: matmul(Tensor input, Tensor other) -> Tensor out
doc: |
  Multiplies as `torch.matmul` does: vectors are allowed, and batch dimensions broadcast.
