signature: >-
  grouped_topk(Tensor scores, Tensor bias, int num_expert_group, int topk_group, int topk,
  bool renormalize=False, float routed_scaling_factor=1.0, int scoring_func=0)
  -> Tensor topk_values, Tensor topk_indices
outputs:
  topk_values: new([scores.shape[0], topk], float32)
  topk_indices: new([scores.shape[0], topk], int32)
doc: |
  Routes each row of [T, E] to its best `topk` experts within its best `topk_group` groups. With s
  the score (`scoring_func` 0) or its sigmoid (1), experts rank by s + bias, and the equal,
  consecutive groups by the sum of their best two; all of these are rounded to the dtype of
  `scores`. The values are s times the factor, over the sum of s with `renormalize`. If a chosen
  group scores -inf, the row gets the first `topk` ids and equal values.
