signature: >-
  pack_gptq(Tensor qweight, Tensor? qzeros, Tensor scales, Tensor? g_idx, int bits=4,
  int version=1, bool whole_groups=True) -> Tensor order, Tensor codes, Tensor group_scales,
  Tensor zero_points, Tensor row_scales
outputs:
  order: new([qweight.shape[0] * 32 // bits, 0 if g_idx is None else 1], int32)
  codes: >-
    new([qweight.shape[1],
    scales.shape[0] if whole_groups else (order.shape[0] + 15 * scales.shape[0]) // 16,
    2 * bits * (ceil_div(order.shape[0], 16 * scales.shape[0]) if whole_groups else 1)],
    uint8 if bits == 4 else int8)
  group_scales: new(codes.shape[:2], scales.dtype)
  zero_points: new([codes.shape[0], 0 if qzeros is None else codes.shape[1]], int8)
  row_scales: new([codes.shape[0], 0], float32)
doc: |
  Packs a GPTQ layer for `quantized_linear`, from int32 `qweight` [K * bits / 32, N] and `qzeros`
  [G, N * bits / 32], and `scales` [G, N]. `bits` is 4 or 8. `version` is 1 for the format "gptq",
  and 2 for "gptq_v2". The first has one taken from each field of a word of zero points, so a 0
  borrows from the next field. Without `qzeros`, it is symmetric. Pass `g_idx` [K] for activation
  order. With `whole_groups` false, it may give groups any number of channels, as in a
  tensor-parallel shard of K, or where the last group is short.
example: |
  >>> qweight, scales = np.int32([[0x76543210]]), np.float16([[0.5]])
  >>> packed = ops.pack_gptq(qweight, None, scales)
  >>> ops.quantized_linear(np.ones(8, np.float32), *packed).tolist()
  [-18.0]
