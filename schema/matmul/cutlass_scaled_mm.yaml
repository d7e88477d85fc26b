signature: >-
  cutlass_scaled_mm(Tensor a, Tensor b, Tensor scale_a, Tensor scale_b, Tensor? bias, ScalarType
  out_dtype) -> Tensor out
outputs:
  out: new([a.shape[0], b.shape[1]], out_dtype)
doc: |
  Computes (a * b) * scale_a * scale_b + bias for int8 `a` [M, K] and `b` [K, N]. The float32 scales
  have one element, or are [M, 1] and [1, N]. `bias` [N] and `out` have `out_dtype`. On NVIDIA it
  uses the int8 tensor cores where the rows of `a` and the columns of `b` are contiguous and 16-byte
  aligned, and K is a multiple of 16.
