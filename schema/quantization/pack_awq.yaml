signature: >-
  pack_awq(Tensor qweight, Tensor qzeros, Tensor scales) -> Tensor order, Tensor codes,
  Tensor group_scales, Tensor zero_points, Tensor row_scales
outputs:
  order: new([qweight.shape[0], 0], int32)
  codes: >-
    new([scales.shape[1], scales.shape[0], 8 * ceil_div(qweight.shape[0], 16 * scales.shape[0])],
    uint8)
  group_scales: new(codes.shape[:2], scales.dtype)
  zero_points: new(codes.shape[:2], int8)
  row_scales: new([codes.shape[0], 0], float32)
doc: |
  Packs a 4-bit AWQ layer of the version "gemm" for `quantized_linear`, from int32 `qweight`
  [K, N / 8] and `qzeros` [G, N / 8], and `scales` [G, N].
