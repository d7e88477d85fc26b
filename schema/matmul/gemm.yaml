signature: >-
  gemm(Tensor a, Tensor b, Tensor? c, float32? alpha, float32? beta, int32? trans_a, int32? trans_b)
  -> Tensor y
shorthands:
  - gemm(Tensor a, Tensor b) -> Tensor y
aliasing: {y: [c]}
outputs:
  y: >-
    new([*broadcast(a.shape[:-2], b.shape[:-2]),
    a.shape[-1 if trans_a else -2], b.shape[-2 if trans_b else -1]])
doc: |
  Computes y = alpha * op(a) * op(b) + beta * c, for matrices or batches of them; a matrix serves
  every batch. `c` broadcasts to `y` and may be `y` itself. `alpha` and `beta` default to 1. Without
  `c`, `beta` is ignored and `y` is never read. float32 on NVIDIA uses TF32. Pass `c` by name: a
  third and last tensor that is like the result is taken as `y`.
example: |
  >>> a = np.float32([[1, 2]])
  >>> ops.gemm(a, a, c=np.float32([100]), alpha=2, trans_b=True).tolist()
  [[110.0]]
