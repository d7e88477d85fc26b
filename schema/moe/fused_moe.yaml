signature: >-
  fused_moe(Tensor input, Tensor gate_up, Tensor down, Tensor topk_weights, Tensor topk_ids,
  Tensor? gate_up_bias, Tensor? down_bias, Tensor? expert_map, Tensor? residual,
  str activation="silu", bool interleaved=False, bool weight_on_input=False, float32 alpha=1.702,
  float32 limit=7.0, bool int8_input=False) -> Tensor out
more_forms:
  - signature: >-
      fused_moe(Tensor input, Tensor[] gate_up, Tensor[] down, Tensor topk_weights, Tensor topk_ids,
      Tensor? gate_up_bias, Tensor? down_bias, Tensor? expert_map, Tensor? residual,
      str activation="silu", bool interleaved=False, bool weight_on_input=False,
      float32 alpha=1.702, float32 limit=7.0, bool int8_input=False) -> Tensor out
aliasing: {out: [input, residual]}
doc: |
  A layer of experts. Each row of `input` [T, H] goes through the experts that its row of `topk_ids`
  [T, K] names, and the results are added up with `topk_weights`, and with `residual`. An expert is
  a product with its part of `gate_up` [E, 2I, H], a gate, and a product with its part of `down`
  [E, H, I]. Gates are the first I rows, or with `interleaved` the even ones. `activation` is silu,
  gelu, gelu_tanh or swigluoai, which alone has `alpha` and `limit`. `weight_on_input` weights each
  expert's input instead of its result. Ids go through `expert_map`, and -1 is skipped. Quantized
  weights are the five tensors of each expert's packed weight, stacked, and `int8_input` is theirs
  alone; see `quantized_linear`.
example: |
  >>> gate_up, down = np.float32([[[1], [1]]]), np.float32([[[1]]])
  >>> x, weights = np.float32([[2]]), np.float32([[0.5, 9]])
  >>> ids = np.int32([[0, -1]])
  >>> round(ops.fused_moe(x, gate_up, down, weights, ids).item(), 4)
  1.7616
