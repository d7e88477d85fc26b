signature: moe_sum(Tensor input, Tensor? topk_ids, Tensor? expert_map) -> Tensor output
shorthands:
  - signature: moe_sum(Tensor input) -> Tensor output
doc: |
  Sums [T, K, H] over K in float32. It skips an entry whose id in `topk_ids` [T, K] is negative, or
  is beyond or negative in the int32 `expert_map`.
