signature: >-
  grouped_topk(Tensor scores, Tensor bias, int num_expert_group, int topk_group, int topk,
  bool renormalize=False, float routed_scaling_factor=1.0, int scoring_func=0)
  -> Tensor topk_values, Tensor topk_indices
more_forms:
  - signature: >-
      grouped_topk(Tensor scores, int num_expert_group, int topk_group, int topk,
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
  group scores -inf, the row gets the first `topk` ids and equal values. With `bias` left out,
  experts rank by s, and a group by its best expert alone, as in DeepSeek-V2. So a bias of zeros
  may choose other groups.
example: |
  >>> scores = np.float32([[5, 0, 4, 3]])
  >>> ops.grouped_topk(scores, 2, 1, 2)[1].tolist()
  [[0, 1]]
  >>> ops.grouped_topk(scores, np.zeros(4, np.float32), 2, 1, 2)[1].tolist()
  [[2, 3]]
