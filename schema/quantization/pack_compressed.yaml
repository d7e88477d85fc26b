signature: >-
  pack_compressed(Tensor weight, Tensor weight_scale, Tensor? weight_zero_point,
  Tensor? weight_g_idx, Tensor? weight_global_scale, int bits=4, int? in_features,
  bool whole_groups=True) -> Tensor order, Tensor codes, Tensor group_scales, Tensor zero_points,
  Tensor row_scales
outputs:
  order: >-
    new([weight.shape[1] * (32 // bits if weight.dtype == int32 else 2 if weight.dtype == uint8 else 1)
    if in_features is None else in_features, 0 if weight_g_idx is None else 1], int32)
  codes: >-
    new([weight.shape[0],
    (weight_scale.shape[1] if weight_scale.ndim == 2 else 1) if whole_groups
    else (order.shape[0] + 15 * weight_scale.shape[1]) // 16,
    (2 * bits if weight.dtype == int32 else 8 if weight.dtype == uint8 else 16)
    * (ceil_div(order.shape[0], 16 * (weight_scale.shape[1] if weight_scale.ndim == 2 else 1))
    if whole_groups else 1)],
    (uint8 if bits == 4 else int8) if weight.dtype == int32 else weight.dtype)
  group_scales: new(codes.shape[:2], weight_scale.dtype)
  zero_points: new([codes.shape[0], 0 if weight_zero_point is None else codes.shape[1]], int8)
  row_scales: new([codes.shape[0], 0 if weight_global_scale is None else 1], float32)
doc: |
  Packs a compressed-tensors layer for `quantized_linear`. The dtype of `weight`, or of
  `weight_packed`, gives the format: int32 [N, K * bits / 32] with `bits` of 4 or 8, int8 or
  float8_e4m3fn [N, K], or uint8 [N, K / 2] of e2m1. `in_features` is K, where it does not fill the
  last word. `weight_scale` is [N, G], or one element. For e2m1 it is uint8 (MXFP4) or
  float8_e4m3fn (NVFP4), and otherwise a float of 16 bits or more. The weight is divided by
  `weight_global_scale`, float32 of one element or [N]. Integers may have a `weight_zero_point`:
  int32 [N * bits / 32, G], or int8 shaped like the scale. `weight_g_idx` and `whole_groups` are as
  in `pack_gptq`.
