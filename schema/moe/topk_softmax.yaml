signature: >-
  topk_softmax(Tensor gating_output, Tensor? bias, Tensor? is_padding, bool renormalize=False)
  -> Tensor topk_weights, Tensor topk_indices, Tensor? token_expert_indices
infers_outputs: false
doc: |
  Routes each row of [T, E] to the K experts with the best softmax score plus `bias` [E], best
  first, with the lower index winning ties. K comes from the outputs, [T, K]. The float32 weights
  are the scores without the bias, and 0 where those are not finite; `renormalize` divides them by
  their sum. Rows marked in `is_padding` [T] get the id -1. token_expert_indices[t, r] is r * T + t.
example: |
  >>> weights, ids = np.empty((1, 2), np.float32), np.empty((1, 2), np.int32)
  >>> ops.topk_softmax(np.float32([[5, 0, 5]]), renormalize=True,
  ...                  topk_weights=weights, topk_indices=ids)
  >>> weights.tolist(), ids.tolist()
  ([[0.5, 0.5]], [[0, 2]])
