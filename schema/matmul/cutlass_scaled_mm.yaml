signature: >-
  cutlass_scaled_mm(Tensor a, Tensor b, Tensor scale_a, Tensor scale_b, Tensor? bias, ScalarType
  out_dtype) -> Tensor out
aliasing: {out: [bias]}
outputs:
  out: new([a.shape[0], b.shape[1]], out_dtype)
doc: |
  Computes (a * scale_a) @ (b * scale_b) + bias for `a` [M, K] and `b` [K, N], both int8 or both
  float8_e4m3fn. The float32 scales have one element, or one for each row of `a`, as [M, 1] or [M],
  and for each column of `b`, as [1, N], [N, 1] or [N]. Or both go by blocks of 128 channels, of
  which there are G, the last perhaps short: `scale_a` is [M, G], and `scale_b` is [G, N] or, by
  blocks of 128 columns too, [G, ceil(N / 128)]. `bias`, [N], [1, N] or [M, N], and `out` have
  `out_dtype`. To add to a residual, pass it as both.
