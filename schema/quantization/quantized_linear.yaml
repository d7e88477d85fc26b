signature: >-
  quantized_linear(Tensor input, Tensor order, Tensor codes, Tensor group_scales,
  Tensor zero_points, Tensor row_scales, Tensor? bias, Tensor? norm_weight, Tensor? residual,
  float32 eps=1e-6, bool gated=False, bool int8_input=False) -> Tensor out
aliasing: {out: [residual]}
outputs:
  out: new([*input.shape[:-1], codes.shape[0] // (2 if gated else 1)])
doc: |
  `fused_linear` with a packed weight: the five tensors that `pack_gptq`, `pack_awq`,
  `pack_compressed`, `pack_gguf` or `quantize_weight` gave. Their layout is private, so do not save,
  slice or join them. Sums are float32. `int8_input` allows integer dot products, for which each
  input may move by 1/254 of the largest magnitude in its block of 32 channels.
example: |
  >>> packed = ops.quantize_weight(np.float32([[0, 15], [-30, 0]]), group_size=0)
  >>> ops.quantized_linear(np.float32([[1, 2]]), *packed).tolist()
  [[30.0, -30.0]]
