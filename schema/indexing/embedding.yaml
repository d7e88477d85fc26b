signature: >-
  embedding(Tensor input, Tensor! weight, int? padding_idx, float? max_norm, float norm_type,
  bool scale_grad_by_freq, bool sparse) -> Tensor out
shorthands:
  - signature: embedding(Tensor input, Tensor weight) -> Tensor out
    fills: {norm_type: 2.0, scale_grad_by_freq: false, sparse: false}
  - signature: >-
      embedding(Tensor input, Tensor weight, int padding_idx, bool scale_grad_by_freq,
      bool sparse) -> Tensor out
    fills: {norm_type: 2.0}
written_only_with: {weight: max_norm}
doc: |
  Gathers the rows of `weight` [V, D] that the int32 or int64 `input` names, into [..., D].
  With `max_norm`, each named row whose `norm_type`-norm n exceeds it is first scaled in place,
  once, by max_norm / (n + 1e-7). `padding_idx` and the two flags change nothing.
