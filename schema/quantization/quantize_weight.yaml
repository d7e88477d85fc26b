signature: >-
  quantize_weight(Tensor weight, int bits=4, int group_size=128, bool symmetric=False) ->
  Tensor order, Tensor codes, Tensor group_scales, Tensor zero_points, Tensor row_scales
outputs:
  order: new([weight.shape[1], 0], int32)
  codes: >-
    new([weight.shape[0], weight.shape[1] // group_size if group_size > 0 else 1,
    2 * bits * ceil_div(group_size if group_size > 0 else weight.shape[1], 16)],
    uint8 if bits == 4 else int8)
  group_scales: new(codes.shape[:2])
  zero_points: new([codes.shape[0], 0 if symmetric else codes.shape[1]], int8)
  row_scales: new([codes.shape[0], 0], float32)
doc: |
  Rounds `weight` [N, K] to the nearest integers of 4 or 8 `bits`, and packs it for
  `quantized_linear`. Each `group_size` channels of a row, or with 0 or -1 the whole row, get a
  scale in the dtype of `weight`, and unless `symmetric` a zero point. They cover the group's range
  and zero.
