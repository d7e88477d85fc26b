signature: matmul(Tensor input, Tensor other) -> Tensor out
outputs:
  out: >-
    new([*broadcast(input.shape[:-2], other.shape[:-2]),
    *input.shape[-2:-1], *([other.shape[-1]] if other.ndim > 1 else [])])
doc: |
  Multiplies as `torch.matmul` does: vectors are allowed, and batch dimensions broadcast.
