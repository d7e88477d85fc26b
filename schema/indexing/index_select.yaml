signature: index_select(Tensor input, Tensor index, int dim) -> Tensor out
outputs: by_hand
doc: |
  Gathers the slices of `input` along `dim` that the int32 or int64 vector `index` names.
