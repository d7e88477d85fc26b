signature: >-
  grouped_linear(Tensor input, Tensor weight, Tensor topk_ids, Tensor? bias, Tensor? expert_map,
  bool int8_input=False) -> Tensor out
more_forms:
  - signature: >-
      grouped_linear(Tensor input, Tensor[] weight, Tensor topk_ids, Tensor? bias,
      Tensor? expert_map, bool int8_input=False) -> Tensor out
    outputs:
      out: new([*topk_ids.shape, weight[1].shape[1]])
outputs:
  out: new([*topk_ids.shape, weight.shape[1]])
doc: |
  The product beneath `fused_moe`: `linear` for each route in `topk_ids` [T, K], with that expert's
  part of `weight` [E, N, C] and of `bias` [E, N], into [T, K, N]. `input` is [T, K, C], or [T, C]
  if a token's routes share it. A route that is skipped gives zeros. `expert_map` and quantized
  weights are as in `fused_moe`.
example: |
  >>> x, weight = np.float32([[3, 4]]), np.float32([[[1, 0]], [[0, 1]]])
  >>> ops.grouped_linear(x, weight, np.int32([[1, -1, 0]])).tolist()
  [[[4.0], [0.0], [3.0]]]
