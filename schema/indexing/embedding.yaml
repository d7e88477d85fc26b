signature: >-
  embedding(Tensor input, Tensor! weight, int? padding_idx, float? max_norm, float norm_type=2.0,
  bool scale_grad_by_freq=False, bool sparse=False) -> Tensor out
shorthands:
  - embedding(Tensor input, Tensor weight) -> Tensor out
  - >-
    embedding(Tensor input, Tensor weight, int padding_idx, bool scale_grad_by_freq, bool sparse)
    -> Tensor out
written_only_with: {weight: max_norm}
outputs:
  out: new([*input.shape, weight.shape[1]], weight.dtype)
doc: |
  Gathers the rows of `weight` [V, D] that the int32 or int64 `input` names, into [..., D].
  With `max_norm`, each named row whose `norm_type`-norm n exceeds it is first scaled in place,
  once, by max_norm / (n + 1e-7). `padding_idx` and the two flags change nothing.
example: |
  >>> ops.embedding(np.int64([1, 0]), np.float32([[1, 2], [3, 4]])).tolist()
  [[3.0, 4.0], [1.0, 2.0]]
