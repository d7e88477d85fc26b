signature: i8_gemm(Tensor! c, Tensor a, Tensor a_scale, Tensor b, Tensor b_scale, Tensor? bias)
adapts: cutlass_scaled_mm
with: {scale_a: args.a_scale, scale_b: args.b_scale, out_dtype: args.c.dtype(), out: args.c}
doc: |
  `cutlass_scaled_mm` into `c`, under the original's name, whose callers shape `b_scale` [N, 1] and
  `bias` [M, N].
