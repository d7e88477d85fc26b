signature: moe_sum(Tensor input, Tensor? topk_ids, Tensor? expert_map) -> Tensor output
shorthands:
  - moe_sum(Tensor input) -> Tensor output
outputs:
  output: new([input.shape[0], input.shape[2]])
doc: |
  Sums [T, K, H] over K in float32. It skips an entry whose id in `topk_ids` [T, K] is negative, or
  is beyond or negative in the int32 `expert_map`.
example: |
  >>> experts = np.float32([[[1], [2], [4]]])
  >>> ops.moe_sum(experts, topk_ids=np.int32([[7, -1, 3]])).tolist()
  [[5.0]]
