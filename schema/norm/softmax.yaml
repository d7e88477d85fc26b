signature: softmax(Tensor input, int dim, ScalarType? dtype) -> Tensor out
aliasing: exact
doc: |
  Computes the softmax along `dim`. With `dtype`, which must be that of `out`, the input is
  converted to it first.
