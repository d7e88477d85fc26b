signature: >-
  topk_sigmoid(Tensor gating_output, Tensor? e_score_correction_bias, Tensor? is_padding,
  bool renormalize=False, float routed_scaling_factor=1.0) -> Tensor topk_weights, Tensor topk_ids,
  Tensor? token_expert_indices
infers_outputs: false
doc: |
  As `topk_softmax`, with sigmoid scores. Last, the weights are multiplied by the factor.
