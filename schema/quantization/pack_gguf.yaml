signature: >-
  pack_gguf(Tensor weight, str type) -> Tensor order, Tensor codes, Tensor group_scales,
  Tensor zero_points, Tensor row_scales
outputs:
  order: >-
    new([weight.shape[1] * 256 // (144 if type in ("Q4_0", "Q4_K") else 160 if type == "Q4_1"
    else 176 if type in ("Q5_0", "Q5_K") else 192 if type == "Q5_1" else 210 if type == "Q6_K"
    else 272), 0], int32)
  codes: >-
    new([weight.shape[0], order.shape[0] // (16 if type == "Q6_K" else 32),
    16 if type in ("Q4_0", "Q4_1", "Q4_K") else 12 if type == "Q6_K" else 32 if type == "Q8_0"
    else 20], int8 if type == "Q8_0" else uint8)
  group_scales: new(codes.shape[:2], int8 if type in ("Q4_K", "Q5_K", "Q6_K") else float16)
  zero_points: >-
    new([codes.shape[0], codes.shape[1] if type in ("Q4_1", "Q5_1", "Q4_K", "Q5_K") else 0],
    uint8 if group_scales.dtype == int8 else float16)
  row_scales: >-
    new([codes.shape[0],
    order.shape[0] // 256 * (2 if type in ("Q4_K", "Q5_K") else 1 if type == "Q6_K" else 0)],
    float16 if group_scales.dtype == int8 else float32)
doc: |
  Packs a GGUF tensor for `quantized_linear`. `weight` is uint8 [N, bytes], each row a run of
  blocks, as the `gguf` package reads it. `type` is Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q4_K, Q5_K or
  Q6_K.
example: |
  >>> block = np.uint8([[0x00, 0x38] + [3] * 32])  # The scale is 0.5.
  >>> packed = ops.pack_gguf(block, "Q8_0")
  >>> ops.quantized_linear(np.ones(32, np.float32), *packed).tolist()
  [48.0]
