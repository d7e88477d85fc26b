signature: fill(Tensor input, Tensor value) -> Tensor out
more_forms:
  - signature: fill(Tensor input, Scalar value) -> Tensor out
aliasing: any
host_tensors: [value]
doc: |
  Sets all of `out`, which is like `input`, to a number or a 0-d tensor. `input` is not read.
