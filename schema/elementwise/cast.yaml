signature: cast(Tensor input) -> Tensor out
aliasing: {out: [input]}
infers_outputs: false
doc: |
  Converts `input` to the dtype of `out`, which has the same shape. Floats round to nearest even.
