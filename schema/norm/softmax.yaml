signature: softmax(Tensor input, int dim, ScalarType? dtype) -> Tensor out
aliasing: {out: [input]}
outputs:
  out: new(input.shape, input.dtype if dtype is None else dtype)
doc: |
  Computes the softmax along `dim`. With `dtype`, which must be that of `out`, the input is
  converted to it first.
example: |
  >>> ops.softmax(np.float32([[7, 7, -np.inf]]), dim=-1).tolist()
  [[0.5, 0.5, 0.0]]
