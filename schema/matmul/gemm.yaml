signature: >-
  gemm(Tensor a, Tensor b, Tensor? c, float32? alpha, float32? beta, int32? trans_a,
  int32? trans_b) -> Tensor y
shorthands:
  - signature: gemm(Tensor a, Tensor b) -> Tensor y
aliasing: exact
doc: |
  Computes y = alpha * op(a) * op(b) + beta * c, for matrices or batches of them; a matrix serves
  every batch. `c` broadcasts to `y` and may be `y` itself. `alpha` and `beta` default to 1.
  Without `c`, `beta` is ignored and `y` is never read. float32 on NVIDIA uses TF32.
